// Arranges a host's lists as the sidebar shows them.
import type { Agent, HostId, Project, Workspace } from "../../contract";
import { listsOf } from "../../state";

export interface Tree {
  projects: { project: Project; workspaces: { workspace: Workspace; agents: Agent[] }[] }[];
  /** The agents whose workspace is not listed. */
  others: Agent[];
}

const firstSeenAt = new Map<string, string>();

/** Projects and workspaces are in the order of their names, and agents have the newest first. */
export function treeOf(host: HostId): Tree {
  const lists = listsOf(host);
  const agents = [...lists.agents.value.values()].sort((a, b) => rank(b).localeCompare(rank(a)));
  const agentsByWorkspace = Map.groupBy(agents, (agent) => agent.workspace);
  const workspacesByProject = Map.groupBy(byName(lists.workspaces.value), (workspace) => workspace.project);
  const projects = byName(lists.projects.value).map((project) => ({
    project,
    workspaces: (workspacesByProject.get(project.id) ?? []).map((workspace) => ({
      workspace,
      agents: agentsByWorkspace.get(workspace.id) ?? [],
    })),
  }));
  const placed = new Set(agentsIn({ projects, others: [] }));
  return { projects, others: agents.filter((agent) => !placed.has(agent)) };
}

/** Returns all agents of a tree, from top to bottom. */
export function agentsIn({ projects, others }: Tree): Agent[] {
  return [...projects.flatMap(({ workspaces }) => workspaces.flatMap(({ agents }) => agents)), ...others];
}

/** An agent keeps the place that it first had, so that rows do not move under the pointer as agents work. */
function rank(agent: Agent): string {
  if (!firstSeenAt.has(agent.id)) firstSeenAt.set(agent.id, agent.updatedAt);
  return firstSeenAt.get(agent.id)!;
}

function byName<Item extends { name: string }>(items: ReadonlyMap<string, Item>): Item[] {
  return [...items.values()].sort((a, b) => a.name.localeCompare(b.name));
}
