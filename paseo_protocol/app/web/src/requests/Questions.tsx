import { useId } from "preact/hooks";

import type { Question } from "../contract";
import { Button } from "../ui";
import { Card, type RequestProps } from "./Card";
import type { Reply } from "./entries";

const NO_REPLY: Reply = { picked: [], typed: "" };

/** The questions of one request, which are answered together. */
export function Questions({ request, entries, onAnswer }: RequestProps<"questions">) {
  const replies = request.questions.map((_, index) => entries.replies.value[index] ?? NO_REPLY);
  const answers = replies.map(({ picked, typed }) => (typed.trim() ? [...picked, typed] : picked));
  const open = request.questions.filter(({ isOptional }, index) => !isOptional && answers[index]!.length === 0).length;

  const buttons = (isReady: boolean) => (
    <div class="actions">
      {request.questions.length > 1 && open > 0 && <span class="hint request-aside">{open} to answer</span>}
      <Button aria-disabled={!isReady} onClick={() => onAnswer({})}>
        Skip
      </Button>
      <Button
        variant="primary"
        aria-disabled={!isReady || open > 0}
        onClick={() => open === 0 && onAnswer({ answers })}
      >
        Answer
      </Button>
    </div>
  );
  return (
    <Card request={request} entries={entries} buttons={buttons}>
      {request.questions.map((question, index) => (
        <Fields
          question={question}
          reply={replies[index]!}
          onChange={(reply) => (entries.replies.value = { ...entries.replies.peek(), [index]: reply })}
        />
      ))}
    </Card>
  );
}

function Fields({ question, reply, onChange }: { question: Question; reply: Reply; onChange: (reply: Reply) => void }) {
  const name = useId();
  const { options, allowsSeveral } = question;

  function pick(label: string) {
    const isPicked = reply.picked.includes(label);
    if (!allowsSeveral) return onChange({ picked: isPicked && question.isOptional ? [] : [label], typed: "" });
    const labels = options.map((option) => option.label);
    onChange({ ...reply, picked: labels.filter((each) => (each === label ? !isPicked : reply.picked.includes(each))) });
  }

  const notes = [allowsSeveral && options.length > 1 && "choose any", question.isOptional && "optional"].filter(
    Boolean,
  );
  const typedName = options.length > 0 ? "Another answer" : "Your answer";
  return (
    <fieldset class="question">
      <legend class="verbatim">
        {question.header !== question.text && <span class="badge">{question.header}</span>} {question.text}
        {notes.length > 0 && <span class="hint"> ({notes.join(", ")})</span>}
      </legend>
      {options.map(({ label, description }) => (
        <label class="check question-option">
          <input
            type={allowsSeveral ? "checkbox" : "radio"}
            name={name}
            checked={reply.picked.includes(label)}
            onClick={() => pick(label)}
          />
          <span>
            {label} {description && <span class="hint">{description}</span>}
          </span>
        </label>
      ))}
      {(question.allowsOther || options.length === 0) && (
        <input
          class="input"
          {...(question.isSecret ? { type: "password" } : { type: "text" })}
          autocomplete="off"
          aria-label={typedName}
          placeholder={question.placeholder ?? typedName}
          value={reply.typed}
          onInput={(event) => onChange({ picked: allowsSeveral ? reply.picked : [], typed: event.currentTarget.value })}
        />
      )}
    </fieldset>
  );
}
