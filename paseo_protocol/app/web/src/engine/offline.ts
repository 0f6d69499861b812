/**
 * Installs the service worker, with which the app starts offline.
 *
 * Call it once everything has loaded, so that it copies from the browser's cache and downloads nothing twice.
 */
export function keepForOffline(): void {
  // There is none on plain HTTP at a LAN address, and the app runs without it.
  if ("serviceWorker" in navigator) navigator.serviceWorker.register("./service-worker.js").catch(console.warn);
}
