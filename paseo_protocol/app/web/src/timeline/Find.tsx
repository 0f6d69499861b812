// Searches the whole conversation, from the newest row backwards, and loads older pages to do so.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import type { Entry } from "../state/timelines";
import { Icon, IconButton } from "../ui";
import { countIn, patternOf, rangesIn } from "./matching";
import type { Reader } from "./Timeline";
import type { Viewport } from "./viewport";

const TYPING_PAUSE_MS = 150;

/** One match: its row, and how many matches follow it in that row. */
interface Match {
  entry: Entry;
  fromEnd: number;
}

export function Find({ reader, onClose }: { reader: Reader; onClose: () => void }) {
  const { timeline, viewport, pager, found } = reader;
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  const pattern = useMemo(() => patternOf(query), [query]);
  const [chosen, setChosen] = useState<(Match & { pattern: RegExp }) | null>(null);

  const { entries } = timeline;
  const revision = timeline.revision.value;
  const rows = useMemo(
    () => (pattern ? entries.filter(({ row }) => countIn(row.peek(), pattern) > 0).reverse() : []),
    [entries, pattern, revision],
  );
  const countOf = (entry: Entry) => countIn(entry.row.peek(), pattern!);
  const sum = (some: Entry[]) => some.reduce((total, entry) => total + countOf(entry), 0);
  const at = chosen?.pattern === pattern ? rows.indexOf(chosen.entry) : -1;
  const current = at >= 0 ? chosen : null;

  function go({ entry, fromEnd }: Match) {
    setChosen({ entry, fromEnd, pattern: pattern! });
    if (entry.isOpen.peek() === false) entry.isOpen.value = null;
    found.value = { entry, pattern: pattern! };
    viewport.reveal(entry, (element) => bringIntoSight(viewport, element, rangeOf(element, pattern!, fromEnd)));
  }

  function step(by: 1 | -1) {
    if (typed !== query) return setQuery(typed);
    if (!current) return;
    const fromEnd = current.fromEnd + by;
    if (fromEnd >= 0 && fromEnd < countOf(current.entry)) return go({ entry: current.entry, fromEnd });
    const entry = rows.at((at + by) % rows.length)!;
    go({ entry, fromEnd: by > 0 ? 0 : countOf(entry) - 1 });
  }

  useLayoutEffect(() => {
    field.current!.focus();
    return () => void (found.value = null);
  }, [found]);
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => (pattern ? markMatches(viewport, pattern, current) : undefined), [viewport, pattern, current]);

  const missing = pattern && pager.newestMissing;
  const isReady = pager.isReady;
  useLayoutEffect(() => {
    if (!current && rows[0]) go({ entry: rows[0], fromEnd: 0 });
    else if (!current) found.value = null;
    if (missing && isReady) pager.load("above", missing);
  });

  const total = sum(rows);
  const isCurrent = timeline.state.value?.status === "current";
  const isSearching = !!missing && isCurrent && pager.failure.value === null;
  const position = current ? `${sum(rows.slice(0, at)) + current.fromEnd + 1} of ${total}` : "No matches";
  // A plain "No matches" is shown only if the whole conversation was searched.
  const reservation = isSearching ? " so far" : missing || !isCurrent ? " in loaded rows" : "";

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === "Escape") onClose();
    else if (event.key === "Enter" && event.target === field.current) step(event.shiftKey ? -1 : 1);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div class="find" role="search" onKeyDown={onKeyDown}>
      <input
        ref={field}
        class="input"
        type="search"
        aria-label="Find in conversation"
        placeholder="Find in conversation"
        maxLength={200}
        enterKeyHint="search"
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      {isSearching && <Icon name="spinner" size={14} />}
      <span role="status" aria-busy={isSearching}>
        {pattern && position + reservation}
      </span>
      <IconButton icon="chevron-up" label="Earlier match" disabled={total === 0} onClick={() => step(1)} />
      <IconButton icon="chevron-down" label="Later match" disabled={total === 0} onClick={() => step(-1)} />
      <IconButton icon="close" label="Close find" onClick={onClose} />
    </div>
  );
}

/** A match may be in a part that is not drawn as text, such as a link's address. The nearest one then stands for it. */
function rangeOf(element: Element, pattern: RegExp, fromEnd: number): Range | undefined {
  const ranges = rangesIn(element, pattern);
  return ranges.at(-1 - fromEnd) ?? ranges[0];
}

function bringIntoSight(viewport: Viewport, element: HTMLElement, range: Range | undefined): void {
  if (!range) return viewport.bringToTop(element);
  const sideways = range.startContainer.parentElement?.closest("pre, .table");
  if (sideways) {
    const { left, width } = sideways.getBoundingClientRect();
    sideways.scrollLeft += range.getBoundingClientRect().left - left - width / 2;
  }
  const { top, height } = viewport.scroller.getBoundingClientRect();
  viewport.scroller.scrollTop += range.getBoundingClientRect().top - top - height / 2;
}

/** Colours the matches in the drawn rows, without changing their elements. Returns a function that stops that. */
function markMatches(viewport: Viewport, pattern: RegExp, current: Match | null): (() => void) | undefined {
  if (!("highlights" in CSS)) return;
  let frame = 0;
  function mark() {
    frame = 0;
    const ranges = [...viewport.list.querySelectorAll("[data-key]")].flatMap((row) => rangesIn(row, pattern));
    const element = current && viewport.elementOf(current.entry);
    const range = element && rangeOf(element, pattern, current.fromEnd);
    CSS.highlights.set("found", new Highlight(...ranges.slice(-10_000)));
    CSS.highlights.set("found-current", Object.assign(range ? new Highlight(range) : new Highlight(), { priority: 1 }));
  }
  const observer = new MutationObserver(() => (frame ||= requestAnimationFrame(mark)));
  observer.observe(viewport.list, { subtree: true, childList: true, characterData: true });
  mark();
  return () => {
    observer.disconnect();
    cancelAnimationFrame(frame);
    for (const name of ["found", "found-current"]) CSS.highlights.delete(name);
  };
}
