import { useLayoutEffect, useState } from "preact/hooks";

import type { HostId } from "../contract";
import { call, onUpdates } from "../engine";
import { hostOf } from "../state";
import { Button, Dialog, Empty, IconButton, Menu, Notice, showError, useAction } from "../ui";
import { Screen } from "./Screen";
import "./terminal.css";

interface Listed {
  id: string;
  name: string;
}

/** A workspace's terminals, with one of them on screen. */
export function Terminals({ host, workspace }: { host: HostId; workspace: string }) {
  // A terminal can report its end before the list of terminals is updated.
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const listed = useTerminals(host, workspace)?.filter(({ id }) => !closed.has(id));
  const isCurrent = hostOf(host)?.isCurrent ?? false;
  // The choice stays when its terminal ends, so that its last output can be read and no key goes to another one.
  const [chosen, choose] = useState<(Listed & { takesFocus: boolean }) | null>(null);
  const [isEnding, setEnding] = useState(false);
  const [isForScreenReader, setForScreenReader] = useState(false);
  const creation = useAction();

  useLayoutEffect(() => {
    if (!chosen && listed?.[0]) choose({ ...listed[0], takesFocus: false });
  }, [chosen, listed]);

  function create() {
    creation.run(async () => {
      const id = await call("createTerminal", { host, workspace });
      choose({ id, name: "Terminal", takesFocus: true });
    });
  }

  const failure = creation.error && <Notice tone="danger">{creation.error}</Notice>;
  if (!chosen) {
    if (!isCurrent) return <Empty icon="offline" title="Waiting for the host" />;
    if (listed?.length !== 0) return <Empty icon="spinner" title="Listing the terminals" />;
    const start = (
      <Button variant="primary" icon="plus" busy={creation.busy} onClick={create}>
        New terminal
      </Button>
    );
    return (
      <section class="terminals" aria-label="Terminals">
        {failure}
        <Empty icon="terminal" title="No terminals" action={start}>
          A terminal runs on the host, in this workspace's folder, and goes on when you leave.
        </Empty>
      </section>
    );
  }

  const { id } = chosen;
  const isListed = listed?.some((terminal) => terminal.id === id);
  const tabs = isListed ? listed! : [...(listed ?? []), chosen];

  function close() {
    setClosed(new Set([...closed, id]));
    choose(null);
  }

  function end() {
    setEnding(false);
    call("killTerminal", { host, terminal: id }).then(close, showError);
  }

  const options = [
    { label: "Screen reader mode", checked: isForScreenReader, onSelect: () => setForScreenReader(!isForScreenReader) },
    { label: "End this terminal", danger: true, disabled: !isCurrent || !isListed, onSelect: () => setEnding(true) },
  ];
  return (
    <section class="terminals" aria-label="Terminals">
      <div class="terminals-bar">
        <div class="tabs" role="group" aria-label="Open terminals">
          {tabs.map((terminal) => (
            <button
              key={terminal.id}
              type="button"
              aria-pressed={terminal.id === id}
              onClick={() => choose({ ...terminal, takesFocus: true })}
            >
              <span class="truncate">{terminal.name}</span>
            </button>
          ))}
        </div>
        <IconButton icon="plus" label="New terminal" disabled={!isCurrent} busy={creation.busy} onClick={create} />
        <Menu label="Terminal options" items={options} />
      </div>
      {failure}
      <Screen
        key={id}
        host={host}
        terminal={id}
        takesFocus={chosen.takesFocus}
        isForScreenReader={isForScreenReader}
        onClose={close}
      />
      {isEnding && (
        <Dialog title="End this terminal?" onClose={() => setEnding(false)}>
          <div class="form">
            <p>What runs in it will be stopped, for everyone who has it open.</p>
            <div class="actions">
              <Button autofocus onClick={() => setEnding(false)}>
                Cancel
              </Button>
              <Button variant="danger" onClick={end}>
                End terminal
              </Button>
            </div>
          </div>
        </Dialog>
      )}
    </section>
  );
}

/** Follows the list of a workspace's terminals. It is null until the first one has come. */
function useTerminals(host: HostId, workspace: string): Listed[] | null {
  const [listed, setListed] = useState<Listed[] | null>(null);
  useLayoutEffect(() => {
    call("listTerminals", { host, workspace }).catch(showError);
    return onUpdates((updates) => {
      for (const update of updates) {
        if (update.type === "terminals" && update.host === host && update.workspace === workspace) {
          setListed(update.terminals);
        }
      }
    });
  }, [host, workspace]);
  return listed;
}
