// Decides which rows are drawn, and keeps the text still while rows come, go and change their size.
//
// Only the rows around the reader are in the page, in ordinary flow, so no cost depends on the timeline's length
// and no height has to be guessed. The reader either follows the newest row, or is held to the rows in sight:
// whenever those move within the list, the scroll position moves by as much, before the next paint.
import { batch, signal } from "@preact/signals";

import type { Entry, TimelineCopy } from "../state/timelines";

/** How many rows are drawn beyond each end of the screen, and how far the reader may go before they are renewed. */
const SPARE_ROWS = 30;
const SLACK_ROWS = 10;
const SHORTEST_ROW_PX = 28;
const AT_BOTTOM_PX = 4;

/** Says what is missing next to the drawn rows: a gap, by its first number, or the rows before the first. */
export type Missing = { gap: number } | "older" | null;

interface Drawn {
  entries: Entry[];
  above: Missing;
  below: Missing;
  /** True if the last row of the timeline is among them. */
  hasLast: boolean;
}

interface Events {
  /** The reader has come back to the newest row. */
  onReturn(): void;
  /** The reader is close to rows that are not loaded. */
  onNear(side: "above" | "below", missing: Missing): void;
}

export class Viewport {
  readonly isFollowing = signal(true);
  scroller!: HTMLElement;
  list!: HTMLElement;

  private readonly centre = signal<Entry | null>(null);
  private readonly rowsOnScreen = signal(Math.ceil(innerHeight / SHORTEST_ROW_PX));
  private centreIndex = 0;
  private drawn: Drawn = { entries: [], above: null, below: null, hasLast: true };
  private inSight: { element: Element; top: number }[] = [];
  private scrollTop = 0;
  private target: { entry: Entry; place: (element: HTMLElement) => void } | null = null;
  private focused: Element | null = null;

  constructor(
    private readonly timeline: TimelineCopy,
    private readonly events: Events,
  ) {}

  /** Returns the rows to draw. They never reach across a gap, so rows that look like neighbours are neighbours. */
  choose(): Drawn {
    const { entries, state } = this.timeline;
    const { gaps = [], hasOlder = false } = state.value ?? {};
    const centre = this.isFollowing.value ? entries.length - 1 : entries.indexOf(this.centre.value!);
    // If the row in the centre is gone, its successor takes its place.
    const at = (this.centreIndex = centre >= 0 ? centre : Math.min(this.centreIndex, entries.length - 1));
    const reach = SPARE_ROWS + this.rowsOnScreen.value;
    let start = Math.max(0, at - reach);
    let end = Math.min(entries.length, at + reach);
    let above: Missing = start === 0 && hasOlder ? "older" : null;
    let below: Missing = null;
    for (const { first, last } of gaps) {
      const next = entries.findIndex(({ row }) => (row.peek().seq ?? -1) > last);
      if (next >= start && next <= at) [start, above] = [next, { gap: first }];
      else if (next > at && next <= end && below === null) [end, below] = [next, { gap: first }];
    }
    return (this.drawn = { entries: entries.slice(start, end), above, below, hasLast: end === entries.length });
  }

  /** Starts to watch the elements. Returns a function that stops that. */
  watch(): () => void {
    const observer = new ResizeObserver(() => {
      this.settle();
      this.rowsOnScreen.value = Math.ceil(innerHeight / SHORTEST_ROW_PX);
    });
    observer.observe(this.scroller);
    observer.observe(this.list);
    this.scroller.onscroll = () => this.settle();
    this.scroller.addEventListener("focusin", () => (this.focused = document.activeElement));
    return () => observer.disconnect();
  }

  /** Goes to the newest row, and stays with it. */
  follow(): void {
    this.target = null;
    this.scrollTop = 0; // No earlier scrolling may count as leaving again.
    this.isFollowing.value = true;
    this.events.onReturn();
    this.settle();
  }

  /** Keeps the rows in sight where they are, so that one can open without its heading leaving the screen. */
  hold(): void {
    this.settle();
    this.leave();
    this.noteRowsInSight();
    requestAnimationFrame(() => this.isAtEnd() && this.follow());
  }

  /** Draws a row, and brings it to the top. `place` may then scroll to a part of it. */
  reveal(entry: Entry, place: (element: HTMLElement) => void = (element) => this.bringToTop(element)): void {
    this.target = { entry, place };
    batch(() => {
      this.centre.value = entry;
      this.isFollowing.value = false;
    });
    requestAnimationFrame(() => this.settle());
  }

  bringToTop(element: HTMLElement): void {
    this.scroller.scrollTop = this.topOf(element) - 12;
  }

  elementOf(entry: Entry): HTMLElement | null {
    return this.list.querySelector(`[data-key="${entry.key}"]`);
  }

  /** Puts the scroll position right after anything has changed or moved. */
  settle(): void {
    const { scroller } = this;
    if (!scroller?.isConnected || scroller.clientHeight === 0) return;
    // A list that got shorter pulls the position up with it, and that is not the reader's doing.
    const moved = this.distanceToBottom() < 1 && scroller.scrollTop < this.scrollTop ? 0 : scroller.scrollTop - this.scrollTop;
    if (moved < 0 && this.distanceToBottom() > 1) this.leave();

    const target = this.target && this.elementOf(this.target.entry);
    if (target) {
      this.target!.place(target);
      this.target = null;
    } else if (this.isFollowing.peek()) scroller.scrollTop = scroller.scrollHeight;
    else this.keepStill(this.scrollTop + moved);
    this.scrollTop = scroller.scrollTop;

    if (!this.isFollowing.peek() && this.target === null) {
      this.noteRowsInSight();
      if ((moved > 0 || target) && this.isAtEnd()) this.follow();
    }
    if (this.focused?.isConnected === false && document.activeElement === document.body) {
      scroller.focus({ preventScroll: true }); // The focused row has left the page, and the keys must go on working.
    }
    if (this.focused !== document.activeElement) this.focused = null;
    this.askForMore();
  }

  private leave(): void {
    if (!this.isFollowing.peek()) return;
    batch(() => {
      this.centre.value = this.drawn.entries.at(-1) ?? null;
      this.isFollowing.value = false;
    });
  }

  private keepStill(scrollTop: number): void {
    const anchor = this.inSight.find(({ element }) => element.isConnected);
    const shift = anchor ? this.topOf(anchor.element) - anchor.top : 0;
    // Setting the position ends a smooth scroll, so it is left alone when it is right.
    if (Math.abs(scrollTop + shift - this.scroller.scrollTop) >= 0.5) this.scroller.scrollTop = scrollTop + shift;
  }

  /** Remembers where the rows in sight are, and draws more when the reader has gone far from the centre. */
  private noteRowsInSight(): void {
    const { top, bottom } = this.scroller.getBoundingClientRect();
    const elements = [...this.list.querySelectorAll<HTMLElement>(":scope > [data-key]")];
    const visible = elements.filter((element) => {
      const box = element.getBoundingClientRect();
      return box.bottom > top && box.top < bottom;
    });
    this.inSight = visible.map((element) => ({ element, top: this.topOf(element) }));
    const { entries } = this.drawn;
    const first = entries.findIndex(({ key }) => String(key) === visible[0]?.dataset.key);
    const centre = entries.indexOf(this.centre.peek()!);
    if (first >= 0 && (centre < 0 || Math.abs(first - centre) > SLACK_ROWS)) this.centre.value = entries[first]!;
  }

  private askForMore(): void {
    const { above, below } = this.drawn;
    const { scrollTop, clientHeight } = this.scroller;
    if (this.target !== null) return;
    if (below && this.distanceToBottom() < clientHeight) this.events.onNear("below", below);
    else if (above && scrollTop < clientHeight) this.events.onNear("above", above);
  }

  private isAtEnd(): boolean {
    return this.drawn.hasLast && this.distanceToBottom() <= AT_BOTTOM_PX;
  }

  private distanceToBottom(): number {
    return this.scroller.scrollHeight - this.scroller.clientHeight - this.scroller.scrollTop;
  }

  private topOf(element: Element): number {
    return element.getBoundingClientRect().top - this.list.getBoundingClientRect().top;
  }
}
