// Cuts a long text into pieces of bounded size, so that a streamed chunk costs only the last piece.
//
// Where a piece ends depends only on the text before that place and on the line after it. So a text is cut in
// the same places whether it came whole or in chunks, and a piece that has a successor never changes.

export interface Piece {
  text: string;
  /** The line that opened the fenced code block in which this piece begins, if it does. */
  fence: string | null;
}

/** A piece of Markdown ends at the first border between two blocks after this many characters. */
const USUAL_SIZE = 1500;
/** Any piece ends at a line's end after this many characters or lines. A longer line is cut too. */
const LARGEST_SIZE = 6000;
const MOST_LINES = 150;

const FENCE = /^([ \t]*)(`{3,}(?!.*`)|~{3,})(.*)/;
const CONTINUES_A_BLOCK = /^(\s|[-*+]\s|\d+[.)]\s)/;
const TABLE_RULE = /^[ \t]*\|?[ \t]*:?-+[-:| \t]*\|[-:| \t]*\r?\n/;

export class Cutter {
  private text = "";
  private finished: Piece[] = [];
  private start = 0;
  private fence: string | null = null;
  /** The first two lines of a table that was cut, which the next piece repeats. */
  private tableHead = "";

  constructor(private readonly isMarkdown: boolean) {}

  /** Returns the pieces of `text`. If it only grew since the last call, the earlier pieces are the same objects. */
  cut(text: string): Piece[] {
    if (text.slice(0, this.text.length) !== this.text) {
      [this.finished, this.start, this.fence, this.tableHead] = [[], 0, null, ""];
    }
    this.text = text;
    while (this.finishPiece());
    return [...this.finished, { text: this.tableHead + text.slice(this.start), fence: this.fence }];
  }

  /** Returns false if the rest of the text is too short to end a piece. */
  private finishPiece(): boolean {
    let { fence, tableHead, start: at } = this;
    let previous = "";
    for (let lines = 0; ; lines++) {
      const line = lineAt(this.text, at);
      if (line === null) return false;
      const size = at - this.start;
      const isBorder = this.isMarkdown && fence === null && previous.trim() === "" && !CONTINUES_A_BLOCK.test(line);
      const isFull = size >= LARGEST_SIZE - 1 || lines >= MOST_LINES;
      if ((isBorder && size >= USUAL_SIZE) || (isFull && !closes(fence, line))) {
        this.finished.push({ text: this.tableHead + this.text.slice(this.start, at), fence: this.fence });
        [this.start, this.fence, this.tableHead] = [at, fence, line.includes("|") ? tableHead : ""];
        return true;
      }
      if (closes(fence, line)) fence = null;
      else if (this.isMarkdown && fence === null) {
        fence = FENCE.exec(line)?.[0] ?? null;
        if (!line.includes("|")) tableHead = "";
        else if (tableHead === "" && line.length < 1000 && TABLE_RULE.test(line)) tableHead = previous + line;
      }
      previous = line;
      at += line.length;
    }
  }
}

/** Returns the line that starts at `at`, or as much as fits a piece. Returns null if it may still grow. */
function lineAt(text: string, at: number): string | null {
  const most = text.slice(at, at + LARGEST_SIZE);
  const end = most.indexOf("\n");
  if (end >= 0) return most.slice(0, end + 1);
  if (most.length < LARGEST_SIZE) return null;
  return /[\ud800-\udbff]/.test(most.slice(-1)) ? most.slice(0, -1) : most;
}

function closes(fence: string | null, line: string): boolean {
  const [opening, closing] = [fence, line].map((text) => (text === null ? null : FENCE.exec(text)));
  if (!opening || !closing) return false;
  const isAsDeep = closing[1]!.length <= opening[1]!.length + 3;
  return isAsDeep && closing[2]!.startsWith(opening[2]!) && closing[3]!.trim() === "";
}
