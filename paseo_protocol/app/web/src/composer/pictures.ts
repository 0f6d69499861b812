// Turns the files that the user picks, pastes or drops into pictures for a prompt.
import { useLayoutEffect, useState } from "preact/hooks";

import type { Picture } from "../contract";
import { messageOf } from "../ui";
import type { Draft } from "./draft";

export const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Together they keep a prompt, in base64, under the 64 MiB at which a daemon cuts a socket. */
const LARGEST_MEGABYTES = 5;
const MOST_PICTURES = 8;

/** Adds each file that is a fit picture to the draft. Returns a sentence for each of the others. */
export async function attach(draft: Draft, files: File[]): Promise<string[]> {
  const refusals: string[] = [];
  for (const file of files) {
    try {
      const picture = await read(file);
      const { pictures } = draft.prompt.peek();
      if (pictures.length >= MOST_PICTURES) {
        return [...refusals, `A prompt takes at most ${MOST_PICTURES} pictures, so the rest were not attached.`];
      }
      draft.change({ pictures: [...pictures, picture] });
    } catch (error) {
      refusals.push(`${file.name} was not attached. ${messageOf(error)}`);
    }
  }
  return refusals;
}

async function read(file: File): Promise<Picture> {
  if (!PICTURE_TYPES.includes(file.type)) throw new Error("It is not a PNG, JPEG, GIF or WebP picture.");
  const megabytes = Math.ceil(file.size / 100_000) / 10;
  if (megabytes > LARGEST_MEGABYTES)
    throw new Error(`It has ${megabytes} MB, and the limit is ${LARGEST_MEGABYTES} MB.`);
  try {
    (await createImageBitmap(file)).close();
    const url = await new Promise<string>((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result as string);
      reader.onerror = reject;
      reader.readAsDataURL(file);
    });
    return { mimeType: file.type, data: url.slice(url.indexOf(",") + 1) };
  } catch (cause) {
    throw new Error("It cannot be read as a picture.", { cause });
  }
}

/** Takes files that are dropped anywhere, where the browser would leave the app to open them. True during a drag. */
export function useDroppedFiles(onDrop: (files: File[]) => void): boolean {
  const [isDragging, setDragging] = useState(false);
  useLayoutEffect(() => {
    function follow(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    }
    const types = ["dragover", "dragleave", "drop"] as const;
    types.forEach((type) => addEventListener(type, follow));
    return () => types.forEach((type) => removeEventListener(type, follow));
  }, [onDrop]);
  return isDragging;
}
