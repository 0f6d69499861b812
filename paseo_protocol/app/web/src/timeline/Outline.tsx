// Lists every prompt of the conversation, loaded or not, and jumps to one.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Commands } from "../contract";
import { call } from "../engine";
import { Button, Dialog, Icon, messageOf, Notice, useAction } from "../ui";
import { Time } from "./Time";
import type { Reader } from "./Timeline";

const PROMPTS_AT_ONCE = 200;

export function Outline({ reader: { timeline, viewport, pager }, onClose }: { reader: Reader; onClose: () => void }) {
  const [prompts, setPrompts] = useState<ReturnType<Commands["outline"]> | null>(null);
  const [failure, setFailure] = useState<string | null>(null);
  const [filter, setFilter] = useState("");
  const [most, setMost] = useState(PROMPTS_AT_ONCE);
  const list = useRef<HTMLUListElement>(null);
  const jumping = useAction();

  useEffect(() => {
    call("outline", timeline.ref).then(setPrompts, (error) => setFailure(messageOf(error)));
  }, [timeline]);
  useLayoutEffect(() => list.current?.scrollTo(0, list.current.scrollHeight), [prompts]);

  async function jump(seq: number) {
    const find = () => timeline.entries.find(({ row }) => row.peek().seq === seq);
    if (!find()) await pager.jump(seq);
    const entry = find();
    if (!entry) throw new Error("That prompt is no longer in the conversation.");
    onClose();
    viewport.reveal(entry, (element) => {
      viewport.bringToTop(element);
      // The dialog gives the focus back to its button as it closes.
      requestAnimationFrame(() => element.focus({ preventScroll: true }));
    });
  }

  const matching = prompts?.filter(({ text }) => text.toLowerCase().includes(filter.trim().toLowerCase())) ?? [];
  const problem = failure ?? jumping.error;
  return (
    <Dialog title="Outline" wide onClose={onClose}>
      <div class="form">
        <input
          class="input"
          type="search"
          aria-label="Filter prompts"
          placeholder="Filter prompts"
          autofocus={matchMedia("(pointer: fine)").matches}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        {problem && <Notice tone="danger">{problem}</Notice>}
        {!prompts && !failure && <Icon name="spinner" label="Loading the prompts" />}
        {prompts && matching.length === 0 && <p class="muted">{filter ? "No prompt matches." : "There are no prompts yet."}</p>}
        {matching.length > 0 && (
          <ul ref={list} class="choices" aria-busy={jumping.busy}>
            {matching.length > most && (
              <li>
                <Button variant="ghost" onClick={() => setMost(most + PROMPTS_AT_ONCE)}>
                  Show earlier prompts
                </Button>
              </li>
            )}
            {matching.slice(-most).map(({ seq, text, timestamp }) => (
              <li key={seq}>
                <button type="button" onClick={() => jumping.run(() => jump(seq))}>
                  <span class="choice-text">{text.slice(0, 300).trim() || "A prompt without text"}</span>{" "}
                  <Time timestamp={timestamp} />
                </button>
              </li>
            ))}
          </ul>
        )}
      </div>
    </Dialog>
  );
}
