// Draws a tool call as one line, which opens to its input and output.
import { useComputed } from "@preact/signals";
import { useMemo } from "preact/hooks";

import { linesOfEdit } from "../content/diffs";
import { Markdown } from "../content/Markdown";
import { ToolDetail } from "../content/ToolDetail";
import type * as wire from "../generated/wire";
import { agentOf, hrefOf } from "../state";
import { Icon, type IconName } from "../ui";
import { isUnderWay } from "./activity";
import { Disclosure } from "./Disclosure";
import { errorText, firstLine } from "./items";
import { Message, type RowProps } from "./Row";

interface Summary {
  icon: IconName;
  title: string;
  subject?: string;
  isCode?: boolean;
  isOpenAtFirst?: boolean;
}

const ICONS = new Map<string | undefined, IconName>([
  ["square_terminal", "terminal"],
  ["eye", "file"],
  ["pencil", "edit"],
  ["search", "search"],
  ["bot", "agent"],
  ["brain", "thought"],
]);

const EVENTS = new Map([
  ["finished", "Finished"],
  ["errored", "Error from"],
  ["permission-required", "Needs permission"],
  ["closed", "Closed"],
]);

export function ToolCall({ call, entry, reader }: RowProps & { call: wire.ToolCallItem }) {
  const { ref, state } = reader.timeline;
  const folder = useComputed(() => agentOf(ref.host, ref.agent)?.cwd).value;
  const subagent = state.value?.subagents.find(({ toolCall }) => toolCall === call.callId);
  const hasLiveSubagent = state.value?.status === "current" && subagent?.status === "running";
  const isLive = hasLiveSubagent || isUnderWay(reader.timeline, entry.row.value);
  const { subject, ...summary } = summarize(call, folder);
  const link = subagent && (
    <a class="button ghost small" href={hrefOf({ page: "agent", ...ref, subagent: subagent.id })}>
      Open<span class="visually-hidden"> subagent {subagent.title}</span>
    </a>
  );
  return (
    <Disclosure
      entry={entry}
      {...summary}
      subject={typeof subject === "string" ? firstLine(subject) : undefined}
      notes={<Outcome call={call} isLive={isLive} />}
      link={link}
    >
      {call.agentMessage ? <Markdown text={call.agentMessage.text} /> : <ToolDetail detail={call.detail} />}
      {call.error != null && <Message level="error" text={errorText(call.error)} />}
    </Disclosure>
  );
}

function summarize({ name, detail, agentMessage }: wire.ToolCallItem, folder: string | undefined): Summary {
  if (agentMessage) {
    const { event, sender } = agentMessage;
    const title = EVENTS.get(event) ?? "Message from";
    return { icon: "agent", title, subject: sender.title ?? sender.id, isOpenAtFirst: true };
  }
  const file = (icon: IconName, title: string, path: string): Summary => {
    const isInside = folder && (path.startsWith(`${folder}/`) || path.startsWith(`${folder}\\`));
    return { icon, title, subject: isInside ? path.slice(folder.length + 1) : path, isCode: true };
  };
  switch (detail.type) {
    case "shell":
      return { icon: "terminal", title: "Run", subject: detail.command, isCode: true };
    case "read":
      return file("file", "Read", detail.filePath);
    case "edit":
      return file("edit", "Edit", detail.filePath);
    case "write":
      return file("edit", "Write", detail.filePath);
    case "search":
      return detail.toolName === "web_search"
        ? { icon: "globe", title: "Search the web", subject: detail.query }
        : { icon: "search", title: "Search", subject: detail.query, isCode: true };
    case "fetch":
      return { icon: "globe", title: "Fetch", subject: detail.url };
    case "worktree_setup":
      return { icon: "branch", title: "Set up worktree", subject: detail.branchName, isCode: true };
    case "sub_agent":
      return { icon: "agent", title: "Subagent", subject: detail.description ?? detail.subAgentType };
    case "plan":
      return { icon: "tasks", title: "Plan", isOpenAtFirst: true };
    case "plain_text":
      return { icon: ICONS.get(detail.icon) ?? "tool", title: name, subject: detail.label };
    default:
      return { icon: "tool", title: name };
  }
}

function Outcome({ call: { status, detail }, isLive }: { call: wire.ToolCallItem; isLive: boolean }) {
  const exitCode = detail.type === "shell" ? detail.exitCode : null;
  if (status === "running" && isLive) return <Icon name="spinner" size={14} label="Running" />;
  if (status === "running") return <Icon name="clock" size={14} label="No result yet" />;
  if (status === "canceled") return <span class="badge">Cancelled</span>;
  if (status === "failed") return <span class="badge danger">Failed</span>;
  if (status !== "completed") return <span class="badge">{String(status)}</span>;
  if (exitCode) return <span class="badge danger">Exit {exitCode}</span>;
  return detail.type === "edit" ? <ChangedLines detail={detail} /> : null;
}

function ChangedLines({ detail }: { detail: wire.EditDetail }) {
  const lines = useMemo(() => linesOfEdit(detail), [detail]);
  const [added, removed] = ["add", "remove"].map((type) => lines.filter((line) => line.type === type).length);
  return lines.length === 0 ? null : (
    <span class="changed-lines">
      <span>+{added}</span> <span>−{removed}</span>
    </span>
  );
}
