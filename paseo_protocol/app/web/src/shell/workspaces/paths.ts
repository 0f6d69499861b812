import type { HostId, Workspace } from "../../contract";
import { listsOf } from "../../state";

/** Returns the workspace whose folder is `path`, with or without a slash at its end. */
export function workspaceAt(host: HostId, path: string): Workspace | undefined {
  return [...listsOf(host).workspaces.value.values()].find(
    (workspace) => comparable(workspace.path) === comparable(path),
  );
}

function comparable(path: string): string {
  const isWindows = /^[a-z]:[\\/]|^\\\\/i.test(path);
  return (isWindows ? path.replaceAll("\\", "/").toLowerCase() : path).replace(/\/+$/, "");
}
