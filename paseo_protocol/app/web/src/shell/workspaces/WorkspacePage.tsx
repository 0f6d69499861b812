import { Changes } from "../../changes/Changes";
import type { Host } from "../../contract";
import { allAgents, hrefOf, workspaceOf } from "../../state";
import { Terminals } from "../../terminal/Terminals";
import { Empty, Icon, type IconName } from "../../ui";
import { AgentList } from "../agents/AgentList";
import { NewAgentLink } from "../agents/OverviewPage";
import { HostNotice } from "../hosts/HostNotice";
import { NotFound, Page, PageBody } from "../Page";
import { ChangeCount } from "../status";
import { workspaceName } from "../words";

type Tab = "changes" | "terminals" | undefined;

export function WorkspacePage({ host, workspace: id, tab }: { host: Host; workspace: string; tab: Tab }) {
  const workspace = workspaceOf(host.id, id);
  const notice = <HostNotice host={host} lead="Not current." />;
  if (!workspace && host.isCurrent && host.areWorkspacesKnown) {
    return <NotFound title="This workspace is not on the host">It was archived, or the address is wrong.</NotFound>;
  }
  if (!workspace) {
    return (
      <Page title="Workspace" notices={notice}>
        <Empty icon={host.reason ? "offline" : "spinner"} title="Waiting for the host" />
      </Page>
    );
  }

  const link = (to: Tab, icon: IconName, label: string) => (
    <a href={hrefOf({ page: "workspace", host: host.id, workspace: id, tab: to })} aria-current={to === tab && "page"}>
      <Icon name={icon} size={14} />
      {label} {to === "changes" && <ChangeCount changes={workspace.changes} />}
    </a>
  );
  const facts = [workspace.branch !== workspace.name && workspace.branch, workspace.path];
  return (
    <Page
      title={workspaceName(host.id, id)!}
      details={<span class="truncate">{facts.filter(Boolean).join(" · ")}</span>}
      actions={<NewAgentLink to={{ page: "new", host: host.id, workspace: id }} />}
      notices={notice}
    >
      <nav class="tabs page-tabs" aria-label="Workspace">
        {link(undefined, "agent", "Agents")}
        {workspace.isGit && link("changes", "diff", "Changes")}
        {link("terminals", "terminal", "Terminals")}
      </nav>
      {tab === "changes" && <Changes host={host.id} workspace={id} />}
      {tab === "terminals" && <Terminals host={host.id} workspace={id} />}
      {tab === undefined && <Agents host={host} workspace={id} />}
    </Page>
  );
}

function Agents({ host, workspace }: { host: Host; workspace: string }) {
  const agents = allAgents.value.filter((each) => each.host.id === host.id && each.agent.workspace === workspace);
  if (agents.length > 0) {
    return (
      <PageBody>
        <AgentList agents={agents} />
      </PageBody>
    );
  }
  const start = (
    <a class="button primary" href={hrefOf({ page: "new", host: host.id, workspace })}>
      Start an agent
    </a>
  );
  return (
    <Empty icon="agent" title="No agents in this workspace" action={start}>
      Its changes and terminals work without one.
    </Empty>
  );
}
