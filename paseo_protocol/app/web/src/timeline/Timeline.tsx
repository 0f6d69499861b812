// An agent's conversation, and the strip below it.
import { type Signal, useComputed, useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";

import type { TimelineRef } from "../contract";
import { call } from "../engine";
import { type Entry, keyOf, show, type TimelineCopy, timelineOf } from "../state/timelines";
import { Button, Empty, Icon, showError } from "../ui";
import { Pager } from "./paging";
import { RowView } from "./Row";
import { Strip } from "./Strip";
import "./timeline.css";
import { type Missing, Viewport } from "./viewport";

/** The parts that the list and its controls share. */
export interface Reader {
  timeline: TimelineCopy;
  viewport: Viewport;
  pager: Pager;
  /** The row that Find is at, and what it looks for. */
  found: Signal<{ entry: Entry; pattern: RegExp } | null>;
}

export function Timeline({ timeline }: { timeline: TimelineRef }) {
  return <OneTimeline key={keyOf(timeline)} timeline={timelineOf(timeline)} />;
}

function OneTimeline({ timeline }: { timeline: TimelineCopy }) {
  const found: Reader["found"] = useSignal(null);
  const reader = useMemo((): Reader => {
    const pager = new Pager(timeline);
    const viewport = new Viewport(timeline, {
      onReturn() {
        if (timeline.state.peek()?.isDetached) call("returnToLatest", timeline.ref).catch(showError);
      },
      onNear(side, missing) {
        if (pager.isReady) pager.load(side, missing);
      },
    });
    return { timeline, viewport, pager, found };
  }, [timeline, found]);
  useLayoutEffect(() => show(timeline), [timeline]);
  useLayoutEffect(() => reader.viewport.watch(), [reader]);
  useLayoutEffect(() => timeline.promptsSent.subscribe(() => reader.viewport.follow()), [timeline, reader]);
  const isCurrent = useComputed(() => timeline.state.value?.status === "current").value;
  useLayoutEffect(() => void (reader.pager.failure.value = null), [reader, isCurrent]);
  return (
    <div class="timeline">
      <div class="timeline-window">
        <List reader={reader} />
        <ToLatest reader={reader} />
      </div>
      <Strip reader={reader} />
    </div>
  );
}

function List({ reader }: { reader: Reader }) {
  const { timeline, viewport, pager } = reader;
  const { entries, above, below } = viewport.choose();
  const status = timeline.state.value?.status ?? (entries.length > 0 ? "cached" : "loading");
  const isBusy = pager.isBusy.value;
  useLayoutEffect(() => viewport.settle());

  function onKeyDown(event: KeyboardEvent) {
    const first = timeline.entries[0];
    if (event.key === "End") viewport.follow();
    else if (event.key === "Home" && first) viewport.reveal(first);
    else return;
    event.preventDefault();
  }

  function onClickCapture({ target }: Event) {
    if (target instanceof Element && target.closest("[aria-expanded], .fold")) viewport.hold();
  }

  return (
    // A live log would read out every chunk, and every row that scrolling draws. The strip announces what matters.
    <div
      ref={(element) => void (viewport.scroller = element ?? viewport.scroller)}
      class="timeline-scroller"
      role="log"
      aria-label="Conversation"
      aria-live="off"
      data-status={status}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onClickCapture={onClickCapture}
    >
      <div ref={(element) => void (viewport.list = element ?? viewport.list)} class="timeline-rows column">
        {above && <Edge key="above" reader={reader} side="above" missing={above} isBusy={isBusy} />}
        {entries.map((entry) => (
          <RowView key={entry.key} entry={entry} reader={reader} />
        ))}
        {below && <Edge key="below" reader={reader} side="below" missing={below} isBusy={isBusy} />}
        {entries.length === 0 && !above && <Nothing key="nothing" timeline={timeline} />}
      </div>
    </div>
  );
}

interface EdgeProps {
  reader: Reader;
  side: "above" | "below";
  missing: Missing;
  isBusy: boolean;
}

/** Stands where rows are not loaded. Scrolling near it loads them, and so does its button. */
function Edge({ reader: { pager }, side, missing, isBusy }: EdgeProps) {
  const failure = pager.failure.value;
  return (
    <div class="timeline-edge">
      {failure && <span role="alert">{failure}</span>}
      <Button variant="ghost" small busy={isBusy} onClick={() => pager.load(side, missing)}>
        {failure ? "Try again" : side === "above" ? "Load earlier messages" : "Load later messages"}
      </Button>
    </div>
  );
}

function Nothing({ timeline }: { timeline: TimelineCopy }) {
  const { status, reason } = timeline.state.value ?? {};
  if (status === "failed") {
    return (
      <Empty icon="error" title="The conversation could not be loaded">
        {reason}
      </Empty>
    );
  }
  if (status === "current") {
    return (
      <Empty icon="agent" title="No messages yet">
        {timeline.ref.subagent ? "This subagent has not said anything." : "Write a prompt below to begin."}
      </Empty>
    );
  }
  return (
    <div class="timeline-loading">
      <Icon name="spinner" label="Loading the conversation" size={20} />
    </div>
  );
}

function ToLatest({ reader: { timeline, viewport } }: { reader: Reader }) {
  if (viewport.isFollowing.value && !timeline.state.value?.isDetached) return null;
  const onClick = () => {
    viewport.scroller.focus({ preventScroll: true });
    viewport.follow();
  };
  return (
    <Button class="to-latest" icon="arrow-down" small onClick={onClick}>
      Back to latest
    </Button>
  );
}
