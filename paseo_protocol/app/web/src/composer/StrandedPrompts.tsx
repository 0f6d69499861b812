import { Code } from "../content/Code";
import { Pictures } from "../content/Pictures";
import type { HostId } from "../contract";
import { call } from "../engine";
import { listsOf } from "../state";
import { Button, Notice, showError } from "../ui";

/** Shows the unsent prompts of agents that the host no longer lists, which have no composer to show them. */
export function StrandedPrompts({ host, agent }: { host: HostId; agent?: string }) {
  const { unsent, agents } = listsOf(host);
  const stranded = unsent.value.filter((each) => (agent ? each.agent === agent : !agents.value.has(each.agent)));
  // The next prompt moves up under the pointer, and must not get the second half of a double click.
  function discardOnce(event: MouseEvent, id: string) {
    if (event.detail <= 1) call("discardUnsent", { host, id }).catch(showError);
  }
  return (
    <>
      {stranded.map(({ id, text, pictures }) => {
        const discard = (
          <Button small onClick={(event) => discardOnce(event, id)}>
            Discard
          </Button>
        );
        return (
          <Notice key={id} tone="warning" action={discard}>
            <p>This prompt was not sent, and its agent was archived or deleted.</p>
            <div class="stranded-prompt">
              {pictures.length > 0 && <Pictures pictures={pictures} />}
              {text && <Code text={text} wrap />}
            </div>
          </Notice>
        );
      })}
    </>
  );
}
