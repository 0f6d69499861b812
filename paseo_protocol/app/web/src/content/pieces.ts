// Cuts a long text into pieces of bounded size, so that a streamed chunk costs only the last piece.
//
// Where a piece ends depends only on the text before that place and on the line after it. So a text is cut in
// the same places whether it came whole or in chunks, and a piece that has a successor never changes.

export interface Piece {
  text: string;
  /**
   * A code block that outgrows its piece becomes one piece of any size, so that it is drawn and copied as one.
   * This is then the line that opened it, and `text` is the code, which whoever draws it cuts again.
   */
  fence: string | null;
}

/** A piece of Markdown ends at the first border between two blocks after this many characters. */
const USUAL_SIZE = 1500;
/** Any piece ends at a line's end after this many characters or lines. A longer line is cut too. */
const LARGEST_SIZE = 6000;
const MOST_LINES = 150;

const FENCE = /^([ \t]*(?:[-*+] +|\d+[.)] +)?)(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const CONTINUES_A_BLOCK = /^(\s|[-*+]\s|\d+[.)]\s)/;
const TABLE_RULE = /^[ \t]*\|?[ \t]*:?-+[-:| \t]*\|[-:| \t]*\r?\n/;

export class Cutter {
  private text = "";
  private finished: Piece[] = [];
  private start = 0;
  /** The long code block that is open: its first line, and how far its end has been looked for. */
  private code: { fence: string; searched: number } | null = null;
  /** The first two lines of a table that was cut, which the next piece repeats. */
  private tableHead = "";

  constructor(private readonly isMarkdown: boolean) {}

  /** Returns the pieces of `text`. If it only grew since the last call, the earlier pieces are the same objects. */
  cut(text: string): Piece[] {
    if (text.slice(0, this.text.length) !== this.text) {
      [this.finished, this.start, this.code, this.tableHead] = [[], 0, null, ""];
    }
    this.text = text;
    while (this.code ? this.finishCode(this.code) : this.finishPiece());
    const { code } = this;
    const end = code && closes(code.fence, text.slice(code.searched)) ? code.searched : text.length;
    return [...this.finished, { text: this.tableHead + text.slice(this.start, end), fence: code?.fence ?? null }];
  }

  /** Returns false if the rest of the text is too short to end a piece. */
  private finishPiece(): boolean {
    let { tableHead, start: at } = this;
    let opening: { line: string; at: number } | null = null;
    let previous = "";
    for (let lines = 0; ; lines++) {
      const line = lineAt(this.text, at);
      if (line === null) return false;
      const size = at - this.start;
      const isBorder = this.isMarkdown && !opening && previous.trim() === "" && !CONTINUES_A_BLOCK.test(line);
      if ((isBorder && size >= USUAL_SIZE) || size >= LARGEST_SIZE - 1 || lines >= MOST_LINES) {
        this.finished.push({ text: this.tableHead + this.text.slice(this.start, opening?.at ?? at), fence: null });
        this.start = opening ? opening.at + opening.line.length : at;
        this.code = opening && { fence: opening.line, searched: at };
        this.tableHead = !opening && line.includes("|") ? tableHead : "";
        return true;
      }
      if (opening) opening = closes(opening.line, line) ? null : opening;
      else if (this.isMarkdown) {
        if (FENCE.test(line)) opening = { line, at };
        if (!line.includes("|")) tableHead = "";
        else if (tableHead === "" && line.length < 1000 && TABLE_RULE.test(line)) tableHead = previous + line;
      }
      previous = line;
      at += line.length;
    }
  }

  /** Returns false if the code block has not ended yet. */
  private finishCode(code: { fence: string; searched: number }): boolean {
    for (let line; (line = lineAt(this.text, code.searched)) !== null; code.searched += line.length) {
      if (closes(code.fence, line)) {
        this.finished.push({ text: this.text.slice(this.start, code.searched), fence: code.fence });
        [this.start, this.code] = [code.searched + line.length, null];
        return true;
      }
    }
    return false;
  }
}

/** Returns what follows the backticks of a fence, and how far the block is indented. */
export function readFence(fence: string): { info: string; indent: number } {
  const [, before = "", , info = ""] = FENCE.exec(fence) ?? [];
  return { info: info.trim(), indent: before.length };
}

/** Returns the line that starts at `at`, or as much as fits a piece. Returns null if it may still grow. */
function lineAt(text: string, at: number): string | null {
  const most = text.slice(at, at + LARGEST_SIZE);
  const end = most.indexOf("\n");
  if (end >= 0) return most.slice(0, end + 1);
  if (most.length < LARGEST_SIZE) return null;
  return /[\ud800-\udbff]/.test(most.slice(-1)) ? most.slice(0, -1) : most;
}

function closes(fence: string, line: string): boolean {
  const [opening, closing] = [FENCE.exec(fence), FENCE.exec(line)];
  if (!opening || !closing || closing[1]!.trim() !== "") return false;
  const isAsDeep = closing[1]!.length <= opening[1]!.length + 3;
  return isAsDeep && closing[2]!.startsWith(opening[2]!) && closing[3]!.trim() === "";
}
