import { useMemo } from "preact/hooks";

import type { Picture } from "../contract";
import { IconButton } from "../ui";
import type { Draft } from "./draft";

/** The pictures of a draft, each with a button that removes it. */
export function Attachments({ draft, onRemove }: { draft: Draft; onRemove: () => void }) {
  const { pictures } = draft.prompt.value;
  if (pictures.length === 0) return null;
  function remove(index: number) {
    draft.change({ pictures: pictures.toSpliced(index, 1) });
    onRemove();
  }
  return (
    <ul class="composer-pictures" aria-label="Attached pictures">
      {pictures.map((picture, index) => (
        <li>
          <Preview picture={picture} name={`Picture ${index + 1}`} />
          <IconButton icon="close" label={`Remove picture ${index + 1}`} small onClick={() => remove(index)} />
        </li>
      ))}
    </ul>
  );
}

function Preview({ picture, name }: { picture: Picture; name: string }) {
  // The address has megabytes, and this is drawn again at each keystroke.
  return useMemo(() => <img src={`data:${picture.mimeType};base64,${picture.data}`} alt={name} />, [picture, name]);
}
