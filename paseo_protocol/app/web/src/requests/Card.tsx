import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";

import type { Commands, Request } from "../contract";
import { Icon } from "../ui";
import type { Entries } from "./entries";
import { revealed } from "./revealed";

export type Answer = Pick<Parameters<Commands["answer"]>[0], "action" | "answers" | "message">;

export interface RequestProps<Kind extends Request["kind"]> {
  request: Extract<Request, { kind: Kind }>;
  entries: Entries;
  onAnswer: (answer: Answer) => void;
}

/** A click that comes sooner after a card appears was aimed at what was there before. */
const DEAF_FOR_MS = 600;

const KINDS = {
  permission: { icon: "shield", label: "Permission" },
  plan: { icon: "tasks", label: "Plan" },
  questions: { icon: "question", label: "Question" },
} as const;

interface Props {
  request: Request;
  entries: Entries;
  /** Draws the buttons, given whether they may be used. */
  buttons: (isReady: boolean) => ComponentChildren;
  children: ComponentChildren;
}

/** The frame of a request. It ignores clicks for a moment after it appears, and while an answer is on its way. */
export function Card({ request, entries, buttons, children }: Props) {
  const heading = useId();
  const isSending = entries.isSending.value;
  const isReady = useSettled() && !isSending;
  const wasPressedInTime = useRef(false);
  const [end, isEndInSight] = useInSight();

  function screenClick(event: MouseEvent) {
    const isByPointer = event.detail > 0;
    if (isReady && (wasPressedInTime.current || !isByPointer)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  const { icon, label } = KINDS[request.kind];
  return (
    <div
      class={`request request-${request.kind}`}
      role="group"
      aria-labelledby={heading}
      aria-busy={isSending}
      onPointerDownCapture={() => (wasPressedInTime.current = isReady)}
      onClickCapture={screenClick}
    >
      <h2 id={heading}>
        <Icon name={isSending ? "spinner" : icon} label={label} />
        {revealed(request.title)}
      </h2>
      <div class="request-body" tabIndex={isEndInSight ? -1 : 0}>
        {children}
        <div ref={end} class="request-end" />
      </div>
      <div class="request-foot">
        {!isEndInSight && (
          <p class="request-more badge">
            <Icon name="arrow-down" size={12} />
            More below
          </p>
        )}
        {buttons(isReady)}
      </div>
    </div>
  );
}

/** True once the component has been painted for long enough to be noticed. */
function useSettled(): boolean {
  const [isSettled, setSettled] = useState(false);
  useEffect(() => {
    let timer: number | undefined;
    // A hidden tab has no frames, so the time counts from when the user can see the card.
    const frame = requestAnimationFrame(() => (timer = setTimeout(() => setSettled(true), DEAF_FOR_MS)));
    return () => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
    };
  }, []);
  return isSettled;
}

function useInSight() {
  const element = useRef<HTMLDivElement>(null);
  const [isInSight, setInSight] = useState(true);
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => setInSight(changes.at(-1)!.isIntersecting));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return [element, isInSight] as const;
}
