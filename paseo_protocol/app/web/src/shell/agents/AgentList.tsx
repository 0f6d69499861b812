import "./agents.css";

import { useState } from "preact/hooks";

import { type HostedAgent, hosts, hrefOf } from "../../state";
import { Button } from "../../ui";
import { agentStatus, isAtWork, StatusIcon } from "../status";
import { useNow } from "../useNow";
import { ago, placeOf } from "../words";
import { AgentMenu } from "./AgentMenu";

const PAGE_SIZE = 30;
const GROUPS = ["Needs an answer", "Ready to review", "Running", "Recent", "Not current"] as const;

function groupOf({ host, agent }: HostedAgent): (typeof GROUPS)[number] {
  if (!host.isCurrent) return "Not current";
  if (agent.attention === "permission") return "Needs an answer";
  if (isAtWork(agent)) return "Running";
  return agent.attention ? "Ready to review" : "Recent";
}

/** Lists agents under headings, with those that need the user first. */
export function AgentList({ agents }: { agents: HostedAgent[] }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const now = useNow(30_000);
  const groups = Map.groupBy(agents, groupOf);
  // The rows are siblings in one list, so that an agent keeps its open menu or dialog when it changes group.
  const rows = GROUPS.flatMap((name) => {
    const members = groups.get(name) ?? [];
    if (members.length === 0) return [];
    return [
      <h2 key={name}>
        {name} <span class="muted">{members.length}</span>
      </h2>,
      ...members
        .slice(0, limit)
        .map((each) => <AgentRow key={`${each.host.id}/${each.agent.id}`} {...each} now={now} />),
      members.length > limit && (
        <Button key={`more ${name}`} variant="ghost" onClick={() => setLimit(2 * limit)}>
          Show more
        </Button>
      ),
    ];
  });
  return <div class="page-agents">{rows}</div>;
}

function AgentRow({ host, agent, now }: HostedAgent & { now: number }) {
  const need = host.isCurrent && (agent.requests[0]?.title ?? agent.error);
  const place = [placeOf(host.id, agent), hosts.value.length > 1 && host.label];
  return (
    <div class="page-agent">
      <a href={hrefOf({ page: "agent", host: host.id, agent: agent.id })}>
        <StatusIcon status={agentStatus(host, agent)} />
        <span class="page-agent-text">
          <strong class="truncate">{agent.title}</strong>{" "}
          <span class="truncate hint">
            {[...place, need || agent.model || agent.provider].filter(Boolean).join(" · ")}
          </span>
        </span>
        <time class="hint" dateTime={agent.updatedAt}>
          {ago(agent.updatedAt, now)}
        </time>
      </a>
      <AgentMenu host={host} agent={agent} />
    </div>
  );
}
