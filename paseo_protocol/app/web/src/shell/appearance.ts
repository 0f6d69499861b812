import { effect } from "@preact/signals";

import { isDark, settings } from "../state";

const root = document.documentElement;

/** Applies the chosen theme to the page and to the browser's own bars. */
export function followTheme(): void {
  effect(() => {
    root.dataset.theme = settings.value.theme;
    for (const meta of document.querySelectorAll<HTMLMetaElement>("meta[name=theme-color]")) {
      meta.content = isDark.value ? "#16181a" : "#ffffff";
    }
  });
}

/** Fits the app above an on-screen keyboard. Safari lays the keyboard over the page, and does not resize it. */
export function followViewport(): void {
  const viewport = visualViewport;
  if (!viewport) return;
  const fit = () => {
    const isZoomed = viewport.scale > 1.01;
    const isCovered = !isZoomed && viewport.height < root.clientHeight - 1;
    root.toggleAttribute("data-keyboard", isCovered);
    root.style.setProperty("--visible-height", isCovered ? `${viewport.height}px` : null);
    root.style.setProperty("--visible-top", isCovered ? `${viewport.offsetTop}px` : null);
  };
  viewport.addEventListener("resize", fit);
  viewport.addEventListener("scroll", fit);
}
