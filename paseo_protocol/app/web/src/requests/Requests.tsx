import { useLayoutEffect, useRef, useState } from "preact/hooks";

import type { HostId, Request } from "../contract";
import { call } from "../engine";
import { agentOf, hostOf } from "../state";
import { IconButton, messageOf, Notice } from "../ui";
import type { Answer } from "./Card";
import { Decision } from "./Decision";
import { type Entries, entriesOf, forgetEntriesExcept } from "./entries";
import { Questions } from "./Questions";
import "./requests.css";

const NEWS_SHOWN_FOR_MS = 8000;

/** Shows what an agent waits for, one request at a time. It never takes the focus from elsewhere. */
export function Requests({ host, agent }: { host: HostId; agent: string }) {
  const isCurrent = hostOf(host)?.isCurrent ?? false;
  const requests = agentOf(host, agent)?.requests ?? [];
  const [chosen, choose] = useState<string | null>(null);
  const [notice, setNotice] = useState<{ tone: "plain" | "danger"; text: string } | null>(null);
  const region = useRef<HTMLElement>(null);
  const previous = useRef<{ request: Request; entries: Entries } | null>(null);

  const index = Math.max(
    0,
    requests.findIndex(({ id }) => id === chosen),
  );
  const request = requests[index];
  const entries = request && entriesOf(host, agent, request);

  useLayoutEffect(() => {
    if (!isCurrent) return;
    const before = previous.current;
    if (before && !before.entries.isAnsweredHere && !requests.some(({ id }) => id === before.request.id)) {
      const news = { tone: "plain", text: `“${before.request.title}” was answered elsewhere, or withdrawn.` } as const;
      setNotice((shown) => (shown?.tone === "danger" ? shown : news));
    }
    previous.current = request && entries ? { request, entries } : null;
    forgetEntriesExcept(host, agent, requests);
  }, [isCurrent, entries]);

  useLayoutEffect(() => {
    if (notice?.tone !== "plain") return;
    const timer = setTimeout(() => setNotice(null), NEWS_SHOWN_FOR_MS);
    return () => clearTimeout(timer);
  }, [notice]);

  function answer(given: Answer) {
    if (!request || !entries || entries.isSending.peek()) return;
    entries.isSending.value = entries.isAnsweredHere = true;
    setNotice(null);
    region.current!.focus(); // From here Tab goes on, and a second Enter does nothing.
    call("answer", { host, agent, request: request.id, ...given })
      .catch((error) => {
        entries.isAnsweredHere = false;
        setNotice({ tone: "danger", text: messageOf(error) });
      })
      .finally(() => (entries.isSending.value = false));
  }

  const turn = (step: number) => choose(requests.at((index + step) % requests.length)!.id);
  const dismiss = <IconButton icon="close" label="Dismiss" small onClick={() => setNotice(null)} />;
  return (
    <section ref={region} class="requests column" aria-label="Requests" tabIndex={-1}>
      <p class="visually-hidden" role="status">
        {request && `The agent waits for your answer: ${request.title}`}
      </p>
      {notice && (
        <Notice tone={notice.tone} action={dismiss}>
          {notice.text}
        </Notice>
      )}
      {requests.length > 1 && (
        <div class="requests-pager">
          <span class="hint">
            Request {index + 1} of {requests.length}
          </span>
          <IconButton icon="chevron-left" label="Previous request" small onClick={() => turn(-1)} />
          <IconButton icon="chevron-right" label="Next request" small onClick={() => turn(1)} />
        </div>
      )}
      {request &&
        entries &&
        (request.kind === "questions" ? (
          <Questions key={entries} request={request} entries={entries} onAnswer={answer} />
        ) : (
          <Decision key={entries} request={request} entries={entries} onAnswer={answer} />
        ))}
    </section>
  );
}
