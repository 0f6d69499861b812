import { useMemo } from "preact/hooks";

import { Markdown } from "../content/Markdown";
import { ToolDetail } from "../content/ToolDetail";
import type { Action } from "../contract";
import { Button } from "../ui";
import { Card, type RequestProps } from "./Card";
import { revealed } from "./revealed";

/** A permission or a plan, with a button for each answer that the provider offers. */
export function Decision({ request, entries, onAnswer }: RequestProps<"permission" | "plan">) {
  const shown = useMemo(() => (request.kind === "plan" ? request : revealed(request)), [entries]);
  const reason = entries.reason.value;
  const denials = request.actions.filter(({ allows }) => !allows);
  const approvals = request.actions.filter(({ allows }) => allows);

  function decide({ id, allows }: Action) {
    onAnswer({ action: id, message: allows ? undefined : reason?.trim() });
  }

  const buttons = (isReady: boolean) => (
    <>
      {denials[0] && reason !== null && (
        <input
          ref={focusIfNothingHasIt}
          class="input"
          aria-label="Reason"
          placeholder={`Sent with “${denials[0].label}”`}
          value={reason}
          onInput={(event) => (entries.reason.value = event.currentTarget.value)}
        />
      )}
      <div class="actions">
        {denials[0] && reason === null && (
          <Button
            variant="ghost"
            class="request-aside"
            aria-disabled={!isReady}
            onClick={() => (entries.reason.value = "")}
          >
            Give a reason
          </Button>
        )}
        {[...denials, ...approvals].map((action) => (
          <Button
            variant={action === approvals[0] && !reason ? "primary" : "secondary"}
            aria-disabled={!isReady}
            onClick={() => decide(action)}
          >
            {action.label}
          </Button>
        ))}
      </div>
    </>
  );
  return (
    <Card request={request} entries={entries} buttons={buttons}>
      {shown.kind === "plan" ? (
        <Markdown text={shown.text} />
      ) : (
        <>
          {shown.description && <p class="verbatim">{shown.description}</p>}
          {shown.detail && <ToolDetail detail={shown.detail} />}
          {!shown.description && !shown.detail && <p class="muted">The agent gave no details.</p>}
        </>
      )}
    </Card>
  );
}

/** The field replaces the button that had the focus. When its card merely comes back, the focus stays where it is. */
function focusIfNothingHasIt(field: HTMLInputElement | null): void {
  if (document.activeElement === document.body) field?.focus();
}
