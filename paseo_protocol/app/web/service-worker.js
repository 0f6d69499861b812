// Lets the app start offline. The build puts BUILD, its digest, and FILES, its files, in front of this text.
//
// Each build has one cache, which holds all of its files or does not take effect. A new build waits until
// no page of the old one is open, since such a page may still load its own scripts. Pages do not wait for
// that: they come from the network when it answers, so a reload shows the new build.
/* global BUILD, FILES, self, caches, fetch, setTimeout, URL */

const PREFIX = `rambla.files ${self.registration.scope} `;
const CACHE = PREFIX + BUILD;
const PATIENCE_MS = 2000;

const absolute = (file) => new URL(file, self.registration.scope).href;
const PAGE = absolute("./");
const KEPT = new Set(FILES.map(absolute));
const isHashed = (url) => url.startsWith(absolute("assets/"));
const cached = (url, cacheName) => caches.match(url, { cacheName, ignoreVary: true });

self.addEventListener("install", (event) => event.waitUntil(fillCache()));
self.addEventListener("activate", (event) => event.waitUntil(dropOlderCaches().then(() => self.clients.claim())));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  const url = request.url.replace(/[?#].*/, "").replace(/\/index\.html$/, "/");
  if (request.method !== "GET") return;
  if (isHashed(url)) event.respondWith(cached(url).then((found) => found ?? fetch(request)));
  else if (url === PAGE || KEPT.has(url)) event.respondWith(freshOrCached(request, url));
});

// Android shows notifications only through a service worker. `href` is the agent's route, a URL fragment.
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openRoute(event.notification.data?.href ?? ""));
});

async function openRoute(href) {
  const windows = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = windows.find(({ url }) => url.startsWith(PAGE));
  page?.postMessage({ open: href });
  await (page ? page.focus() : self.clients.openWindow(PAGE + href));
}

async function fillCache() {
  const page = await fetch(PAGE, { cache: "no-cache" });
  const html = await page.clone().text();
  const named = html.match(/assets\/[^"]+/g) ?? [];
  if (!page.ok || !named.length || !named.every((file) => FILES.includes(file))) {
    throw new Error("The host now has another build.");
  }
  const cache = await caches.open(CACHE);
  await Promise.all([...KEPT].map(async (url) => cache.put(url, await copyOf(url))));
  await cache.put(PAGE, page);
}

async function copyOf(url) {
  const response = isHashed(url)
    ? ((await cached(url)) ?? (await fetch(url)))
    : await fetch(url, { cache: "no-cache" });
  // A daemon answers for a missing file with index.html and status 200.
  if (!response.ok || response.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new Error(`The host does not have ${url}.`);
  }
  return response;
}

async function dropOlderCaches() {
  const names = (await caches.keys()).filter((name) => name.startsWith(PREFIX));
  // They are listed in the order of their making, and a later one belongs to a build that is being installed.
  await Promise.all(names.slice(0, Math.max(names.indexOf(CACHE), 0)).map((name) => caches.delete(name)));
}

async function freshOrCached(request, url) {
  const fresh = fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const answer = await Promise.race([fresh, late]).catch(() => undefined);
  // Status 500 and above is what a proxy says when the daemon behind it is down.
  return answer && answer.status < 500 ? answer : ((await cached(url, CACHE)) ?? fresh);
}
