// The user's preferences. They are in localStorage, which can be read before the first paint.
import { computed, type ReadonlySignal, signal } from "@preact/signals";

import { prefersDark } from "./device";

interface Settings {
  theme: "system" | "light" | "dark";
  notifies: boolean;
  /** The choices made for the last new agent. */
  lastAgent: { provider: string; model?: string; mode?: string } | null;
}

const KEY = "rambla.view.settings";
const DEFAULTS: Settings = { theme: "system", notifies: false, lastAgent: null };

const current = signal(read());
addEventListener("storage", () => (current.value = read()));

export const settings: ReadonlySignal<Settings> = current;

export const isDark = computed(() =>
  current.value.theme === "system" ? prefersDark.value : current.value.theme === "dark",
);

export function changeSettings(changes: Partial<Settings>): void {
  current.value = { ...current.peek(), ...changes };
  try {
    localStorage.setItem(KEY, JSON.stringify({ version: 1, ...current.peek() }));
  } catch {
    // The browser forbids storage, which `storageProblem` reports. The change lasts until a reload.
  }
}

function read(): Settings {
  try {
    return { ...DEFAULTS, ...(JSON.parse(localStorage.getItem(KEY) ?? "{}") as Partial<Settings>) };
  } catch {
    return DEFAULTS;
  }
}
