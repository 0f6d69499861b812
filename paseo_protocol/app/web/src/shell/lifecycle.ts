import { call } from "../engine";

const ACTIVITY_INTERVAL_MS = 5000;

// These commands fail only when the engine has, which the page shows already.
const ignore = () => undefined;

/** Tells the engine when the page is hidden, frozen or offline, and when the user is active. */
export function reportLifecycle(): void {
  const setForeground = (foreground: boolean) => void call("setForeground", { foreground }).catch(ignore);
  const reportVisibility = () => setForeground(!document.hidden);
  const wake = () => {
    reportVisibility();
    call("wake", {}).catch(ignore);
  };

  if (document.hidden) reportVisibility();
  document.addEventListener("visibilitychange", reportVisibility);
  document.addEventListener("freeze", () => setForeground(false));
  document.addEventListener("resume", wake);
  addEventListener("pagehide", () => setForeground(false));
  addEventListener("pageshow", (event) => event.persisted && wake());
  addEventListener("online", wake);
  // Being offline says nothing about a host on this machine, so the engine checks each connection.
  addEventListener("offline", wake);

  let notedAt = Date.now();
  const noteActivity = () => {
    if (Math.abs(Date.now() - notedAt) < ACTIVITY_INTERVAL_MS) return;
    notedAt = Date.now();
    call("noteActivity", {}).catch(ignore);
  };
  for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(type, noteActivity, { capture: true, passive: true });
  }
}
