import type { ComponentChildren } from "preact";

import { Button, Dialog, Notice, useAction } from "../ui";

interface FormDialogProps {
  title: string;
  /** The label of the button that runs `action`. */
  verb: string;
  danger?: boolean;
  /** Starts with the focus on Cancel, so that a stray Enter does nothing. `danger` implies it. */
  cautious?: boolean;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A dialog that asks before an action. It closes when the action succeeds, and otherwise shows why not. */
export function FormDialog({ title, verb, danger, cautious = danger, action, onClose, children }: FormDialogProps) {
  const { run, busy, error } = useAction();

  function submit(event: Event) {
    event.preventDefault();
    run(() => action().then(onClose));
  }

  return (
    <Dialog title={title} onClose={onClose}>
      <form class="form" onSubmit={submit}>
        {children}
        {error && <Notice tone="danger">{error}</Notice>}
        <div class="actions">
          <Button autofocus={cautious} onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
