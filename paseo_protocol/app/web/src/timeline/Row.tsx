// Draws one row of any kind.
import { useComputed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";

import { Value } from "../content/Code";
import { CopyButton } from "../content/CopyButton";
import { Folded, Sought } from "../content/Folded";
import { Guarded } from "../content/Guarded";
import { Markdown } from "../content/Markdown";
import { Pictures } from "../content/Pictures";
import { Cutter, type Piece } from "../content/pieces";
import { counted } from "../content/words";
import type { Row } from "../contract";
import type * as wire from "../generated/wire";
import type { Entry } from "../state/timelines";
import { Icon } from "../ui";
import { isUnderWay } from "./activity";
import { Disclosure } from "./Disclosure";
import { firstLine, isDrawable, misfitOf, typeOf, unwrapped } from "./items";
import { Time } from "./Time";
import type { Reader } from "./Timeline";
import { ToolCall } from "./ToolCall";

export interface RowProps {
  entry: Entry;
  reader: Reader;
}

const LABELS: Partial<Record<string, string>> = { user_message: "You", assistant_message: "Agent" };

export function RowView({ entry, reader }: RowProps) {
  const row = entry.row.value;
  const sought = useComputed(() => (reader.found.value?.entry === entry ? reader.found.value.pattern : null)).value;
  const kind = typeOf(row.item);
  const fallback = () => <Unreadable item={row.item} entry={entry} />;
  return (
    <article
      class="timeline-row"
      data-key={entry.key}
      data-row={row.id}
      data-kind={kind}
      aria-label={Object.hasOwn(LABELS, kind) ? LABELS[kind] : undefined}
      aria-current={sought ? true : undefined}
      tabIndex={-1}
    >
      <Sought.Provider value={sought}>
        <Guarded value={row} fallback={fallback}>
          {isDrawable(row.item) ? <Item row={row} entry={entry} reader={reader} /> : fallback()}
        </Guarded>
      </Sought.Provider>
    </article>
  );
}

function Item({ row, entry, reader }: RowProps & { row: Row }): ComponentChildren {
  const { item } = row;
  switch (item.type) {
    case "user_message":
      return <Prompt row={row} text={item.text} />;
    case "assistant_message":
      return (
        <>
          <Markdown text={item.text} />
          <CopyButton text={item.text} label="Copy message" />
        </>
      );
    case "reasoning":
      return (
        <Disclosure entry={entry} icon="thought" title="Thinking" subject={firstLine(item.text).replaceAll("**", "")} isPreview>
          <Markdown text={item.text} />
        </Disclosure>
      );
    case "tool_call":
      return <ToolCall entry={entry} reader={reader} call={item} />;
    case "todo":
      return <Tasks tasks={item.items} />;
    case "error":
      return <Message level="error" text={item.message} />;
    case "notification":
      return <Message level={item.level} text={item.message} />;
    case "compaction":
      return <Compaction item={item} isLive={isUnderWay(reader.timeline, row)} />;
    case "plugin":
      return (
        <Disclosure entry={entry} icon="tool" title={item.pluginId} subject={item.kind}>
          <Value value={item.data} />
        </Disclosure>
      );
  }
}

function Prompt({ row, text }: { row: Row; text: string }) {
  return (
    <div class={row.isPending ? "prompt pending" : "prompt"}>
      {row.pictures && <Pictures pictures={row.pictures} />}
      {text && <Verbatim text={text} />}
      <footer data-unsearched>{row.isPending ? "Sending…" : <Time timestamp={row.timestamp} />}</footer>
    </div>
  );
}

const textOf = (piece: Piece) => piece.text;

function Verbatim({ text }: { text: string }) {
  const pieces = useMemo(() => new Cutter(false).cut(text), [text]);
  return (
    <div class="verbatim" dir="auto">
      <Folded pieces={pieces} step={1} draw={textOf} />
    </div>
  );
}

export function Message({ level, text }: { level: wire.NotificationItem["level"]; text: string }) {
  const [tone, icon, label] =
    level === "error"
      ? (["danger", "error", "Error"] as const)
      : level === "warning"
        ? (["warning", "alert", "Warning"] as const)
        : (["plain", "info", "Note"] as const);
  return (
    <div class={`notice ${tone}`}>
      <Icon name={icon} label={label} />
      <Verbatim text={text} />
    </div>
  );
}

function Tasks({ tasks }: { tasks: wire.TodoTask[] }) {
  const isDone = (task: wire.TodoTask) => task.completed || task.status === "completed";
  return (
    <div class="tasks">
      <p data-unsearched>
        <strong>Tasks</strong> {tasks.filter(isDone).length} of {tasks.length} done
      </p>
      <ul>
        {tasks.map((task) => {
          const [style, icon, label] = isDone(task)
            ? (["done", "check-circle", "Done"] as const)
            : task.status === "in_progress"
              ? (["started", "clock", "In progress"] as const)
              : (["waiting", "circle", "To do"] as const);
          return (
            <li class={style}>
              <Icon name={icon} label={label} />
              {task.text}
            </li>
          );
        })}
      </ul>
    </div>
  );
}

function Compaction({ item, isLive }: { item: wire.CompactionItem; isLive: boolean }) {
  const begun = isLive ? "Compacting the context…" : "Began to compact the context";
  const how = item.trigger === "manual" ? " on request" : "";
  const size = item.preTokens ? ` from ${counted(item.preTokens, "token")}` : "";
  return (
    <p class="compaction">
      <Icon name="compact" />
      {item.status === "loading" ? begun : `Context compacted${how}${size}`}
    </p>
  );
}

/** Stands for an item of a newer kind, or one that does not fit its schema, and opens to all that it holds. */
function Unreadable({ item, entry }: { item: unknown; entry: Entry }) {
  const [raw, misfit] = [unwrapped(item), misfitOf(item)];
  return (
    <Disclosure entry={entry} icon="question" title={misfit ? "Unreadable item" : "Unknown item"} subject={typeOf(raw)}>
      <Value value={raw} caption={misfit ?? "This version of Rambla cannot draw it."} />
    </Disclosure>
  );
}
