// What the user has entered in each request. It survives reconnects and page changes, but is never stored.
import { type Signal, signal } from "@preact/signals";

import type { HostId, Request } from "../contract";

export interface Reply {
  picked: string[];
  typed: string;
}

export interface Entries {
  /** The reply to each question, by its position. */
  replies: Signal<Record<number, Reply>>;
  /** The reason for a denial. It is null until the user asks to give one. */
  reason: Signal<string | null>;
  /** True while the user's answer is on its way. */
  isSending: Signal<boolean>;
  /** True from the user's answer onwards, unless that fails. */
  isAnsweredHere: boolean;
}

const byAgent = new Map<string, Map<string, Entries>>();

/** A request whose content has changed counts as a new one, even under the same id. */
export function entriesOf(host: HostId, agent: string, request: Request): Entries {
  const [all, key] = [entriesOfAgent(host, agent), JSON.stringify(request)];
  if (!all.has(key)) {
    all.set(key, { replies: signal({}), reason: signal(null), isSending: signal(false), isAnsweredHere: false });
  }
  return all.get(key)!;
}

export function forgetEntriesExcept(host: HostId, agent: string, requests: Request[]): void {
  const [all, kept] = [entriesOfAgent(host, agent), new Set(requests.map((request) => JSON.stringify(request)))];
  for (const key of all.keys()) if (!kept.has(key)) all.delete(key);
}

function entriesOfAgent(host: HostId, agent: string): Map<string, Entries> {
  const key = JSON.stringify([host, agent]);
  if (!byAgent.has(key)) byAgent.set(key, new Map());
  return byAgent.get(key)!;
}
