import type { ComponentChild } from "preact";
import { useEffect, useId, useState } from "preact/hooks";

import { allAgents, hosts, hrefOf, listsOf, navigate, type Route } from "../../state";
import { Dialog, Icon } from "../../ui";
import { closeOverlay } from "../overlays";
import { agentStatus, StatusIcon } from "../status";
import { placeOf, workspaceName } from "../words";
import { newAgentRoute } from "./shortcuts";

interface Destination {
  to: Route;
  icon: ComponentChild;
  name: string;
  detail: string;
}

const MOST_SHOWN = 50;

/** Finds an agent, a workspace or a page by the words of its name. */
export function Palette() {
  const id = useId();
  const [query, setQuery] = useState("");
  // The choice is kept by its address, because the list changes while agents work.
  const [chosenHref, setChosenHref] = useState<string | null>(null);
  const words = query.toLowerCase().split(/\s+/);
  const found = destinations()
    .filter(({ name, detail }) => words.every((word) => `${name} ${detail}`.toLowerCase().includes(word)))
    .slice(0, MOST_SHOWN);
  const index = Math.max(
    0,
    found.findIndex(({ to }) => hrefOf(to) === chosenHref),
  );
  useEffect(() => {
    document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: "nearest" });
  }, [id, index, query]);

  function go({ to }: Destination) {
    closeOverlay();
    navigate(to);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    const next = step === undefined || event.isComposing ? undefined : found.at((index + step) % found.length);
    if (!next) return;
    event.preventDefault();
    if (step === 0) go(next);
    else setChosenHref(hrefOf(next.to));
  }

  return (
    <Dialog title="Go to" wide onClose={closeOverlay}>
      <input
        class="input"
        role="combobox"
        aria-label="Name of an agent or a workspace"
        aria-expanded={found.length > 0}
        aria-controls={id}
        aria-activedescendant={found.length > 0 ? `${id}-${index}` : undefined}
        placeholder="Name of an agent or a workspace"
        autocomplete="off"
        autofocus
        value={query}
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          setChosenHref(null);
        }}
        onKeyDown={onKeyDown}
      />
      <ul id={id} class="palette-list" role="listbox" aria-label="Matches" hidden={found.length === 0}>
        {found.map((destination, position) => (
          <li
            key={hrefOf(destination.to)}
            id={`${id}-${position}`}
            class="nav-row"
            role="option"
            aria-selected={position === index}
            onClick={() => go(destination)}
          >
            {destination.icon}
            <span class="truncate">{destination.name}</span> <span class="truncate hint">{destination.detail}</span>
          </li>
        ))}
      </ul>
      <p class="palette-none muted" role="status">
        {found.length === 0 && "Nothing has that name."}
      </p>
    </Dialog>
  );
}

function destinations(): Destination[] {
  const onHost = (detail: string, label: string) => (hosts.value.length > 1 ? `${detail} · ${label}` : detail);
  const agents = allAgents.value.map<Destination>(({ host, agent }) => ({
    to: { page: "agent", host: host.id, agent: agent.id },
    icon: <StatusIcon status={agentStatus(host, agent)} />,
    name: agent.title,
    detail: onHost(placeOf(host.id, agent), host.label),
  }));
  const workspaces = hosts.value.flatMap((host) =>
    [...listsOf(host.id).workspaces.value.values()].map<Destination>((workspace) => ({
      to: { page: "workspace", host: host.id, workspace: workspace.id },
      icon: <Icon name={workspace.isGit ? "branch" : "folder"} size={14} />,
      name: workspaceName(host.id, workspace.id)!,
      detail: onHost("Workspace", host.label),
    })),
  );
  const pages: Destination[] = [
    { to: newAgentRoute(), icon: <Icon name="plus" size={14} />, name: "New agent", detail: "" },
    { to: { page: "home" }, icon: <Icon name="list" size={14} />, name: "Overview", detail: "" },
    { to: { page: "hosts" }, icon: <Icon name="host" size={14} />, name: "Hosts", detail: "" },
  ];
  return [...agents, ...workspaces, ...pages.slice(hosts.value.length > 0 ? 0 : 1)];
}
