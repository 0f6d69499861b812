import { Composer } from "../../composer/Composer";
import { StrandedPrompts } from "../../composer/StrandedPrompts";
import type { Agent, Host, TimelineRef } from "../../contract";
import { Requests } from "../../requests/Requests";
import { agentOf, areHostsKnown, hostOf, hosts, hrefOf, isNarrow, workspaceOf } from "../../state";
import { cachedAgents } from "../../state/cached";
import { timelineOf } from "../../state/timelines";
import { Timeline } from "../../timeline/Timeline";
import { Icon, Notice } from "../../ui";
import { HostNotice } from "../hosts/HostNotice";
import { NotFound, Page } from "../Page";
import { agentStatus, ChangeCount, StatusBadge } from "../status";
import { folderName, placeOf } from "../words";
import { AgentMenu } from "./AgentMenu";

/** An agent's timeline with its requests and its composer, or the timeline of one of its subagents. */
export function AgentPage(timeline: TimelineRef) {
  const host = hostOf(timeline.host);
  const agent = agentOf(timeline.host, timeline.agent);
  if (host?.isCurrent && !agent) {
    const prompts = <StrandedPrompts host={host.id} agent={timeline.agent} />;
    return (
      <NotFound title="This agent is not on the host" notices={prompts}>
        It was archived or deleted, or the address is wrong.
      </NotFound>
    );
  }

  const cached = cachedAgents.value.find(({ host, id }) => host === timeline.host && id === timeline.agent);
  const known = areHostsKnown.value ? agent : cached;
  const title = known?.title ?? "Agent";
  const notices = (
    <>
      {host && <HostNotice host={host} lead="Not current." />}
      {host?.isCurrent && agent?.error && !timeline.subagent && <Notice tone="danger">{agent.error}</Notice>}
    </>
  );

  if (timeline.subagent) {
    const subagent = timelineOf(timeline).state.value?.subagents.find(({ id }) => id === timeline.subagent);
    const parent = (
      <a class="truncate" href={hrefOf({ page: "agent", host: timeline.host, agent: timeline.agent })}>
        Subagent of {title}
      </a>
    );
    return (
      <Page title={subagent?.title ?? "Subagent"} details={parent} notices={notices}>
        <Timeline timeline={timeline} />
      </Page>
    );
  }

  const facts = [
    agent ? placeOf(timeline.host, agent) : cached && (cached.place || folderName(cached.cwd)),
    hosts.value.length > 1 && host?.label,
    known?.model || known?.provider,
  ];
  const details = (
    <>
      <span role="status">
        <StatusBadge status={agentStatus(host, agent)} />
      </span>
      <span class="truncate" title={known?.cwd}>
        {facts.filter(Boolean).join(" · ")}
      </span>
    </>
  );
  return (
    <Page
      title={title}
      details={details}
      actions={host && agent && <Actions host={host} agent={agent} />}
      notices={notices}
    >
      <Timeline timeline={timeline} />
      <Requests host={timeline.host} agent={timeline.agent} />
      <Composer host={timeline.host} agent={timeline.agent} />
    </Page>
  );
}

function Actions({ host, agent }: { host: Host; agent: Agent }) {
  const workspace = workspaceOf(host.id, agent.workspace);
  const link = (tab: "changes" | "terminals") =>
    hrefOf({ page: "workspace", host: host.id, workspace: workspace!.id, tab });
  return (
    <>
      {!isNarrow.value && workspace?.isGit && (
        <a class="button ghost" href={link("changes")}>
          <Icon name="diff" />
          Changes <ChangeCount changes={workspace.changes} />
        </a>
      )}
      {!isNarrow.value && workspace && (
        <a class="button ghost square" href={link("terminals")} aria-label="Terminals" title="Terminals">
          <Icon name="terminal" />
        </a>
      )}
      <AgentMenu host={host} agent={agent} />
    </>
  );
}
