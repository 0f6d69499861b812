import { type ReadonlySignal, signal } from "@preact/signals";

function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

/** True where the sidebar is a drawer. The style sheets use the same width. */
export const isNarrow = media("(width < 768px)");
export const isTouch = media("(pointer: coarse)");
export const prefersDark = media("(prefers-color-scheme: dark)");
export const isApple = /Mac|iPhone|iPad/.test(navigator.userAgent);
