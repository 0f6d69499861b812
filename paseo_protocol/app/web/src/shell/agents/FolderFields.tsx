import { useState } from "preact/hooks";

import type { HostId, Workspace } from "../../contract";
import { allAgents, listsOf, workspaceOf } from "../../state";
import { Field } from "../../ui";
import { workspaceName } from "../words";
import { workspaceAt } from "../workspaces/paths";
import { Select } from "./Select";

/** Where a new agent is to work: in a workspace, or in a folder that the user types. */
interface Folder {
  workspace: Workspace | undefined;
  path: string;
  choose: (choice: { workspace: string } | { path: string }) => void;
}

/** Until the user chooses, it is the folder that the route names, or else that of the latest agent. */
export function useFolder(host: HostId, given: { workspace?: string; path?: string }): Folder {
  const [chosen, choose] = useState<typeof given | null>(null);
  const workspace = chosen ? workspaceOf(host, chosen.workspace ?? null) : suggest(host, given);
  const { path = "" } = chosen ?? given;
  // A suggestion must not change while the user writes, as other agents work.
  if (!chosen && workspace) choose({ workspace: workspace.id });
  return { workspace, path: workspace?.path ?? path, choose };
}

function suggest(host: HostId, given: { workspace?: string; path?: string }): Workspace | undefined {
  if (given.path) return workspaceAt(host, given.path);
  if (given.workspace) return workspaceOf(host, given.workspace);
  const latest = allAgents.value.find((each) => each.host.id === host)?.agent;
  return workspaceOf(host, latest?.workspace ?? null) ?? [...listsOf(host).workspaces.value.values()][0];
}

export function FolderFields({ host, workspace, path, choose }: Folder & { host: HostId }) {
  const workspaces = [...listsOf(host).workspaces.value.keys()]
    .map((id) => ({ id, label: workspaceName(host, id)! }))
    .sort((a, b) => a.label.localeCompare(b.label));
  return (
    <div class="page-fields">
      {workspaces.length > 0 && (
        <Select
          label="Workspace"
          hint={workspace?.path}
          value={workspace?.id ?? ""}
          choices={[...workspaces, { id: "", label: "Another folder…" }]}
          onChange={(id) => choose(id ? { workspace: id } : { path: "" })}
        />
      )}
      {!workspace && (
        <Field label="Folder" hint="Its full path on the host.">
          {(control) => (
            <input
              {...control}
              required
              placeholder="/home/me/project"
              autocapitalize="off"
              spellcheck={false}
              value={path}
              onInput={(event) => choose({ path: event.currentTarget.value })}
            />
          )}
        </Field>
      )}
    </div>
  );
}
