// The rows and state of each timeline, as `App` reports them. Until it does, the rows come from the stored cache.
import { batch, type Signal, signal } from "@preact/signals";

import type { Edit, Row, TimelineRef, TimelineState } from "../contract";
import { call, onUpdates } from "../engine";
import type { AssistantMessageItem } from "../generated/wire";
import { cachedRows } from "./cached";

/** A place in the list. A streamed chunk changes only its `row`, so nothing else is drawn again. */
export interface Entry {
  readonly key: number;
  readonly row: Signal<Row>;
  /** Whether the reader has opened or closed it. */
  readonly isOpen: Signal<boolean | null>;
}

let lastKey = 0;

export class TimelineCopy {
  /** It is null until `App` has reported one. */
  readonly state = signal<TimelineState | null>(null);
  /** Changes with every edit. */
  readonly revision = signal(0);
  /** Changes when the user has sent a prompt. */
  readonly promptsSent = signal(0);

  private readonly list = signal<{ entries: Entry[] }>({ entries: [] });
  /** The rows that edits refer to. It is null until the `clear` with which `App` begins. */
  private live: Entry[] | null = null;
  private painted: Entry[] = [];
  /** Entries that this batch of updates removed, by what they showed. */
  private readonly spare = new Map<string, Entry[]>();
  private hasMoved = false;

  constructor(readonly ref: TimelineRef) {}

  /** The rows to draw. A component that reads them is drawn again when one is added or removed. */
  get entries(): readonly Entry[] {
    return this.list.value.entries;
  }

  /** Shows cached rows, unless something better has come. */
  paint(rows: Row[]): void {
    if (this.live?.length || this.isSynced()) return;
    this.painted = rows.map((row) => this.entryFor(row));
    this.list.value = { entries: this.painted };
  }

  apply(edit: Edit): void {
    if (edit.edit === "clear") {
      this.live?.forEach((entry) => this.release(entry));
      this.live = [];
    }
    if (this.live === null) return; // It was sent before the timeline left the screen.
    this.hasMoved ||= edit.edit !== "append" && edit.edit !== "update";
    switch (edit.edit) {
      case "insert":
        this.painted.splice(0).forEach((entry) => this.release(entry));
        this.live.splice(edit.position, 0, this.entryFor(edit.row));
        if (edit.row.isPending) this.promptsSent.value++;
        break;
      case "remove":
        this.release(this.live.splice(edit.position, 1)[0]!);
        break;
      case "update":
        this.live[edit.position]!.row.value = edit.row;
        break;
      case "append": {
        const { row } = this.live[edit.position]!;
        const item = row.peek().item as AssistantMessageItem;
        row.value = { ...row.peek(), item: { ...item, text: item.text + edit.text }, timestamp: edit.timestamp };
      }
    }
  }

  /** Ends a batch of updates. */
  publish(): void {
    if (this.painted.length > 0 && this.isSynced()) [this.painted, this.hasMoved] = [[], true];
    if (this.hasMoved) this.list.value = { entries: this.painted.length > 0 ? this.painted : (this.live ?? []) };
    this.hasMoved = false;
    this.spare.clear();
    this.revision.value++;
  }

  forget(): void {
    [this.live, this.painted, this.hasMoved] = [null, [], true];
    this.state.value = null;
    this.publish();
  }

  private isSynced(): boolean {
    const status = this.state.peek()?.status;
    return status === "current" || status === "catching-up";
  }

  private release(entry: Entry): void {
    const alike = this.spare.get(likeness(entry.row.peek()));
    if (alike) alike.push(entry);
    else this.spare.set(likeness(entry.row.peek()), [entry]);
  }

  /** Reuses the entry of a similar row that was just removed, such as a cached one, so the reader keeps their place. */
  private entryFor(row: Row): Entry {
    const alike = this.spare.size > 0 ? (this.spare.get(likeness(row)) ?? []) : [];
    const same = alike.findIndex((entry) => entry.row.peek().timestamp === row.timestamp);
    const [entry] = alike.splice(Math.max(same, 0), 1);
    if (!entry) return { key: ++lastKey, row: signal(row), isOpen: signal(null) };
    entry.row.value = row;
    return entry;
  }
}

function likeness({ item }: Row): string {
  const { type, callId, text } = (item ?? {}) as { type?: unknown; callId?: unknown; text?: unknown };
  return JSON.stringify([type, callId, typeof text === "string" && text.slice(0, 100)]);
}

const copies = new Map<string, TimelineCopy>();
const shown = new Set<TimelineCopy>();

export function keyOf({ host, agent, subagent }: TimelineRef): string {
  return JSON.stringify([host, agent, subagent]);
}

/** Returns the signals of a timeline. They are empty while it is not on screen. */
export function timelineOf(ref: TimelineRef): TimelineCopy {
  const { host, agent, subagent } = ref;
  if (!copies.has(keyOf(ref))) copies.set(keyOf(ref), new TimelineCopy({ host, agent, subagent }));
  return copies.get(keyOf(ref))!;
}

/** Tells `App` that a timeline is on screen. Returns the function to call when it no longer is. */
export function show(timeline: TimelineCopy): () => void {
  const tell = () => call("show", { timelines: [...shown].map(({ ref }) => ref) }).catch(console.error);
  shown.add(timeline);
  void tell();
  void cachedRows(timeline.ref).then((rows) => {
    if (shown.has(timeline) && timeline.state.peek() === null) timeline.paint(rows);
  });
  return () => {
    shown.delete(timeline);
    batch(() => timeline.forget());
    void tell();
  };
}

onUpdates((updates) => {
  const touched = new Set<TimelineCopy>();
  for (const update of updates) {
    if (update.type !== "rows" && update.type !== "timeline") continue;
    const timeline = timelineOf(update.timeline);
    if (!shown.has(timeline)) continue;
    if (update.type === "timeline") timeline.state.value = update.state;
    else for (const edit of update.edits) timeline.apply(edit);
    touched.add(timeline);
  }
  for (const timeline of touched) timeline.publish();
});
