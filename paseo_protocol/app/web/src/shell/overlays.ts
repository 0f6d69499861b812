import { effect, signal } from "@preact/signals";

import { isNarrow, route } from "../state";

/** What lies over the page. Going to another page closes it. */
export const overlay = signal<"drawer" | "palette" | "settings" | null>(null);

export function closeOverlay(): void {
  overlay.value = null;
}

route.subscribe(closeOverlay);
effect(() => {
  if (!isNarrow.value && overlay.value === "drawer") closeOverlay();
});
