// Keeps texts by key for all tabs. It uses IndexedDB, because one picture can exceed all of localStorage.
import { type ReadonlySignal, signal } from "@preact/signals";

const DATABASE = "rambla";
const VERSION = 1;
const TEXTS = "texts";

const problem = signal<string | null>(null);
const otherTabs = new BroadcastChannel("rambla.storage");
let opening: Promise<IDBDatabase> | null = null;

/** Says why something could not be stored or read, as a sentence for the user. */
export const storageProblem: ReadonlySignal<string | null> = problem;

/** True for a key that the view keeps for itself, such as a draft's. Python never sees those. */
export function isViewKey(key: string): boolean {
  return key.startsWith("rambla.view.");
}

/** Returns what is stored under `key`. It does not wait for Python. */
export async function readStored(key: string): Promise<string | null> {
  try {
    return ((await resultOf((await texts("readonly")).get(key))) as string | undefined) ?? null;
  } catch (error) {
    noteProblem(error);
    return null;
  }
}

/** Returns the keys that begin with `prefix`. */
export async function storedKeys(prefix: string): Promise<string[]> {
  try {
    const keys = (await resultOf((await texts("readonly")).getAllKeys())) as string[];
    return keys.filter((key) => key.startsWith(prefix));
  } catch (error) {
    noteProblem(error);
    return [];
  }
}

/** Returns everything that Python has stored. */
export async function readAllStored(): Promise<Record<string, string>> {
  try {
    const store = await texts("readonly");
    const keys = ((await resultOf(store.getAllKeys())) as string[]).filter((key) => !isViewKey(key));
    const entries = keys.map(async (key) => [key, (await resultOf(store.get(key))) as string] as const);
    return Object.fromEntries(await Promise.all(entries));
  } catch (error) {
    noteProblem(error);
    return {};
  }
}

/** Stores `text` under `key`, or removes the key. Writes keep their order. A failure shows in `storageProblem`. */
export function writeStored(key: string, text: string | null): void {
  texts("readwrite")
    .then((store) => {
      if (text === null) store.delete(key);
      else store.put(text, key);
      store.transaction.oncomplete = () => otherTabs.postMessage([key, text]);
      store.transaction.onabort = () => noteProblem(store.transaction.error);
      store.transaction.commit(); // Otherwise a reload at this moment would abort it.
    })
    .catch(noteProblem);
}

/** Calls `listener` when another tab or window changes a key. Returns a function that stops that. */
export function onStoredElsewhere(listener: (key: string, text: string | null) => void): () => void {
  const heard = ({ data }: MessageEvent<[string, string | null]>) => listener(...data);
  otherTabs.addEventListener("message", heard);
  return () => otherTabs.removeEventListener("message", heard);
}

async function texts(mode: IDBTransactionMode): Promise<IDBObjectStore> {
  const database = await (opening ??= open());
  return database.transaction(TEXTS, mode).objectStore(TEXTS);
}

async function open(): Promise<IDBDatabase> {
  const request = indexedDB.open(DATABASE, VERSION);
  request.onupgradeneeded = () => request.result.createObjectStore(TEXTS);
  const database = await resultOf(request);
  // The browser closes it when the user clears the site's data, and a newer app asks for it to upgrade it.
  database.onclose = database.onversionchange = () => {
    database.close();
    opening = null;
  };
  return database;
}

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("The request failed."));
  });
}

function noteProblem(error: unknown): void {
  const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
  const cause = isFull ? "This browser's storage is full" : "This browser does not let Rambla store anything";
  problem.value = `${cause}, so hosts, drafts and unsent prompts may not survive a reload.`;
}
