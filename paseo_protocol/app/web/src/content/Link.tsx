import type { ComponentChildren } from "preact";

/** Returns the address if it is safe to open. A relative one would lead to the app's own host, and is not. */
export function outsideAddress(href: string): URL | null {
  const url = URL.canParse(href) ? new URL(href) : null;
  return url && ["http:", "https:", "mailto:"].includes(url.protocol) && !isThisApp(url) ? url : null;
}

/** A link to the app itself could carry a pairing offer, which would add a stranger's host. */
function isThisApp(url: URL): boolean {
  return url.origin === location.origin;
}

/** Returns the host that a link leads to, if its label is the address of another. A phone shows no tooltip. */
export function hiddenHost(label: string, href: string): string | null {
  const [claimed, real] = [/(?:https?:\/\/|\bwww\.)[^\s/*_`]+/i.exec(label)?.[0], outsideAddress(href)?.host];
  const bare = (host: string) => host.toLowerCase().replace(/^(https?:\/\/)?(www\.)?/, "");
  return claimed && real && bare(claimed) !== bare(real) ? real : null;
}

/** Draws a link that an agent wrote. It opens elsewhere, and one that is not safe stays text. */
export function Link({ href, children }: { href: string; children: ComponentChildren }) {
  const url = outsideAddress(href);
  if (url === null) return <span title={href}>{children}</span>;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
