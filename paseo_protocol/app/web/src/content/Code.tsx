import type { ComponentChildren } from "preact";
import { useCallback, useMemo } from "preact/hooks";

import "./content.css";
import { CopyButton } from "./CopyButton";
import { Folded } from "./Folded";
import { type Token, useHighlighted } from "./highlight";
import { Cutter, type Piece } from "./pieces";

interface Props {
  text: string;
  /** A name or file extension that highlight.js knows. Any other leaves the text plain. */
  language?: string;
  /** Says what the text is, above it. */
  caption?: ComponentChildren;
  /** Breaks long lines, where they would otherwise scroll sideways. */
  wrap?: boolean;
}

/** Draws code or a program's output, of any length, with a button that copies it. */
export function Code({ text, language, caption, wrap }: Props) {
  const cutter = useMemo(() => new Cutter(false), []);
  const pieces = useMemo(() => cutter.cut(text), [cutter, text]);
  const draw = useCallback((piece: Piece) => <Lines text={piece.text} language={language} />, [language]);
  return (
    <div class={wrap ? "code wrapped" : "code"}>
      {caption && <div class="code-caption">{caption}</div>}
      <CopyButton text={text} label="Copy code" />
      <pre tabIndex={0}>
        <Folded pieces={pieces} step={1} draw={draw} />
      </pre>
    </div>
  );
}

function Lines({ text, language }: { text: string; language: string | undefined }) {
  const lines = useHighlighted(text, language);
  if (text === "") return null;
  return <code>{language ? lines.map((tokens, index) => [index > 0 && "\n", coloured(tokens)]) : text}</code>;
}

export function coloured(tokens: Token[]): ComponentChildren {
  return tokens.map(({ text, style }) => (style === null ? text : <span class={style}>{text}</span>));
}

/** Draws a program's output without the escape sequences that were meant for a terminal. */
export function Output({ text, caption }: Pick<Props, "text" | "caption">) {
  // eslint-disable-next-line no-control-regex -- These are the characters to remove.
  const plain = useMemo(() => text.replace(/\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))/g, ""), [text]);
  return <Code text={plain} caption={caption} wrap />;
}

/** Draws any value: a string as it is, and anything else as JSON. */
export function Value({ value, caption }: { value: unknown; caption?: string }) {
  const text = useMemo(() => (typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "")), [value]);
  return <Code text={text} language={typeof value === "string" ? undefined : "json"} caption={caption} wrap />;
}
