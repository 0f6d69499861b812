import { useState } from "preact/hooks";

import type { Host } from "../../contract";
import { call } from "../../engine";
import { changeSettings, hosts, isTouch, navigate, route, settings } from "../../state";
import { Button, Field, Notice, useAction } from "../../ui";
import { HostNotice } from "../hosts/HostNotice";
import { Page, PageBody } from "../Page";
import { FolderFields, useFolder } from "./FolderFields";
import { ProviderFields, useProviderChoice } from "./ProviderFields";
import { Select } from "./Select";

const DRAFT_KEY = "rambla.view.firstPrompt.1";

export function NewAgentPage({ host, path, workspace }: { host: Host; path?: string; workspace?: string }) {
  const [prompt, setPrompt] = useState(readDraft);
  const [worktree, setWorktree] = useState<string | null>(null);
  const folder = useFolder(host.id, { path, workspace });
  const providers = useProviderChoice(host, folder.workspace?.path, settings.peek().lastAgent);
  const { run, busy, error } = useAction();
  // Only the host can tell whether a folder that is no workspace is in a git repository.
  const offersWorktree = folder.workspace?.isGit !== false;
  const branch = offersWorktree ? worktree : null;
  const { choice } = providers;

  function submit(event: Event) {
    event.preventDefault();
    if (!choice) return;
    const startedAt = route.peek();
    run(async () => {
      const place = { cwd: folder.path, workspace: folder.workspace?.id, worktree: branch?.trim() };
      const agent = await call("createAgent", { host: host.id, ...choice, ...place, prompt });
      writeDraft("");
      changeSettings({ lastAgent: choice });
      if (route.peek() === startedAt) navigate({ page: "agent", host: host.id, agent }, { replace: true });
    });
  }

  return (
    <Page title="New agent" notices={<HostNotice host={host} />}>
      <PageBody>
        <form class="form" aria-label="New agent" onSubmit={submit} onKeyDown={submitOnCommandEnter}>
          <Field label="First prompt">
            {(control) => (
              <textarea
                {...control}
                ref={focusOnDesktop}
                rows={4}
                placeholder="What should the agent do? You can also say so later."
                value={prompt}
                onInput={({ currentTarget: { value } }) => {
                  setPrompt(value);
                  writeDraft(value);
                }}
              />
            )}
          </Field>
          {hosts.value.length > 1 && (
            <Select
              label="Host"
              value={host.id}
              choices={hosts.value}
              onChange={(id) => navigate({ page: "new", host: id }, { replace: true })}
            />
          )}
          <FolderFields host={host.id} {...folder} />
          {offersWorktree && <WorktreeFields branch={branch} onChange={setWorktree} />}
          <ProviderFields {...providers} />
          <div class="actions page-submit">
            {error && <Notice tone="danger">{error}</Notice>}
            <Button type="submit" variant="primary" busy={busy} disabled={!choice || !host.isCurrent}>
              Start agent
            </Button>
          </div>
        </form>
      </PageBody>
    </Page>
  );
}

function WorktreeFields({ branch, onChange }: { branch: string | null; onChange: (branch: string | null) => void }) {
  return (
    <>
      <label class="check">
        <input
          type="checkbox"
          checked={branch !== null}
          onChange={(event) => onChange(event.currentTarget.checked ? "" : null)}
        />
        Work in a new worktree
      </label>
      {branch !== null && (
        <Field
          label="Branch"
          hint="The agent gets its own checkout on this new branch, and your folder stays as it is."
        >
          {(control) => (
            <input
              {...control}
              required
              pattern="\s*\S+\s*"
              title="A branch name has no spaces."
              placeholder="fix-login"
              autocapitalize="off"
              autocomplete="off"
              spellcheck={false}
              value={branch}
              onInput={(event) => onChange(event.currentTarget.value)}
            />
          )}
        </Field>
      )}
    </>
  );
}

function submitOnCommandEnter(event: KeyboardEvent & { currentTarget: HTMLFormElement }): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.querySelector<HTMLButtonElement>("[type=submit]")?.click();
}

/** On a phone, the keyboard would cover the rest of the form. */
function focusOnDesktop(element: HTMLElement | null): void {
  if (!isTouch.peek()) queueMicrotask(() => element?.focus());
}

// The draft is in sessionStorage, so that it survives a reload and each tab has its own.
function readDraft(): string {
  try {
    return sessionStorage.getItem(DRAFT_KEY) ?? "";
  } catch {
    return "";
  }
}

function writeDraft(text: string): void {
  try {
    sessionStorage.setItem(DRAFT_KEY, text);
  } catch {
    // The browser forbids storage, which `storageProblem` reports.
  }
}
