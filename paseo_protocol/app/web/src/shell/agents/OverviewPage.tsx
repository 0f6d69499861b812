import { StrandedPrompts } from "../../composer/StrandedPrompts";
import { allAgents, hosts, hrefOf, type Route } from "../../state";
import { Empty, Icon } from "../../ui";
import { HostNotice } from "../hosts/HostNotice";
import { HostsPage } from "../hosts/HostsPage";
import { newAgentRoute } from "../navigation/shortcuts";
import { Page, PageBody } from "../Page";
import { AgentList } from "./AgentList";

/** The first page: all agents of all hosts, by what they need. */
export function OverviewPage() {
  if (hosts.value.length === 0) return <HostsPage />;
  const agents = allAgents.value;
  const notices = hosts.value.map((host) => [
    <HostNotice key={host.id} host={host} lead={`${host.label}:`} />,
    host.isCurrent && <StrandedPrompts key={`${host.id} prompts`} host={host.id} />,
  ]);
  return (
    <Page title="Overview" actions={<NewAgentLink to={newAgentRoute()} />} notices={notices}>
      {agents.length > 0 ? (
        <PageBody>
          <AgentList agents={agents} />
        </PageBody>
      ) : (
        <NoAgents />
      )}
    </Page>
  );
}

export function NewAgentLink({ to }: { to: Route }) {
  return (
    <a class="button secondary" href={hrefOf(to)}>
      <Icon name="plus" size={14} />
      New agent
    </a>
  );
}

function NoAgents() {
  if (hosts.value.some((host) => host.isCurrent)) {
    const start = (
      <a class="button primary" href={hrefOf(newAgentRoute())}>
        Start an agent
      </a>
    );
    return (
      <Empty icon="agent" title="No agents yet" action={start}>
        An agent works in a folder on your host. Give it a task, and follow it from any device.
      </Empty>
    );
  }
  if (hosts.value.some((host) => !host.reason)) return <Empty icon="spinner" title="Connecting…" />;
  const manage = (
    <a class="button secondary" href={hrefOf({ page: "hosts" })}>
      Manage hosts
    </a>
  );
  return (
    <Empty icon="offline" title="No host is connected" action={manage}>
      Your agents appear here as soon as one is.
    </Empty>
  );
}
