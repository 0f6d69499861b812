import { useState } from "preact/hooks";

import type { Picture } from "../contract";
import { Icon } from "../ui";
import "./content.css";
import { Link, outsideAddress } from "./Link";

const EMBEDDED = /^data:image\/(png|jpeg|gif|webp|avif);base64,/i;

/** Draws the pictures that were attached to a prompt. */
export function Pictures({ pictures }: { pictures: Picture[] }) {
  return (
    <div class="pictures">
      {pictures.map(({ mimeType, data }, index) => (
        <Thumbnail source={`data:${mimeType};base64,${data}`} name={`Attached picture ${index + 1}`} />
      ))}
    </div>
  );
}

/** Draws a picture that an agent named. Loading a remote one would tell its host what the address says, so it is a link. */
export function NamedPicture({ href, name, isInLink }: { href: string; name: string; isInLink: boolean }) {
  if (EMBEDDED.test(href) && !isInLink) return <Thumbnail source={href} name={name || "Picture"} />;
  const url = isInLink ? null : outsideAddress(href);
  const label = (
    <span class="remote-picture">
      <Icon name="image" />
      {name || "Picture"}
      {url && <small>Open from {url.host}</small>}
    </span>
  );
  return isInLink ? label : <Link href={href}>{label}</Link>;
}

function Thumbnail({ source, name }: { source: string; name: string }) {
  const [isLarge, setLarge] = useState(false);
  return (
    <button type="button" class="thumbnail" aria-expanded={isLarge} onClick={() => setLarge(!isLarge)}>
      <img src={source} alt={name} />
    </button>
  );
}
