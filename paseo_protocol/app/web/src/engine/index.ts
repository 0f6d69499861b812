// The view's only way to the Python class `App`, which runs in a worker.
import { batch, type ReadonlySignal, signal } from "@preact/signals";

import type { Commands, Update } from "../contract";
import { injectedHint } from "./hint";
import { keepForOffline } from "./offline";
import { isViewKey, onStoredElsewhere, readAllStored, writeStored } from "./storage";

export { onStoredElsewhere, readStored, storageProblem, storedKeys, writeStored } from "./storage";

export interface Loading {
  stage: "downloading" | "starting" | "ready" | "failed";
  /** How much of Python has been downloaded, from 0 to 1. */
  fraction: number;
  /** Why it failed, as a sentence for the user. Only a reload starts it again. */
  reason: string | null;
}

/** The worker sends a batch of updates as JSON text, and its progress as an object. */
export type FromWorker = string | Loading;

type Arguments<Name extends keyof Commands> = Parameters<Commands[Name]>[0];
type Result<Name extends keyof Commands> = ReturnType<Commands[Name]>;

const progress = signal<Loading>({ stage: "downloading", fraction: 0, reason: null });
const listeners = new Set<(updates: Update[]) => void>();
const unanswered = new Map<number, { resolve: (value: never) => void; reject: (error: Error) => void }>();
const commandsBeforeStart: string[] = [];
let send: (command: string) => unknown = (command) => commandsBeforeStart.push(command);
let lastId = 0;

/** How far Python has loaded. */
export const loading: ReadonlySignal<Loading> = progress;

/** Sends a command. It waits, in order, until Python has loaded. A `failure` rejects with its message. */
export function call<Name extends keyof Commands>(name: Name, given: Arguments<Name>): Promise<Result<Name>> {
  return new Promise((resolve, reject) => {
    const { reason } = progress.peek();
    if (reason !== null) throw new Error(reason);
    unanswered.set(++lastId, { resolve, reject });
    send(JSON.stringify({ id: lastId, name, arguments: given }));
  });
}

/** Calls `listener` with each batch of updates, inside one batch of signals. Returns a function that stops that. */
export function onUpdates(listener: (updates: Update[]) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Loads Python, and sends `start` ahead of every other command. Call it once, as early as possible. */
export function startEngine(): void {
  // A policy in the page cannot forbid frames, in which another site could trick the user into allowing a tool.
  if (window.top !== window) return fail("Rambla does not run inside another page. Open it in a tab of its own.");
  const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
    if (typeof data === "string") deliver(JSON.parse(data) as Update[]);
    else if (data.reason !== null) fail(data.reason);
    else if (progress.peek().reason === null) progress.value = data;
  };
  worker.onerror = () => fail("Rambla could not load its engine. Check the connection, and reload the page.");
  onStoredElsewhere((key, text) => {
    if (!isViewKey(key)) call("storageChanged", { key, text }).catch(console.error);
  });
  void readAllStored().then((stored) => {
    send = (command) => worker.postMessage(command);
    const page = {
      host: location.host,
      isSecure: location.protocol === "https:",
      isPhone: matchMedia("(pointer: coarse)").matches,
    };
    call("start", { stored, hint: injectedHint(), page }).then(keepForOffline, (error: Error) => fail(error.message));
    commandsBeforeStart.splice(0).forEach(send);
  });
}

function deliver(updates: Update[]): void {
  for (const update of updates) {
    if (update.type === "store") writeStored(update.key, update.text);
    else if (update.type === "result" || update.type === "failure") {
      const waiting = unanswered.get(update.id);
      unanswered.delete(update.id);
      if (update.type === "result") waiting?.resolve(update.value as never);
      else waiting?.reject(new Error(update.message));
    }
  }
  batch(() => {
    for (const listener of listeners) {
      try {
        listener(updates);
      } catch (error) {
        reportError(error); // The other listeners must not miss the batch.
      }
    }
  });
}

function fail(reason: string): void {
  progress.value = { stage: "failed", fraction: 0, reason: progress.peek().reason ?? reason };
  for (const waiting of unanswered.values()) waiting.reject(new Error(reason));
  unanswered.clear();
}
