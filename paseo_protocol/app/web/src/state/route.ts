// Where the user is. It is in the URL's fragment, so that any static host and any sub-path can serve the app.
import { type ReadonlySignal, signal } from "@preact/signals";

import type { HostId } from "../contract";

export type Route =
  | { page: "home" | "hosts" | "unknown" }
  | { page: "open"; path: string }
  | { page: "new"; host: HostId; path?: string; workspace?: string }
  | { page: "agent"; host: HostId; agent: string; subagent?: string }
  | { page: "workspace"; host: HostId; workspace: string; tab?: "changes" | "terminals" };

/** A pairing link that the page was opened with. It connects only when the user confirms. */
export const offeredLink = signal<string | null>(null);

const current = signal(readLocation());
addEventListener("hashchange", () => (current.value = readLocation()));

export const route: ReadonlySignal<Route> = current;

/** Returns the `href` of a link to `to`. */
export function hrefOf(to: Route): string {
  switch (to.page) {
    case "open":
      return fragment(["open"], { path: to.path });
    case "new":
      return fragment(["h", to.host, "new"], { path: to.path, workspace: to.workspace });
    case "agent":
      return fragment(["h", to.host, "agent", to.agent, ...(to.subagent ? ["subagent", to.subagent] : [])]);
    case "workspace":
      return fragment(["h", to.host, "workspace", to.workspace, ...(to.tab ? [to.tab] : [])]);
    default:
      return fragment(to.page === "home" ? [] : [to.page]);
  }
}

/** Goes to `to`. With `replace`, Back does not return to the present page. */
export function navigate(to: Route, { replace = false } = {}): void {
  const href = hrefOf(to);
  if (replace) history.replaceState(null, "", href);
  else if (href !== location.hash) history.pushState(null, "", href);
  current.value = to;
}

function fragment(parts: string[], query: Record<string, string | undefined> = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const search = new URLSearchParams(given).toString();
  return `#/${parts.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

function readLocation(): Route {
  if (location.hash.includes("#offer=")) {
    // Whoever has the link can run commands on the host, so it must not stay in the address bar.
    offeredLink.value = location.href;
    history.replaceState(null, "", hrefOf({ page: "home" }));
  }
  try {
    return parse(location.hash.slice(1));
  } catch {
    return { page: "unknown" }; // It has a percent sign that begins no escape.
  }
}

function parse(text: string): Route {
  const [path = "", ...search] = text.split("?");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  const [first, host, kind, id, part, subagent] = path.split("/").filter(Boolean).map(decodeURIComponent);
  if (first === undefined) return { page: "home" };
  if (first === "hosts") return { page: "hosts" };
  if (first === "open") return query.path?.trim() ? { page: "open", path: query.path } : { page: "home" };
  if (first === "h" && host) {
    if (kind === "new") return { page: "new", host, path: query.path, workspace: query.workspace };
    if (kind === "agent" && id && (!part || part === "subagent")) return { page: "agent", host, agent: id, subagent };
    if (kind === "workspace" && id && (part === undefined || part === "changes" || part === "terminals")) {
      return { page: "workspace", host, workspace: id, tab: part };
    }
  }
  return { page: "unknown" };
}
