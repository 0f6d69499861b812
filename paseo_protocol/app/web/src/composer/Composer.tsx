import { useSignal } from "@preact/signals";
import { useCallback, useLayoutEffect, useRef } from "preact/hooks";

import type { Agent, HostId } from "../contract";
import { call } from "../engine";
import { agentOf, can, hostOf, isTouch } from "../state";
import { timelineOf } from "../state/timelines";
import { Button, IconButton, Menu, messageOf, Notice, showError } from "../ui";
import { Attachments } from "./Attachments";
import "./composer.css";
import { draftOf } from "./draft";
import { attach, PICTURE_TYPES, useDroppedFiles } from "./pictures";
import { UnsentPrompts } from "./UnsentPrompts";

/** Safari ends a composition before it reports the Enter that confirmed it, and marks that key with this code. */
const COMPOSITION_KEY_CODE = 229;

/** Where the user writes to an agent. It works before Python has loaded, and without a connection. */
export function Composer({ host, agent: id }: { host: HostId; agent: string }) {
  const draft = draftOf(host, id);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const problems = useSignal<string[]>([]);
  const filesBeingRead = useSignal(0);

  const agent = hostOf(host)?.isCurrent ? agentOf(host, id) : undefined;
  const isRunning = agent?.status === "running";
  const { text } = draft.prompt.value;
  const canSend = !draft.isEmpty.value && filesBeingRead.value === 0;

  const addFiles = useCallback(
    (files: File[]) => {
      filesBeingRead.value += files.length;
      void attach(draft, files).then((refusals) => {
        filesBeingRead.value -= files.length;
        problems.value = refusals;
      });
    },
    [draft],
  );
  const isDragging = useDroppedFiles(addFiles);

  /** On a touch screen the focus would bring up the keyboard, over what the user came to read. */
  function offerFocus() {
    if (!isTouch.peek()) field.current?.focus();
  }
  useLayoutEffect(offerFocus, []);

  function send(ifRunning: "steer" | "queue") {
    if (draft.isEmpty.peek() || filesBeingRead.peek() > 0) return;
    problems.value = [];
    draft.send(ifRunning).catch((error) => (problems.value = [`The prompt was not sent. ${messageOf(error)}`]));
    offerFocus();
  }

  function sendOnEnter(event: KeyboardEvent) {
    const isComposing = event.isComposing || event.keyCode === COMPOSITION_KEY_CODE;
    if (event.key !== "Enter" || event.shiftKey || event.altKey || isComposing) return;
    if (isTouch.peek() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) send("queue"); // A key that is held down was pressed for something else.
  }

  function attachPasted(event: ClipboardEvent) {
    const files = [...(event.clipboardData?.files ?? [])];
    if (files.length > 0) addFiles(files);
  }

  function attachPicked() {
    addFiles([...(picker.current!.files ?? [])]);
    picker.current!.value = ""; // Otherwise the same file could not be picked again.
  }

  // A press on these buttons leaves the focus in the field, so that an on-screen keyboard stays where it is.
  const sending = { "aria-disabled": !canSend, onMouseDown: (event: Event) => event.preventDefault() };
  const dismiss = <IconButton icon="close" label="Dismiss" small onClick={() => (problems.value = [])} />;
  return (
    <section class="composer column" aria-label="Write to the agent">
      <UnsentPrompts host={host} agent={id} onEdit={() => field.current?.focus()} onGone={offerFocus} />
      {problems.value.length > 0 && (
        <Notice tone="danger" action={dismiss}>
          {problems.value.map((problem) => (
            <p>{problem}</p>
          ))}
        </Notice>
      )}
      <div class={isDragging ? "composer-box dragging" : "composer-box"}>
        <Attachments draft={draft} onRemove={offerFocus} />
        <div class="composer-text" data-text={text}>
          <textarea
            ref={field}
            rows={1}
            aria-label="Prompt"
            placeholder={
              isDragging ? "Drop a picture to attach it" : isRunning ? "Write what comes next" : "Write a prompt"
            }
            value={text}
            onInput={(event) => draft.change({ text: event.currentTarget.value })}
            onKeyDown={sendOnEnter}
            onPaste={attachPasted}
          />
        </div>
        <div class="composer-controls">
          <input ref={picker} type="file" accept={PICTURE_TYPES.join()} multiple hidden onChange={attachPicked} />
          <IconButton
            icon="attach"
            label="Attach a picture"
            busy={filesBeingRead.value > 0}
            onClick={() => picker.current!.click()}
          />
          {agent && <ModeMenu host={host} agent={agent} />}
          <span class="composer-gap" />
          {isRunning && <StopButton host={host} agent={id} onStop={offerFocus} />}
          {isRunning && can(host, "steer") && (
            <Button title="Send it into the running turn" {...sending} onClick={() => send("steer")}>
              Steer
            </Button>
          )}
          <Button
            variant="primary"
            class="composer-send"
            title={isRunning ? "Send it when this turn ends" : undefined}
            {...sending}
            onClick={() => send("queue")}
          >
            {isRunning ? "Queue" : "Send"}
          </Button>
        </div>
      </div>
    </section>
  );
}

function StopButton({ host, agent, onStop }: { host: HostId; agent: string; onStop: () => void }) {
  function stop() {
    call("stop", { host, agent }).catch(showError);
    onStop();
  }
  const isStopping = timelineOf({ host, agent }).state.value?.turn?.isStopping;
  return (
    <Button icon="stop" class="composer-stop" aria-label="Stop" busy={isStopping} onClick={stop}>
      <span>Stop</span>
    </Button>
  );
}

function ModeMenu({ host, agent }: { host: HostId; agent: Agent }) {
  if (agent.modes.length === 0) return null;
  const items = agent.modes.map(({ id, label, description }) => ({
    label,
    description,
    checked: id === agent.mode,
    onSelect: () => void call("setMode", { host, agent: agent.id, mode: id }).catch(showError),
  }));
  return (
    <Menu label="Mode" items={items} class="composer-mode">
      <span class="truncate">{items.find(({ checked }) => checked)?.label ?? agent.mode ?? "Default"}</span>
    </Menu>
  );
}
