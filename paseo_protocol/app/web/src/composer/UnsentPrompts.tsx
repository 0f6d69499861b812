import type { ComponentChildren } from "preact";

import { counted } from "../content/words";
import type { HostId, Unsent } from "../contract";
import { call, loading } from "../engine";
import { listsOf } from "../state";
import { Button, Icon, IconButton, type IconName, showError } from "../ui";
import { draftOf, type Prompt } from "./draft";

interface Props {
  host: HostId;
  agent: string;
  /** A prompt has gone back into the draft. */
  onEdit: () => void;
  /** The user has sent or discarded a prompt, so its buttons will go. */
  onGone: () => void;
}

/** Lists an agent's prompts that are queued, that failed, or that wait for Python. */
export function UnsentPrompts({ host, agent, onEdit, onGone }: Props) {
  const draft = draftOf(host, agent);
  const unsent = listsOf(host).unsent.value.filter((prompt) => prompt.agent === agent);
  const leaving = loading.value.stage === "ready" ? [] : draft.leaving.value;
  if (unsent.length + leaving.length === 0) return null;

  const retry = ({ id }: Unsent) => call("retryUnsent", { host, id }).then(onGone);
  const discard = ({ id }: Unsent) => call("discardUnsent", { host, id }).then(onGone);
  async function edit(prompt: Unsent) {
    await call("discardUnsent", { host, id: prompt.id }); // It fails if the prompt has just left.
    draft.takeBack(prompt);
    onEdit();
  }
  // The next prompt moves up under the pointer, and must not get the second half of a double click.
  const once = (act: (prompt: Unsent) => Promise<void>, prompt: Unsent) => (event: MouseEvent) => {
    if (event.detail <= 1) act(prompt).catch(showError);
  };

  return (
    <ul class="unsent" aria-label="Unsent prompts">
      {unsent.map((prompt) => {
        const hasFailed = prompt.status === "failed";
        const note = hasFailed ? (prompt.reason ?? "It could not be sent.") : "Queued until this turn ends";
        return (
          <Item key={prompt.id} prompt={prompt} icon={hasFailed ? "alert" : "clock"} note={note} hasFailed={hasFailed}>
            {hasFailed && (
              <Button small onClick={once(retry, prompt)}>
                Retry
              </Button>
            )}
            <IconButton icon="edit" label="Edit" onClick={once(edit, prompt)} />
            <IconButton icon="trash" label="Discard" onClick={once(discard, prompt)} />
          </Item>
        );
      })}
      {leaving.map((prompt) => (
        <Item prompt={prompt} icon="spinner" note="It will be sent when Rambla has started" />
      ))}
    </ul>
  );
}

interface ItemProps {
  prompt: Prompt;
  icon: IconName;
  note: string;
  hasFailed?: boolean;
  children?: ComponentChildren;
}

function Item({ prompt: { text, pictures }, icon, note, hasFailed, children }: ItemProps) {
  return (
    <li class={hasFailed ? "failed" : undefined}>
      <Icon name={icon} />
      <div class="unsent-words">
        <p class="unsent-text">
          {pictures.length > 0 && <span class="badge">{counted(pictures.length, "picture")}</span>} {text}
        </p>
        <p class="hint" role={hasFailed ? "alert" : "status"}>
          {note}
        </p>
      </div>
      <div class="unsent-actions">{children}</div>
    </li>
  );
}
