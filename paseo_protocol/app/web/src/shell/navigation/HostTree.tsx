import { useState } from "preact/hooks";

import type { Agent, Host } from "../../contract";
import { hosts, hrefOf } from "../../state";
import { Icon } from "../../ui";
import { agentStatus, ChangeCount, hostStatus, isAtWork, StatusIcon } from "../status";
import { isAt, NavLink } from "./NavLink";
import { type Tree, treeOf } from "./tree";

/** Beyond this many in one list, an agent is shown only if it is at work, needs attention or is on screen. */
const AGENTS_SHOWN = 6;

/** The projects, workspaces and agents of one host. */
export function HostTree({ host }: { host: Host }) {
  const { projects, others } = treeOf(host.id);
  const isEmpty = projects.length + others.length === 0;
  return (
    <div class="nav-host" role="group" aria-label={host.label}>
      {(hosts.value.length > 1 || !host.isCurrent) && (
        <a class="nav-row nav-host-name" href={hrefOf({ page: "hosts" })}>
          <span class="truncate">{host.label}</span>
          {!host.isCurrent && <span class="hint">{isEmpty ? hostStatus(host).label : "Not current"}</span>}
        </a>
      )}
      {projects.map((branch) => (
        <ProjectGroup key={branch.project.id} host={host} {...branch} />
      ))}
      {others.length > 0 && (
        <div class="nav-group">
          {projects.length > 0 && <p class="nav-row hint">Other agents</p>}
          <AgentRows host={host} agents={others} />
        </div>
      )}
      {isEmpty && host.isCurrent && <p class="nav-row hint">No projects or agents yet</p>}
    </div>
  );
}

function ProjectGroup({ host, project, workspaces }: { host: Host } & Tree["projects"][number]) {
  const [isOpen, setOpen] = useState(true);
  const waiting = workspaces.flatMap(({ agents }) => agents).filter((agent) => host.isCurrent && agent.attention);
  return (
    <div class="nav-group">
      <div class="nav-project">
        <button
          type="button"
          class="nav-row"
          title={project.path}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <Icon name={isOpen ? "chevron-down" : "chevron-right"} size={12} />
          <span class="truncate">{project.name}</span>
          {!isOpen && waiting.length > 0 && <span class="nav-count">{waiting.length}</span>}
        </button>
        <a
          class="button ghost small square"
          href={hrefOf({ page: "new", host: host.id, path: project.path })}
          aria-label={`New agent in ${project.name}`}
          title={`New agent in ${project.name}`}
        >
          <Icon name="plus" size={14} />
        </a>
      </div>
      {isOpen && (
        <ul>
          {workspaces.map(({ workspace, agents }) => (
            <li key={workspace.id}>
              <NavLink
                class="nav-workspace"
                to={{ page: "workspace", host: host.id, workspace: workspace.id }}
                title={workspace.path}
              >
                <Icon name={workspace.isGit ? "branch" : "folder"} size={14} />
                <span class="truncate">{workspace.name}</span>
                <ChangeCount changes={workspace.changes} />
              </NavLink>
              {agents.length > 0 && <AgentRows host={host} agents={agents} />}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function AgentRows({ host, agents }: { host: Host; agents: Agent[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const routeOf = (agent: Agent) => ({ page: "agent", host: host.id, agent: agent.id }) as const;
  const shown = agents.filter(
    (agent, index) => showsAll || index < AGENTS_SHOWN || agent.attention || isAtWork(agent) || isAt(routeOf(agent)),
  );
  return (
    <ul class="nav-agents">
      {shown.map((agent) => (
        <li key={agent.id}>
          <NavLink to={routeOf(agent)} class={host.isCurrent && agent.attention ? "waiting" : ""} title={agent.title}>
            <span class="truncate">{agent.title}</span> <StatusIcon status={agentStatus(host, agent)} />
          </NavLink>
        </li>
      ))}
      {(showsAll || shown.length < agents.length) && (
        <li>
          <button type="button" class="nav-row hint" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? "Show fewer" : `Show ${agents.length - shown.length} more`}
          </button>
        </li>
      )}
    </ul>
  );
}
