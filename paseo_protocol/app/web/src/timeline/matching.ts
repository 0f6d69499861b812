// Finds a query in rows, which need not be drawn, and in the text of those that are.
import type { Row } from "../contract";
import { searchedText } from "./items";

const MOST_MARKS_IN_A_ROW = 2000;

/** Letter case, the kind of space, and Markdown's marks between the letters make no difference. */
export function patternOf(query: string): RegExp | null {
  const characters = [...query.trim().replace(/\s+/g, " ")];
  const parts = characters.map((each) => (each === " " ? "\\s+" : each.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&")));
  return parts.length > 0 ? new RegExp(parts.join(/[*`]/.test(query) ? "" : "[*`]{0,3}"), "giu") : null;
}

const counts = new WeakMap<Row, { pattern: RegExp; count: number }>();

export function countIn(row: Row, pattern: RegExp): number {
  if (counts.get(row)?.pattern !== pattern) {
    counts.set(row, { pattern, count: searchedText(row.item).match(pattern)?.length ?? 0 });
  }
  return counts.get(row)!.count;
}

/** Returns the last places where `pattern` matches a row's drawn text, which may be spread over several elements. */
export function rangesIn(row: Element, pattern: RegExp): Range[] {
  // The line that opens a row repeats a part of its body.
  const body = row.querySelector(".disclosed");
  const inBody = body ? rangesIn(body, pattern) : [];
  if (inBody.length > 0) return inBody;

  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT, (node) =>
    node instanceof Element && node.matches("[data-unsearched], .fold") ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT,
  );
  const parts: { node: Text; start: number }[] = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node instanceof Text) {
      parts.push({ node, start: text.length });
      text += node.data;
    } else if (/^(BR|P|LI|DIV|PRE|T[DH]|H\d)$/.test(node.nodeName)) text += "\n";
  }
  let at = 0;
  function place(offset: number): [Text, number] {
    while ((parts[at + 1]?.start ?? Infinity) <= offset) at++;
    const { node, start } = parts[at]!;
    return [node, Math.min(offset - start, node.length)];
  }
  return [...text.matchAll(pattern)].slice(-MOST_MARKS_IN_A_ROW).map((match) => {
    const range = new Range();
    range.setStart(...place(match.index));
    range.setEnd(...place(match.index + match[0].length));
    return range;
  });
}
