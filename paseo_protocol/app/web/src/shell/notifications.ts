// Calls the user when an agent needs them. The engine decides when that is.
import { effect, signal } from "@preact/signals";

import type { Update } from "../contract";
import { onUpdates } from "../engine";
import { attentionCount, changeSettings, hrefOf, navigate, route, settings } from "../state";

const isSupported = "Notification" in window && isSecureContext;
const shownByHref = new Map<string, Notification>();

export const permission = signal(readPermission());

/** The last call for attention, as a sentence for screen readers. */
export const announcement = signal("");

/** The name of the page on screen, for the window's title. */
export const pageTitle = signal("");

export function isNotifying(): boolean {
  return settings.value.notifies && permission.value === "granted";
}

/** Call this from a click or a key press: browsers ask for the permission only then. */
export async function setNotifying(wanted: boolean): Promise<void> {
  if (wanted) permission.value = await Notification.requestPermission();
  changeSettings({ notifies: wanted });
}

/** Keeps the count in the window's title and on the app's icon, and shows notifications. */
export function followAttention(): void {
  effect(() => {
    const count = attentionCount.value ? `(${attentionCount.value}) ` : "";
    document.title = count + [pageTitle.value, "Rambla"].filter(Boolean).join(" · ");
  });
  effect(() => {
    // A browser refuses this unless the app is installed.
    if ("setAppBadge" in navigator) navigator.setAppBadge(attentionCount.value).catch(() => undefined);
  });
  effect(() => shownByHref.get(hrefOf(route.value))?.close());
  addEventListener("focus", () => (permission.value = readPermission()));
  onUpdates((updates) => updates.filter((update) => update.type === "attention").forEach(notify));
  if ("serviceWorker" in navigator) {
    navigator.serviceWorker.onmessage = ({ data }: MessageEvent<{ open?: string }>) => {
      if (data.open) location.hash = data.open;
    };
  }
}

function notify({ host, agent, title, body }: Extract<Update, { type: "attention" }>): void {
  announcement.value = `${title}: ${body}`;
  if (!isNotifying()) return;
  const href = hrefOf({ page: "agent", host, agent });
  // The tag makes one notification of those that several tabs show.
  const options = { body, tag: href, renotify: true, icon: "./icon.svg", data: { href } };
  try {
    const notification = new Notification(title, options);
    shownByHref.set(href, notification);
    notification.onclick = () => {
      focus();
      navigate({ page: "agent", host, agent });
    };
  } catch {
    // Phones allow notifications only from the service worker, which then gets the click too.
    navigator.serviceWorker.ready.then((worker) => worker.showNotification(title, options)).catch(console.warn);
  }
}

function readPermission(): NotificationPermission | "unsupported" {
  return isSupported ? Notification.permission : "unsupported";
}
