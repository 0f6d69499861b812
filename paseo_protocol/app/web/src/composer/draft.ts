// What the user has written for an agent and not yet sent. It is stored at each change, and all tabs share it.
import { computed, signal } from "@preact/signals";

import type { HostId, Picture } from "../contract";
import { call, onStoredElsewhere, readStored, storageProblem, storedKeys, writeStored } from "../engine";
import { hosts, listsOf } from "../state";

export interface Prompt {
  text: string;
  pictures: Picture[];
}

const VERSION = 1;
const EMPTY: Prompt = { text: "", pictures: [] };

export class Draft {
  readonly prompt = signal(EMPTY);
  /** Prompts that were sent while Python was loading. Until its outbox has them, they are stored with the draft. */
  readonly leaving = signal<Prompt[]>([]);
  readonly isEmpty = computed(() => !this.prompt.value.text.trim() && this.prompt.value.pictures.length === 0);

  // The pictures have a key of their own, so that a keystroke does not write megabytes.
  private readonly keys: Record<keyof Prompt, string>;
  /** What is in storage. It is null until that has been read, and nothing is written until then. */
  private stored: Prompt | null = null;

  constructor(
    private readonly host: HostId,
    private readonly agent: string,
  ) {
    const name = JSON.stringify([host, agent]);
    this.keys = { text: `rambla.view.draft.${name}`, pictures: `rambla.view.draftPictures.${name}` };
    void this.restore();
  }

  change(changes: Partial<Prompt>): void {
    this.prompt.value = { ...this.prompt.peek(), ...changes };
    this.save();
  }

  /** Puts a prompt in front of what the user has written since. */
  takeBack(prompt: Prompt): void {
    this.change(joined([prompt, this.prompt.peek()]));
  }

  /** Hands the draft to the outbox. If the outbox refuses it, it is the draft again. */
  async send(ifRunning: "steer" | "queue"): Promise<void> {
    const prompt = this.prompt.peek();
    this.leaving.value = [...this.leaving.peek(), prompt];
    this.prompt.value = EMPTY;
    try {
      await call("send", { host: this.host, agent: this.agent, ...prompt, ifRunning });
    } catch (error) {
      this.prompt.value = joined([prompt, this.prompt.peek()]);
      throw error;
    } finally {
      this.leaving.value = this.leaving.peek().filter((other) => other !== prompt);
      this.save();
    }
  }

  private async restore(): Promise<void> {
    const [text, pictures] = await Promise.all([readStored(this.keys.text), readStored(this.keys.pictures)]);
    this.stored = { text: textIn(text), pictures: picturesIn(pictures) };
    this.takeBack(this.stored);
    onStoredElsewhere((key, record) => {
      if (key === this.keys.text) this.adopt({ text: textIn(record) });
      if (key === this.keys.pictures) this.adopt({ pictures: picturesIn(record) });
    });
  }

  private adopt(changes: Partial<Prompt>): void {
    this.stored = { ...this.stored!, ...changes };
    this.prompt.value = { ...this.prompt.peek(), ...changes };
  }

  private save(): void {
    if (this.stored === null) return;
    const { text, pictures } = joined([...this.leaving.peek(), this.prompt.peek()]);
    const before = this.stored.pictures;
    if (text !== this.stored.text) {
      writeStored(this.keys.text, text ? JSON.stringify({ version: VERSION, text }) : null);
    }
    if (pictures.length !== before.length || pictures.some((picture, index) => picture !== before[index])) {
      writeStored(this.keys.pictures, pictures.length > 0 ? JSON.stringify({ version: VERSION, pictures }) : null);
    }
    this.stored = { text, pictures };
  }
}

const drafts = new Map<string, Draft>();

/** Returns an agent's draft. It outlives the agent's page, so that leaving loses nothing when storage is full. */
export function draftOf(host: HostId, agent: string): Draft {
  const key = JSON.stringify([host, agent]);
  if (!drafts.has(key)) drafts.set(key, new Draft(host, agent));
  return drafts.get(key)!;
}

/** Removes the drafts for all agents of a host. */
export async function discardDrafts(host: HostId): Promise<void> {
  const start = `[${JSON.stringify(host)},`;
  for (const [key, draft] of drafts) if (key.startsWith(start)) draft.change(EMPTY);
  for (const key of await storedKeys("rambla.view.draft")) if (key.includes(`.${start}`)) writeStored(key, null);
}

// What could not be stored would go with the page, so the browser asks first.
addEventListener("beforeunload", (event) => {
  const hasWriting = [...drafts.values()].some((draft) => !draft.isEmpty.peek() || draft.leaving.peek().length > 0);
  const hasUnsent = hosts.peek().some(({ id }) => listsOf(id).unsent.peek().length > 0);
  if ((hasWriting || hasUnsent) && storageProblem.peek()) event.preventDefault();
});

function joined(prompts: Prompt[]): Prompt {
  const texts = prompts.map(({ text }) => text).filter(Boolean);
  return { text: texts.join("\n\n"), pictures: prompts.flatMap(({ pictures }) => pictures) };
}

function textIn(record: string | null): string {
  const { text } = fieldsOf(record);
  return typeof text === "string" ? text : "";
}

function picturesIn(record: string | null): Picture[] {
  const { pictures } = fieldsOf(record);
  const isPicture = (each: Partial<Picture> | null): each is Picture =>
    typeof each?.data === "string" && typeof each.mimeType === "string";
  return Array.isArray(pictures) ? pictures.filter(isPicture) : [];
}

function fieldsOf(record: string | null): Record<string, unknown> {
  try {
    return { ...(JSON.parse(record ?? "{}") as object) };
  } catch {
    return {}; // A damaged draft must not keep the user from writing another.
  }
}
