import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";

import { Sought } from "../content/Folded";
import type { Entry } from "../state/timelines";
import { Icon, type IconName } from "../ui";

interface Props {
  entry: Entry;
  icon: IconName;
  title: string;
  subject?: string;
  /** The subject is code, such as a command or a path. */
  isCode?: boolean;
  /** The subject is only the start of the body, so it is hidden when the body is shown. */
  isPreview?: boolean;
  isOpenAtFirst?: boolean;
  /** What follows the subject, such as the outcome. */
  notes?: ComponentChildren;
  /** A link at the end of the line. */
  link?: ComponentChildren;
  children: ComponentChildren;
}

/** A row of one line that opens. Its body is not drawn until then. */
export function Disclosure({ entry, icon, title, subject, isOpenAtFirst = false, ...rest }: Props) {
  const isSought = useContext(Sought) !== null;
  const isOpen = entry.isOpen.value ?? (isSought || isOpenAtFirst);
  return (
    <>
      <div class="summary">
        <button type="button" aria-expanded={isOpen} onClick={() => (entry.isOpen.value = !isOpen)}>
          <Icon name={icon} />
          <span class="summary-title truncate">{title}</span>{" "}
          {subject && !(isOpen && rest.isPreview) && (
            <span class={rest.isCode ? "summary-code truncate" : "truncate"}>{subject}</span>
          )}{" "}
          {rest.notes}
          <Icon name={isOpen ? "chevron-down" : "chevron-right"} size={12} />
        </button>
        {rest.link}
      </div>
      {isOpen && <div class="disclosed">{rest.children}</div>}
    </>
  );
}
