import type { Agent } from "../contract";
import { listsOf, workspaceOf } from "../state";

/** Returns the last part of a path on any system. */
export function folderName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** Says where an agent works: its project and workspace or, without those, its folder. */
export function placeOf(host: string, agent: Agent): string {
  return workspaceName(host, agent.workspace) ?? folderName(agent.cwd);
}

/** Names a workspace together with its project, since many are called after a branch such as `main`. */
export function workspaceName(host: string, id: string | null): string | undefined {
  const workspace = workspaceOf(host, id);
  if (!workspace) return undefined;
  const project = listsOf(host).projects.value.get(workspace.project)?.name;
  return project && project !== workspace.name ? `${project} / ${workspace.name}` : workspace.name;
}

/** Says briefly how long ago something was. */
export function ago(timestamp: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(timestamp)) / 60_000);
  if (Number.isNaN(minutes)) return "";
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} d`;
}
