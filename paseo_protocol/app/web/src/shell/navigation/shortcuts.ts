import { agentOf, areHostsKnown, hostOf, hosts, isApple, navigate, route, type Route } from "../../state";
import { overlay } from "../overlays";
import { agentsIn, treeOf } from "./tree";

/** Handles the keys that work on every page, unless a control has used the key. */
export function handleShortcut(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.shiftKey) return;
  const hasCommandKey = isApple ? event.metaKey : event.ctrlKey;
  const isInDialog = document.querySelector("dialog[open]") !== null;
  if (hasCommandKey && !event.altKey && /^k$/i.test(event.key) && (!isInDialog || overlay.value)) {
    overlay.value = overlay.value === "palette" ? null : "palette";
  } else if (event.altKey && !hasCommandKey && !isInDialog && (event.key === "ArrowUp" || event.key === "ArrowDown")) {
    if (usesAltArrows(event.target)) return;
    goToNeighbour(event.key === "ArrowUp" ? -1 : 1);
  } else {
    return;
  }
  event.preventDefault();
}

/** The keys open a list of options and, on a Mac, move through text by paragraph. */
function usesAltArrows(target: EventTarget | null): boolean {
  return target instanceof HTMLSelectElement || (isApple && target instanceof HTMLTextAreaElement && !!target.value);
}

/** Returns the route to a new agent beside what is on screen, or to the hosts if there is none. */
export function newAgentRoute(): Route {
  const at = route.value;
  if ("host" in at && (hostOf(at.host) || !areHostsKnown.value)) {
    if (at.page === "new") return at;
    const workspace = at.page === "agent" ? agentOf(at.host, at.agent)?.workspace : at.workspace;
    return { page: "new", host: at.host, workspace: workspace ?? undefined };
  }
  const host = hosts.value.find(({ isCurrent }) => isCurrent) ?? hosts.value[0];
  return host ? { page: "new", host: host.id } : { page: "hosts" };
}

function goToNeighbour(step: 1 | -1): void {
  const at = route.value;
  const all = hosts.value.flatMap(({ id: host }) => agentsIn(treeOf(host)).map(({ id: agent }) => ({ host, agent })));
  const index = all.findIndex(({ host, agent }) => at.page === "agent" && at.host === host && at.agent === agent);
  const next = all.at(index < 0 ? Math.min(step, 0) : (index + step) % all.length);
  if (next) navigate({ page: "agent", ...next });
}
