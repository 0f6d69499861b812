// The line below the rows: whether they are current, how long the turn has run, and the ways to move about.
import { useSignal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";

import { counted, duration } from "../content/words";
import { agentOf, can, hostOf, hrefOf } from "../state";
import type { TimelineCopy } from "../state/timelines";
import { Button, Dialog, Icon, IconButton } from "../ui";
import { Find } from "./Find";
import { Outline } from "./Outline";
import type { Reader } from "./Timeline";

const LONGEST_ANNOUNCEMENT = 500;

export function Strip({ reader }: { reader: Reader }) {
  const { timeline, viewport } = reader;
  const open = useSignal<"find" | "outline" | "subagents" | null>(null);
  const close = () => (open.value = null);
  const subagents = timeline.state.value?.subagents ?? [];

  useEffect(() => {
    // The browser's own search sees only the rows that are drawn. Pressing the keys again still reaches it.
    function onKeyDown(event: KeyboardEvent) {
      const isFind = event.key.toLowerCase() === "f" && (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey;
      const field = document.querySelector<HTMLInputElement>(".find input");
      if (!isFind || event.target === field || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      open.value = "find";
      field?.select();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [open]);

  function closeFind() {
    const { entry } = reader.found.peek() ?? {};
    // The row stays open, and the keyboard goes on from it.
    if (entry) entry.isOpen.value ??= true;
    ((entry && viewport.elementOf(entry)) ?? viewport.scroller).focus({ preventScroll: true });
    close();
  }

  return (
    <div class="timeline-strip column">
      <Announcer timeline={timeline} />
      {open.value === "find" ? (
        <Find reader={reader} onClose={closeFind} />
      ) : (
        <>
          <Status timeline={timeline} />
          {subagents.length > 0 && (
            <Button variant="ghost" small icon="agent" onClick={() => (open.value = "subagents")}>
              {counted(subagents.length, "subagent")}
            </Button>
          )}
          {!timeline.ref.subagent && can(timeline.ref.host, "outline") && (
            <IconButton icon="list" label="Outline" onClick={() => (open.value = "outline")} />
          )}
          <IconButton icon="search" label="Find in conversation" onClick={() => (open.value = "find")} />
        </>
      )}
      {open.value === "outline" && <Outline reader={reader} onClose={close} />}
      {open.value === "subagents" && <Subagents timeline={timeline} onClose={close} />}
    </div>
  );
}

function Status({ timeline }: { timeline: TimelineCopy }) {
  const { status = "cached", reason, turn } = timeline.state.value ?? {};
  const hasRows = timeline.entries.length > 0;
  if (status === "current" && turn) {
    const { host, agent } = timeline.ref;
    const isWaiting = !turn.isStopping && !!agentOf(host, agent)?.requests.length;
    return (
      <p class="timeline-status working">
        <Icon name={isWaiting ? "clock" : "spinner"} size={14} />
        <span role="status" class="truncate">
          {turn.isStopping ? "Stopping" : isWaiting ? "Waiting for your answer" : "Working"}
        </span>
        {turn.startedAt && <RunningTime since={Date.parse(turn.startedAt)} />}
      </p>
    );
  }
  const isSaved = status === "cached" || status === "loading";
  const isOnline = hostOf(timeline.ref.host)?.status === "connected";
  const why = reason ?? (isSaved ? "This is a saved copy." : isOnline ? "Catching up…" : "The host is not connected.");
  const isStale = status !== "current" && hasRows;
  return (
    <p class={isStale ? "timeline-status stale" : "timeline-status"} title={isStale ? why : undefined}>
      {isStale && <Icon name="clock" size={14} />}
      <span role="status" class="truncate">
        {isStale && `Not current. ${why}`}
      </span>
    </p>
  );
}

/** Counts from the start that the daemon gave the turn, so that it is the same in every window and after a reload. */
function RunningTime({ since }: { since: number }) {
  const [, setTicks] = useState(0);
  const elapsed = Math.max(0, Date.now() - since);
  useEffect(() => {
    const timer = setTimeout(() => setTicks((ticks) => ticks + 1), 1000 - (elapsed % 1000 || 0));
    return () => clearTimeout(timer);
  });
  if (Number.isNaN(elapsed)) return null;
  return (
    <span role="timer" aria-label="Running time">
      {duration(elapsed - (elapsed % 1000))}
    </span>
  );
}

/** Tells a screen reader the start of the answer when a turn ends. */
function Announcer({ timeline }: { timeline: TimelineCopy }) {
  const { status, turn } = timeline.state.value ?? {};
  const wasRunning = useRef(false);
  const [text, setText] = useState("");
  useEffect(() => {
    if (status !== "current") return;
    const item = timeline.entries.at(-1)?.row.peek().item;
    const answer = item?.type === "assistant_message" ? String(item.text).slice(0, LONGEST_ANNOUNCEMENT) : "";
    if (wasRunning.current !== !!turn) setText(turn ? "" : `The turn has ended. ${answer}`);
    wasRunning.current = !!turn;
  }, [timeline, status, turn]);
  // As a label, the answer is not in the page's text a second time.
  return (
    <div class="visually-hidden" aria-live="polite">
      {text && <span role="img" aria-label={text} />}
    </div>
  );
}

function Subagents({ timeline, onClose }: { timeline: TimelineCopy; onClose: () => void }) {
  return (
    <Dialog title="Subagents" onClose={onClose}>
      <ul class="choices">
        {timeline.state.value?.subagents.map(({ id, title, status }) => (
          <li key={id}>
            <a href={hrefOf({ page: "agent", ...timeline.ref, subagent: id })}>
              <span class="choice-text">{title}</span>
              <span class={`badge ${status === "running" ? "accent" : status === "failed" ? "danger" : ""}`}>{status}</span>
            </a>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}
