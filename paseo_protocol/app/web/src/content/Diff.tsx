import { type ComponentChildren, h } from "preact";
import { useCallback, useMemo } from "preact/hooks";

import { coloured } from "./Code";
import type { DiffLine } from "./diffs";
import { Folded } from "./Folded";
import { useHighlighted } from "./highlight";

const LINES_IN_A_PIECE = 100;
const TAGS = { add: "ins", remove: "del", context: "span", header: "span" };

interface Part {
  lines: DiffLine[];
  text: string;
}

interface Props {
  lines: DiffLine[];
  language: string | undefined;
  caption: ComponentChildren;
}

export function Diff({ lines, language, caption }: Props) {
  const parts = useMemo(
    () =>
      Array.from({ length: Math.ceil(lines.length / LINES_IN_A_PIECE) }, (_, index): Part => {
        const some = lines.slice(index * LINES_IN_A_PIECE, (index + 1) * LINES_IN_A_PIECE);
        return { lines: some, text: some.map((line) => line.text).join("\n") };
      }),
    [lines],
  );
  const draw = useCallback((part: Part) => <Lines part={part} language={language} />, [language]);
  return (
    <div class="code edit">
      <div class="code-caption">{caption}</div>
      <pre tabIndex={0}>
        <Folded pieces={parts} step={1} draw={draw} />
      </pre>
    </div>
  );
}

function Lines({ part, language }: { part: Part; language: string | undefined }) {
  const tokens = useHighlighted(part.text, language);
  return (
    <code>
      {part.lines.map(({ type, text }, index) =>
        h(TAGS[type], { class: `edit-${type}` }, type === "header" ? text : coloured(tokens[index] ?? []), "\n"),
      )}
    </code>
  );
}
