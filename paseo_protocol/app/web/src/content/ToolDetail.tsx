// Draws all that a tool call says about its input and output.
import { useMemo } from "preact/hooks";

import type * as wire from "../generated/wire";
import { Code, Output, Value } from "./Code";
import { Diff } from "./Diff";
import { linesOfEdit } from "./diffs";
import { Guarded } from "./Guarded";
import { languageOfPath } from "./highlight";
import { Link } from "./Link";
import { Markdown } from "./Markdown";
import { counted, duration } from "./words";

/** A detail of a kind or shape that this app does not know is drawn as JSON. */
export function ToolDetail({ detail }: { detail: wire.ToolCallDetail }) {
  return (
    <div class="tool-detail">
      <Guarded value={detail} fallback={() => <Value value={detail} />}>
        <Detail detail={detail} />
      </Guarded>
    </div>
  );
}

function Detail({ detail }: { detail: wire.ToolCallDetail }) {
  switch (detail.type) {
    case "shell":
      return (
        <>
          <Command text={detail.command} />
          {detail.output && <Output text={detail.output} />}
          <Facts facts={[detail.cwd && `In ${detail.cwd}`, detail.exitCode != null && `Exit code ${detail.exitCode}`]} />
        </>
      );
    case "read":
      return (
        <>
          <File path={detail.filePath} content={detail.content} />
          <Facts
            facts={[
              detail.offset != null && `From line ${detail.offset}`,
              detail.limit != null && `At most ${counted(detail.limit, "line")}`,
            ]}
          />
        </>
      );
    case "write":
      return <File path={detail.filePath} content={detail.content} />;
    case "edit":
      return <Edit detail={detail} />;
    case "search":
      return <Search detail={detail} />;
    case "fetch":
      return <Fetch detail={detail} />;
    case "worktree_setup":
      return <WorktreeSetup detail={detail} />;
    case "sub_agent":
      return <Subagent detail={detail} />;
    case "plain_text":
      return detail.text ? <Output text={detail.text} /> : <Facts facts={[detail.label ?? "No details"]} />;
    case "plan":
      return <Markdown text={detail.text} />;
    case "unknown":
      return (
        <>
          {detail.input != null && <Value value={detail.input} caption="Input" />}
          {detail.output != null && <Value value={detail.output} caption="Output" />}
          <Facts facts={[detail.input == null && detail.output == null && "No details"]} />
        </>
      );
    default:
      return <Value value={detail} />;
  }
}

function Command({ text }: { text: string }) {
  return (
    <div class="command">
      <Code text={text} language="bash" wrap />
    </div>
  );
}

function Facts({ facts }: { facts: (string | false | undefined)[] }) {
  const text = facts.filter(Boolean).join(" · ");
  return text ? <p class="facts">{text}</p> : null;
}

function File({ path, content }: { path: string; content: string | undefined }) {
  return content ? <Code text={content} language={languageOfPath(path)} caption={path} /> : <Facts facts={[path]} />;
}

function Edit({ detail }: { detail: wire.EditDetail }) {
  const lines = useMemo(() => linesOfEdit(detail), [detail]);
  if (lines.length === 0) return <Facts facts={[detail.filePath]} />;
  return <Diff lines={lines} language={languageOfPath(detail.filePath)} caption={detail.filePath} />;
}

function Search({ detail }: { detail: wire.SearchDetail }) {
  const milliseconds = detail.durationMs ?? (detail.durationSeconds ?? 0) * 1000;
  return (
    <>
      <Code text={detail.query} wrap />
      {detail.content && <Output text={detail.content} />}
      {!!detail.filePaths?.length && <Code text={detail.filePaths.join("\n")} caption="Files" />}
      {!!detail.webResults?.length && (
        <ul>
          {detail.webResults.map(({ title, url }) => (
            <li>
              <Link href={url}>{title || url}</Link>
            </li>
          ))}
        </ul>
      )}
      {!!detail.annotations?.length && <Markdown text={detail.annotations.join("\n\n")} />}
      <Facts
        facts={[
          detail.numMatches != null && counted(detail.numMatches, "match", "matches"),
          detail.numFiles != null && counted(detail.numFiles, "file"),
          milliseconds > 0 && duration(milliseconds),
          detail.truncated && "The results were cut short",
        ]}
      />
    </>
  );
}

function Fetch({ detail }: { detail: wire.FetchDetail }) {
  return (
    <>
      <p>
        <Link href={detail.url}>{detail.url}</Link>
      </p>
      {detail.prompt && <p>{detail.prompt}</p>}
      {detail.result && <Output text={detail.result} />}
      <Facts
        facts={[
          detail.code != null && `Status ${detail.code} ${detail.codeText ?? ""}`.trim(),
          detail.bytes != null && counted(detail.bytes, "byte"),
          detail.durationMs != null && duration(detail.durationMs),
        ]}
      />
    </>
  );
}

function WorktreeSetup({ detail }: { detail: wire.WorktreeSetupDetail }) {
  const hasOwnLogs = detail.commands.some((command) => command.log);
  return (
    <>
      {detail.commands.map(({ command, log, status, exitCode, durationMs }) => (
        <>
          <Command text={command} />
          {log && <Output text={log} />}
          <Facts
            facts={[
              status === "running" && "Running",
              status === "failed" && "Failed",
              exitCode != null && `Exit code ${exitCode}`,
              durationMs != null && duration(durationMs),
            ]}
          />
        </>
      ))}
      {!hasOwnLogs && detail.log && <Output text={detail.log} />}
      <Facts facts={[`${detail.branchName} in ${detail.worktreePath}`, detail.truncated && "The log was cut short"]} />
    </>
  );
}

function Subagent({ detail }: { detail: wire.SubAgentDetail }) {
  const steps = (detail.actions ?? []).map(({ toolName, summary = "" }) => `${toolName} ${summary}`.trim());
  return (
    <>
      {detail.description && <p>{detail.description}</p>}
      {detail.log ? <Output text={detail.log} /> : steps.length > 0 && <Output text={steps.join("\n")} />}
      <Facts facts={[detail.subAgentType, steps.length > 0 && counted(steps.length, "step")]} />
    </>
  );
}
