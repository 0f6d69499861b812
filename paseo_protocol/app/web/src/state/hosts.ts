// Signals that mirror what `App` says about hosts and their lists. They hold no rule.
import { type Signal, signal } from "@preact/signals";

import type { Ability, Agent, Host, HostId, Project, Unsent, Update, Workspace } from "../contract";
import { onUpdates } from "../engine";

type ById<Item> = Signal<ReadonlyMap<string, Item>>;

interface Lists {
  projects: ById<Project>;
  workspaces: ById<Workspace>;
  agents: ById<Agent>;
  unsent: Signal<Unsent[]>;
}

const listsByHost = new Map<HostId, Lists>();

export const hosts = signal<Host[]>([]);

/** False until Python has said which hosts there are. */
export const areHostsKnown = signal(false);

/** Returns the signals of one host. They are empty for a host that is not known. */
export function listsOf(host: HostId): Lists {
  let lists = listsByHost.get(host);
  if (!lists) {
    lists = {
      projects: signal(new Map()),
      workspaces: signal(new Map()),
      agents: signal(new Map()),
      unsent: signal([]),
    };
    listsByHost.set(host, lists);
  }
  return lists;
}

export function hostOf(id: HostId): Host | undefined {
  return hosts.value.find((host) => host.id === id);
}

export function agentOf(host: HostId, id: string): Agent | undefined {
  return listsOf(host).agents.value.get(id);
}

export function workspaceOf(host: HostId, id: string | null): Workspace | undefined {
  return id === null ? undefined : listsOf(host).workspaces.value.get(id);
}

/** False if the host is too old for `ability`. Hide the control then: the page of hosts says why. */
export function can(host: HostId, ability: Ability): boolean {
  return !hostOf(host)?.missing.some((missing) => missing.ability === ability);
}

function merge<Item extends { id: string }>(list: ById<Item>, update: { changed: Item[]; removed: string[] }): void {
  const items = new Map(list.peek());
  for (const id of update.removed) items.delete(id);
  for (const item of update.changed) items.set(item.id, item);
  list.value = items;
}

function apply(update: Update): void {
  switch (update.type) {
    case "hosts":
      for (const { id } of hosts.peek()) {
        if (!update.hosts.some((host) => host.id === id)) listsByHost.delete(id);
      }
      hosts.value = update.hosts;
      areHostsKnown.value = true;
      return;
    case "projects":
      return merge(listsOf(update.host).projects, update);
    case "workspaces":
      return merge(listsOf(update.host).workspaces, update);
    case "agents":
      return merge(listsOf(update.host).agents, update);
    case "unsent":
      listsOf(update.host).unsent.value = update.prompts;
  }
}

onUpdates((updates) => updates.forEach(apply));
