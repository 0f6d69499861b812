// Reads the replica caches, so that an agent's page can be drawn before Python has loaded.
import { signal } from "@preact/signals";

import type { HostId, Row, TimelineRef } from "../contract";
import { readAllStored, readStored } from "../engine/storage";

const CACHE_KEY = "rambla.cache.";

interface CachedAgent {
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

/** Fills `cachedAgents` from storage, and returns them. */
export async function readCachedAgents(): Promise<CachedAgent[]> {
  const caches = Object.entries(await readAllStored()).filter(([key]) => key.startsWith(CACHE_KEY));
  cachedAgents.value = caches.flatMap(([, text]) => agentsIn(text)).sort((a, b) => b.savedAt.localeCompare(a.savedAt));
  return cachedAgents.value;
}

interface ReplicaCache {
  replicaCache: number;
  hosts: { host: string; agent: { id: string }; rows: Pick<Row, "item" | "timestamp">[] }[];
}

/** Reads the replica cache, whose format is in docs/timeline.md. A damaged one counts as empty (T12.4). */
export async function cachedRows({ host, agent, subagent }: TimelineRef): Promise<Row[]> {
  try {
    const cache = JSON.parse((await readStored(CACHE_KEY + host)) ?? "") as ReplicaCache;
    if (cache.replicaCache !== 1 || subagent) return [];
    const rows = cache.hosts.find((each) => each.host === host && each.agent.id === agent)?.rows ?? [];
    return rows.map(({ item, timestamp }, index) => ({ id: -1 - index, item, timestamp, seq: null }));
  } catch {
    return [];
  }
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
