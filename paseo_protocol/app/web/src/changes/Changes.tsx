import { useLayoutEffect, useState } from "preact/hooks";

import { counted } from "../content/words";
import type { HostId } from "../contract";
import { call, onUpdates } from "../engine";
import type { DiffFile } from "../generated/wire";
import { hostOf } from "../state";
import { Button, Empty, IconButton, messageOf, Notice } from "../ui";
import "./changes.css";
import { FileDiff, LineCounts } from "./FileDiff";

type Against = "uncommitted" | "base";

interface Diff {
  files: DiffFile[];
  error: string | null;
}

const COMPARISONS = [
  { against: "uncommitted", label: "Uncommitted" },
  { against: "base", label: "Against base" },
] as const;
const FILES_IN_A_PAGE = 100;
/** A file with more changed lines is probably generated, so it starts closed. */
const MOST_LINES_OPENED = 1000;

/** A workspace's diff, which follows the files as they change. */
export function Changes({ host, workspace }: { host: HostId; workspace: string }) {
  const [against, setAgainst] = useState<Against>("uncommitted");
  const [sought, setSought] = useState("");
  const [mostShown, setMostShown] = useState(FILES_IN_A_PAGE);
  const [areClosed, setClosed] = useState(false);
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const diff = useDiff(host, workspace, against);

  const words = sought.trim().toLowerCase();
  const all = diff?.files ?? [];
  const files = all.filter(({ path, oldPath }) => [path, oldPath].some((each) => each?.toLowerCase().includes(words)));
  const total = (count: "additions" | "deletions") => files.reduce((sum, file) => sum + file[count], 0);
  const isOpen = (file: DiffFile) =>
    opened.get(file.path) ??
    (!areClosed && (file.hunks.length === 0 || file.additions + file.deletions <= MOST_LINES_OPENED));

  function toggleAll() {
    setClosed(!areClosed);
    setOpened(new Map());
  }

  return (
    <section class="changes" aria-label="Changes">
      <div class="changes-bar">
        <div class="tabs" role="group" aria-label="Compare">
          {COMPARISONS.map((each) => (
            <button type="button" aria-pressed={each.against === against} onClick={() => setAgainst(each.against)}>
              {each.label}
            </button>
          ))}
        </div>
        {all.length > 0 && (
          <>
            <p class="changes-total" role="status">
              {counted(files.length, "file")}{" "}
              <LineCounts additions={total("additions")} deletions={total("deletions")} />
            </p>
            <div class="changes-tools">
              <input
                class="input"
                type="search"
                aria-label="Filter files"
                placeholder="Filter files"
                value={sought}
                onInput={(event) => setSought(event.currentTarget.value)}
              />
              <IconButton
                icon={areClosed ? "list" : "compact"}
                label={areClosed ? "Expand all files" : "Collapse all files"}
                onClick={toggleAll}
              />
            </div>
          </>
        )}
      </div>
      {files.length === 0 ? (
        <NoFiles diff={diff} against={against} isCurrent={hostOf(host)?.isCurrent ?? false} />
      ) : (
        <div class="changes-files">
          {diff?.error && <Notice tone="warning">{diff.error}</Notice>}
          {files.slice(0, mostShown).map((file) => (
            <FileDiff
              key={file.path}
              file={file}
              isOpen={isOpen(file)}
              onToggle={() => setOpened(new Map(opened).set(file.path, !isOpen(file)))}
            />
          ))}
          {files.length > mostShown && (
            <Button onClick={() => setMostShown(mostShown + FILES_IN_A_PAGE)}>
              Show more files ({(files.length - mostShown).toLocaleString("en")} left)
            </Button>
          )}
        </div>
      )}
    </section>
  );
}

function NoFiles({ diff, against, isCurrent }: { diff: Diff | null; against: Against; isCurrent: boolean }) {
  if (diff?.files.length) return <Empty icon="search" title="No changed file has that name" />;
  if (!isCurrent) return <Empty icon="offline" title="Waiting for the host" />;
  if (!diff) return <Empty icon="spinner" title="Reading the changes" />;
  if (diff.error) {
    return (
      <Empty icon="alert" title="The changes could not be read">
        {diff.error}
      </Empty>
    );
  }
  return (
    <Empty icon="check-circle" title="No changes">
      {against === "base" ? "This branch does not differ from its base." : "Everything here is committed."}
    </Empty>
  );
}

/** Follows a diff while the component is mounted. It is null until the first one has come. */
function useDiff(host: HostId, workspace: string, against: Against): Diff | null {
  const [diff, setDiff] = useState<Diff | null>(null);
  useLayoutEffect(() => {
    setDiff(null);
    const stopListening = onUpdates((updates) => {
      for (const update of updates) {
        if (update.type === "diff" && update.host === host && update.workspace === workspace) setDiff(update);
      }
    });
    call("watchDiff", { host, workspace, against }).catch((error) => setDiff({ files: [], error: messageOf(error) }));
    return () => {
      stopListening();
      call("unwatchDiff", { host, workspace }).catch(() => {}); // It fails only if the host has been removed.
    };
  }, [host, workspace, against]);
  return diff;
}
