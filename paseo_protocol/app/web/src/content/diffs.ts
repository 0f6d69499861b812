// Turns the two forms in which a tool call reports an edit into lines to draw.
import type { EditDetail } from "../generated/wire";

export interface DiffLine {
  type: "add" | "remove" | "context" | "header";
  text: string;
}

/** Finding the common lines takes the product of the two lengths. Past this, all lines count as changed. */
const LARGEST_TABLE = 250_000;

export function linesOfEdit({ unifiedDiff, oldString = "", newString = "" }: EditDetail): DiffLine[] {
  return unifiedDiff ? readUnified(unifiedDiff) : compare(linesOf(oldString), linesOf(newString));
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

function readUnified(diff: string): DiffLine[] {
  const lines = linesOf(diff);
  // What precedes the first hunk names the file. Later on, `--- x` is the removal of the line `-- x`.
  const start = lines.findIndex((line) => !/^(diff |index |Index: |===|--- |\+\+\+ |(new|deleted) file )/.test(line));
  return lines.slice(Math.max(start, 0)).map((line) => {
    const type = ({ "+": "add", "-": "remove", " ": "context" } as const)[line[0] ?? " "];
    return type ? { type, text: line.slice(1) } : { type: "header", text: line };
  });
}

function compare(before: string[], after: string[]): DiffLine[] {
  const as = (type: DiffLine["type"], lines: string[]) => lines.map((text) => ({ type, text }));
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const middle =
    removed.length * added.length > LARGEST_TABLE
      ? [...as("remove", removed), ...as("add", added)]
      : aroundCommonLines(removed, added);
  return [...as("context", before.slice(0, head)), ...middle, ...as("context", before.slice(before.length - tail))];
}

/** Keeps a longest common subsequence as context. */
function aroundCommonLines(before: string[], after: string[]): DiffLine[] {
  const width = after.length + 1;
  const table = new Uint16Array((before.length + 1) * width);
  const common = (i: number, j: number) => table[i * width + j]!;
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      table[i * width + j] =
        before[i] === after[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const lines: DiffLine[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    if (before[i] === after[j]) {
      lines.push({ type: "context", text: before[i++]! });
      j++;
    } else if (j === after.length || (i < before.length && common(i + 1, j) >= common(i, j + 1))) {
      lines.push({ type: "remove", text: before[i++]! });
    } else lines.push({ type: "add", text: after[j++]! });
  }
  return lines;
}
