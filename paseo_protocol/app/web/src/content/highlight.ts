// Colours code. Until highlight.js has loaded, or if it cannot be loaded, code is plain.
import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";

export interface Token {
  text: string;
  /** Class names, or null for plain text. */
  style: string | null;
}

/** Some grammars take quadratic time, so more text or a longer line than this stays plain. */
const LARGEST_TEXT = 20_000;
const LONGEST_LINE = 1000;

const highlighter = signal<typeof import("./highlighter") | null>(null);
let loading: Promise<unknown> | null = null;

/** Returns the tokens of each line of `text`. The component is drawn again when colours become available. */
export function useHighlighted(text: string, language: string | undefined): Token[][] {
  const loaded = language ? highlighter.value : null;
  if (language) {
    loading ??= import("./highlighter").then(
      (module) => (highlighter.value = module),
      () => addEventListener("online", () => (loading = null), { once: true }),
    );
  }
  return useMemo(() => {
    const lines = text.split("\n");
    const isSmall = text.length <= LARGEST_TEXT && lines.every((line) => line.length <= LONGEST_LINE);
    const tokens = language && isSmall ? loaded?.tokenize(text, language) : null;
    return tokens ?? lines.map((line) => [{ text: line, style: null }]);
  }, [text, language, loaded]);
}

/** highlight.js knows most languages by their file extension, and the others by the file's name. */
export function languageOfPath(path: string): string | undefined {
  return path.split(/[./\\]/).at(-1)?.toLowerCase();
}
