import { useMemo } from "preact/hooks";

import { languageOfPath } from "../content/highlight";
import type { DiffFile } from "../generated/wire";
import { Icon } from "../ui";
import { Lines, piecesOf } from "./Lines";

/** One changed file: a heading that opens and closes it, and its lines or the reason why it has none. */
export function FileDiff({ file, isOpen, onToggle }: { file: DiffFile; isOpen: boolean; onToggle: () => void }) {
  const { path, oldPath, isNew, isDeleted } = file;
  const isRenamed = oldPath !== undefined && oldPath !== path;
  const nameStart = path.lastIndexOf("/") + 1;
  const content = useMemo(() => isOpen && <Content file={file} isRenamed={isRenamed} />, [file, isOpen]);
  return (
    <div class="diff-file" role="group" aria-label={path}>
      <h2>
        <button type="button" aria-expanded={isOpen} onClick={onToggle}>
          <Icon name={isOpen ? "chevron-down" : "chevron-right"} size={14} />
          <span class="diff-path">
            <span class="muted">
              {isRenamed && `${oldPath} → `}
              {path.slice(0, nameStart)}
            </span>
            {path.slice(nameStart)}
          </span>
          {isNew && <span class="badge success">New</span>}
          {isDeleted && <span class="badge danger">Deleted</span>}
          {isRenamed && <span class="badge accent">Renamed</span>}
          <LineCounts additions={file.additions} deletions={file.deletions} />
        </button>
      </h2>
      {content}
    </div>
  );
}

export function LineCounts({ additions, deletions }: Pick<DiffFile, "additions" | "deletions">) {
  return (
    <span class="diff-counts">
      {additions > 0 && <span class="added">+{additions.toLocaleString("en")}</span>}{" "}
      {deletions > 0 && <span class="removed">−{deletions.toLocaleString("en")}</span>}
    </span>
  );
}

function Content({ file, isRenamed }: { file: DiffFile; isRenamed: boolean }) {
  const pieces = useMemo(() => piecesOf(file.hunks), [file]);
  if (pieces.length === 0) return <p class="diff-note">{whyNoLines(file, isRenamed)}</p>;
  const lastLine = file.hunks.reduce(
    (most, hunk) => Math.max(most, hunk.oldStart + hunk.oldCount, hunk.newStart + hunk.newCount),
    10,
  );
  return (
    <div class="diff-lines" style={{ "--digits": String(lastLine).length }}>
      {pieces.map((lines, index) => (
        <Lines key={index} lines={lines} language={languageOfPath(file.path)} />
      ))}
    </div>
  );
}

function whyNoLines({ status = "ok", isNew, isDeleted, additions, deletions }: DiffFile, isRenamed: boolean): string {
  if (status === "binary") return "This is a binary file, so it has no lines to show.";
  if (status === "too_large") return "This change is too large for the host to send.";
  if (status !== "ok" || additions + deletions > 0) return "The host did not send this file's lines.";
  if (isNew || isDeleted) return "The file is empty.";
  return isRenamed ? "Only its name changed." : "No line changed. Its mode may have.";
}
