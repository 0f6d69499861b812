// Reads the replica caches, so that an agent's page has its frame before Python has loaded.
import { signal } from "@preact/signals";

import type { HostId } from "../contract";
import { readAllStored } from "../engine/storage";

export interface CachedAgent {
  host: HostId;
  id: string;
  title: string;
  provider: string;
  model: string;
  cwd: string;
  place: string;
  savedAt: string;
}

type Fields = Record<string, unknown> | undefined;

/** The agent that was last on screen for each host, the latest first. */
export const cachedAgents = signal<CachedAgent[]>([]);

export async function readCachedAgents(): Promise<CachedAgent[]> {
  const caches = Object.entries(await readAllStored()).filter(([key]) => key.startsWith("rambla.cache."));
  cachedAgents.value = caches.flatMap(([, text]) => agentsIn(text)).sort((a, b) => b.savedAt.localeCompare(a.savedAt));
  return cachedAgents.value;
}

function agentsIn(cache: string): CachedAgent[] {
  try {
    const { hosts } = JSON.parse(cache) as {
      hosts: { host: unknown; savedAt: unknown; agent: Fields; workspace: Fields }[];
    };
    const agents = hosts.map(({ host, savedAt, agent, workspace }) => ({
      host: text(host),
      id: text(agent?.id),
      title: text(agent?.title) || "Untitled agent",
      provider: text(agent?.provider),
      model: text(agent?.model),
      cwd: text(agent?.cwd),
      place: text(workspace?.title) || text(workspace?.name),
      savedAt: text(savedAt),
    }));
    return agents.filter(({ host, id }) => host && id);
  } catch {
    return []; // A damaged cache counts as none (T12.4).
  }
}

function text(value: unknown): string {
  return typeof value === "string" ? value : "";
}
