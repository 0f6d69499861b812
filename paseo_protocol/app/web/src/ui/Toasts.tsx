import { signal } from "@preact/signals";

import { IconButton } from "./Button";
import { Icon } from "./Icon";

const MOST_SHOWN = 3;
const SHOWN_FOR_MS = 10_000;

const toasts = signal<{ text: string }[]>([]);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Tells the user of a failure that has no place of its own on the page: `call(...).catch(showError)`. */
export function showError(error: unknown): void {
  const toast = { text: messageOf(error) };
  toasts.value = [...toasts.peek().filter(({ text }) => text !== toast.text), toast].slice(-MOST_SHOWN);
  setTimeout(() => dismiss(toast), SHOWN_FOR_MS);
}

function dismiss(toast: { text: string }): void {
  toasts.value = toasts.peek().filter((other) => other !== toast);
}

export function Toasts() {
  return (
    <div class="toasts">
      {toasts.value.map((toast) => (
        <div key={toast.text} class="notice danger toast" role="alert">
          <Icon name="error" />
          <span class="notice-text">{toast.text}</span>
          <IconButton icon="close" label="Dismiss" small onClick={() => dismiss(toast)} />
        </div>
      ))}
    </div>
  );
}
