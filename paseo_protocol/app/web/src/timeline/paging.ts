import { signal } from "@preact/signals";

import { call } from "../engine";
import type { TimelineCopy } from "../state/timelines";
import { messageOf } from "../ui";
import type { Missing } from "./viewport";

/** Asks for the pages of one timeline, one at a time. */
export class Pager {
  readonly isBusy = signal(false);
  /** Why the last page failed. Scrolling asks for no more until the reader tries again or the host is back. */
  readonly failure = signal<string | null>(null);
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  constructor(private readonly timeline: TimelineCopy) {}

  /** True if a page can be asked for now, without the reader asking for it. */
  get isReady(): boolean {
    return !this.isBusy.value && this.failure.value === null && this.timeline.state.value?.status === "current";
  }

  /** What Find must load next to have the whole conversation. It goes backwards from the newest rows. */
  get newestMissing(): Missing {
    const { gaps = [], hasOlder = false } = this.timeline.state.value ?? {};
    return gaps.length > 0 ? { gap: gaps.at(-1)!.first } : hasOlder ? "older" : null;
  }

  /** Loads a page of what is missing on one side of the drawn rows. */
  load(side: "above" | "below", missing: Missing): void {
    if (missing === null) return;
    const { ref } = this.timeline;
    this.failure.value = null;
    this.inTurn(() =>
      missing === "older"
        ? call("loadOlder", ref)
        : call("loadGap", { ...ref, first: missing.gap, side: side === "above" ? "bottom" : "top" }),
    ).catch((error) => (this.failure.value = messageOf(error)));
  }

  /** Loads the rows around one row. */
  jump(seq: number): Promise<unknown> {
    return this.inTurn(() => call("jump", { ...this.timeline.ref, seq }));
  }

  private inTurn(request: () => Promise<unknown>): Promise<unknown> {
    const done = this.last.then(request);
    this.isBusy.value = ++this.waiting > 0;
    // The pause lets the caller hear of a failure, and the rows be drawn, before anyone asks for more.
    this.last = done.catch(() => null).then(() => setTimeout(() => (this.isBusy.value = --this.waiting > 0)));
    return done;
  }
}
