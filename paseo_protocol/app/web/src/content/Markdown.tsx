// Draws an agent's Markdown. The text is untrusted, so it is only ever turned into a fixed set of elements and
// into text nodes. No HTML is parsed or inserted, which leaves nothing for a sanitiser to miss.
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useCallback, useMemo } from "preact/hooks";

import { Icon } from "../ui";
import { Code } from "./Code";
import "./content.css";
import { Folded } from "./Folded";
import { hiddenHost, Link } from "./Link";
import { NamedPicture } from "./Pictures";
import { Cutter, type Piece, readFence } from "./pieces";

/** Each `*` or `_` may search the rest of its paragraph. Past this many characters in a piece, they stay text. */
const EMPHASIS_BUDGET = 400_000;
const DEEPEST_NESTING = 24;
const DEFINITION = /^ {0,3}\[[^\]\n]{1,200}\]:[ \t]*\S{1,2000}.{0,200}$/gm;

let emphasisWork = 0;
const marked = new Marked({
  gfm: true,
  breaks: true,
  // A tokenizer that returns undefined finds nothing, and one that returns false leaves the work to the library.
  tokenizer: {
    html: () => undefined,
    tag: () => undefined,
    emStrong: (text) => (/^[*_]/.test(text) && (emphasisWork += text.length) < EMPHASIS_BUDGET ? false : undefined),
  },
});

export function Markdown({ text }: { text: string }) {
  const cutter = useMemo(() => new Cutter(true), []);
  // A chunk may end in half a character, which the next one completes.
  const pieces = cutter.cut(/[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(0, -1) : text);
  // Links such as [docs][1] are usually defined at the very end, and every piece needs the definitions.
  const last = pieces.at(-1)!;
  const definitions = pieces.length > 1 && last.fence === null ? (last.text.match(DEFINITION) ?? []).join("\n") : "";
  const draw = useCallback((piece: Piece) => drawPiece(piece, definitions), [definitions]);
  return (
    <div class="markdown">
      <Folded pieces={pieces} step={6} draw={draw} />
    </div>
  );
}

function drawPiece({ text, fence }: Piece, definitions: string): ComponentChildren {
  if (fence !== null) {
    const { info, indent } = readFence(fence);
    const code = indent > 0 ? text.replace(new RegExp(`^[ \\t]{1,${indent}}`, "gm"), "") : text;
    return <Code text={code} language={languageOf(info)} />;
  }
  emphasisWork = 0;
  try {
    return drawAll(marked.lexer(`${definitions}\n\n${text}`), { depth: 0, isInLink: false });
  } catch {
    return <p class="verbatim">{text}</p>; // It is nested too deeply for the parser.
  }
}

function languageOf(info: string | undefined): string | undefined {
  return info?.split(/[\s:,{]/)[0];
}

interface Place {
  depth: number;
  isInLink: boolean;
}

function drawAll(tokens: Token[], place: Place): ComponentChildren {
  const inner = { ...place, depth: place.depth + 1 };
  return tokens.map((token) => (place.depth > DEEPEST_NESTING ? token.raw : drawToken(token as MarkedToken, inner)));
}

function drawToken(token: MarkedToken, place: Place): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens ? drawAll(token.tokens, place) : decoded(token.text);
    case "escape":
    case "html":
      return token.text;
    case "paragraph":
      return <p dir="auto">{drawAll(token.tokens, place)}</p>;
    case "heading":
      // The page's own headings come first.
      return h(`h${Math.min(token.depth + 1, 6)}`, { dir: "auto" }, drawAll(token.tokens, place));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, drawAll(token.tokens, place));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <Code text={token.text} language={languageOf(token.lang)} />;
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.ordered ? token.start : null }, drawAll(token.items, place));
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{drawAll(token.tokens, place)}</li>;
    case "checkbox":
      return <Icon name={token.checked ? "check-circle" : "circle"} label={token.checked ? "Done" : "To do"} />;
    case "table":
      return drawTable(token, place);
    case "link":
      return drawLink(token, place);
    case "image":
      return <NamedPicture href={decoded(token.href)} name={decoded(token.text)} isInLink={place.isInLink} />;
  }
}

function drawLink({ href, text, tokens, autolink }: Tokens.Link, place: Place): ComponentChildren {
  if (autolink) return <Link href={href}>{text}</Link>;
  const isPicture = tokens.some(({ type }) => type === "image"); // Its text is then the picture's own address.
  const host = isPicture ? null : hiddenHost(text, decoded(href));
  return (
    <Link href={decoded(href)}>
      {drawAll(tokens, { ...place, isInLink: true })}
      {host && ` (leads to ${host})`}
    </Link>
  );
}

function drawTable({ header, rows }: Tokens.Table, place: Place): ComponentChildren {
  const drawRow = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map((cell) =>
        h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, drawAll(cell.tokens, place)),
      )}
    </tr>
  );
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{drawRow(header)}</thead>
        <tbody>{rows.map(drawRow)}</tbody>
      </table>
    </div>
  );
}

const entities = new Map<string, string>();

/** Replaces names such as `&copy;`. Only the name is given to the browser's parser, in a document of its own. */
function decoded(text: string): string {
  return text.replace(/&\w{2,32};/g, (name) => {
    if (!entities.has(name)) {
      entities.set(name, new DOMParser().parseFromString(`<p title="${name}">`, "text/html").querySelector("p")!.title);
    }
    return entities.get(name)!;
  });
}
