// Draws a diff in pieces, and only those near the screen, so that the number of elements does not grow with the diff.
import { h } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { coloured } from "../content/Code";
import { useHighlighted } from "../content/highlight";
import { counted } from "../content/words";
import type { DiffHunk, DiffLine } from "../generated/wire";

const LINES_IN_A_PIECE = 80;
const LONGEST_LINE = 2000;
const TAGS: Record<string, string> = { add: "ins", remove: "del" };

interface NumberedLine extends Pick<DiffLine, "type" | "content"> {
  before: number | null;
  after: number | null;
}

interface Props {
  lines: NumberedLine[];
  language: string | undefined;
}

/** Numbers the lines and cuts them into pieces. No piece spans two hunks, since each is highlighted as one text. */
export function piecesOf(hunks: DiffHunk[]): NumberedLine[][] {
  return hunks.flatMap((hunk) => {
    let [before, after] = [hunk.oldStart, hunk.newStart];
    const lines = hunk.lines.map(({ type, content }) => ({
      type,
      content,
      before: type === "context" || type === "remove" ? before++ : null,
      after: type === "context" || type === "add" ? after++ : null,
    }));
    return Array.from({ length: Math.ceil(lines.length / LINES_IN_A_PIECE) }, (_, index) =>
      lines.slice(index * LINES_IN_A_PIECE, (index + 1) * LINES_IN_A_PIECE),
    );
  });
}

/** A piece of a diff. While it is far from the screen, it is an empty box of the height that it had or should have. */
export function Lines({ lines, language }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const measured = useRef<number | null>(null);
  const [isNear, setNear] = useState(false);
  useLayoutEffect(() => {
    const element = box.current!;
    const observer = new IntersectionObserver(
      (changes) => {
        const { isIntersecting, boundingClientRect } = changes.at(-1)!;
        if (element.hasChildNodes()) measured.current = boundingClientRect.height;
        setNear(isIntersecting);
      },
      { root: element.closest(".changes-files"), rootMargin: "100% 0px" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const height = measured.current === null ? `${lines.length}lh` : `${measured.current}px`;
  return (
    <div ref={box} style={{ height: isNear ? "auto" : height }}>
      {isNear && <Drawn lines={lines} language={language} />}
    </div>
  );
}

function Drawn({ lines, language }: Props) {
  const code = lines.map(({ type, content }) => (type === "header" ? "" : content.slice(0, LONGEST_LINE)));
  const tokens = useHighlighted(code.join("\n"), language);
  return lines.map(({ type, content, before, after }, index) => {
    if (type === "header") return <div class="diff-header">{content}</div>;
    const cut = content.length - LONGEST_LINE;
    return (
      <div class={`diff-line ${TAGS[type] ?? ""}`} data-before={before} data-after={after}>
        {h(
          TAGS[type] ?? "span",
          null,
          coloured(tokens[index] ?? []),
          cut > 0 && <i class="muted"> … and {counted(cut, "more character")}</i>,
        )}
      </div>
    );
  });
}
