// Draws the start and the end of something very long, and the rest on request.
import { type ComponentChildren, createContext, Fragment } from "preact";
import { useContext, useMemo, useRef, useState } from "preact/hooks";

/** What Find is looking for in this row. A piece that matches it is drawn even if it is folded away. */
export const Sought = createContext<RegExp | null>(null);

const MOST_SOUGHT_PIECES = 20;

interface Props<Piece> {
  pieces: Piece[];
  /** How many pieces to draw at each end, and to add for each request. */
  step: number;
  /** It must be the same function in each render. It is called again only for a piece that changed. */
  draw: (piece: Piece) => ComponentChildren;
}

export function Folded<Piece extends { text: string }>({ pieces, step, draw }: Props<Piece>) {
  const sought = useContext(Sought);
  const [asked, setAsked] = useState<ReadonlySet<number>>(new Set());
  // Text that streams in is not folded away under the reader. Only what arrives at once is.
  const seen = useRef({ count: 0, tail: 0 });
  if (Math.abs(pieces.length - seen.current.count) > 4 * step) seen.current.tail = pieces.length - step;
  seen.current.count = pieces.length;

  const children: ComponentChildren[] = [];
  const found = new Set(sought && pieces.filter(({ text }) => text.search(sought) >= 0).slice(-MOST_SOUGHT_PIECES));
  let hidden: number[] = [];
  pieces.forEach((piece, index) => {
    const isDrawn =
      index < step ||
      index >= Math.min(seen.current.tail, pieces.length - 1) ||
      asked.has(index) ||
      found.has(piece);
    if (!isDrawn) return void hidden.push(index);
    if (hidden.length > 0) {
      const next = hidden.slice(0, 4 * step);
      const size = hidden.reduce((sum, at) => sum + pieces[at]!.text.length, 0);
      children.push(
        <button key={`before ${index}`} type="button" class="fold" onClick={() => setAsked(new Set([...asked, ...next]))}>
          Show more ({size.toLocaleString("en")} characters are hidden)
        </button>,
      );
      hidden = [];
    }
    children.push(<Remembered key={index} piece={piece} draw={draw} />);
  });
  return <Fragment>{children}</Fragment>;
}

/** Preact skips a node that is the same object as in the last render. */
function Remembered<Piece>({ piece, draw }: { piece: Piece; draw: (piece: Piece) => ComponentChildren }) {
  return useMemo(() => <Fragment>{draw(piece)}</Fragment>, [piece, draw]);
}
