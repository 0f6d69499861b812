import { useState } from "preact/hooks";

import type { Agent, Host } from "../../contract";
import { call } from "../../engine";
import { isNarrow, navigate, route, workspaceOf } from "../../state";
import { Field, Menu, type MenuItem } from "../../ui";
import { FormDialog } from "../FormDialog";
import { isAtWork } from "../status";

interface AgentProps {
  host: Host;
  agent: Agent;
}

export function AgentMenu({ host, agent }: AgentProps) {
  const [dialog, setDialog] = useState<"rename" | "archive" | null>(null);
  const close = () => setDialog(null);
  const workspace = workspaceOf(host.id, agent.workspace);
  const items: MenuItem[] = [];
  if (workspace && isNarrow.value) {
    const open = (tab: "changes" | "terminals") =>
      navigate({ page: "workspace", host: host.id, workspace: workspace.id, tab });
    if (workspace.isGit) items.push({ label: "Changes", icon: "diff", onSelect: () => open("changes") });
    items.push({ label: "Terminals", icon: "terminal", onSelect: () => open("terminals") });
  }
  items.push(
    { label: "Rename…", icon: "edit", disabled: !host.isCurrent, onSelect: () => setDialog("rename") },
    { label: "Archive…", icon: "archive", disabled: !host.isCurrent, onSelect: () => setDialog("archive") },
  );
  return (
    <>
      <Menu label={`Actions for ${agent.title}`} items={items} />
      {dialog === "rename" && <RenameDialog host={host} agent={agent} onClose={close} />}
      {dialog === "archive" && <ArchiveDialog host={host} agent={agent} onClose={close} />}
    </>
  );
}

function RenameDialog({ host, agent, onClose }: AgentProps & { onClose: () => void }) {
  const [title, setTitle] = useState(agent.title);
  const rename = () => call("renameAgent", { host: host.id, agent: agent.id, title: title.trim() });
  return (
    <FormDialog title="Rename the agent" verb="Rename" action={rename} onClose={onClose}>
      <Field label="Name">
        {(control) => (
          <input
            {...control}
            required
            pattern=".*\S.*"
            autofocus
            autocomplete="off"
            value={title}
            onFocus={(event) => event.currentTarget.select()}
            onInput={(event) => setTitle(event.currentTarget.value)}
          />
        )}
      </Field>
    </FormDialog>
  );
}

function ArchiveDialog({ host, agent, onClose }: AgentProps & { onClose: () => void }) {
  async function archive() {
    await call("archiveAgent", { host: host.id, agent: agent.id });
    const at = route.peek();
    if (at.page === "agent" && at.agent === agent.id) navigate({ page: "home" }, { replace: true });
  }

  return (
    <FormDialog title="Archive this agent?" verb="Archive" danger action={archive} onClose={onClose}>
      <p>
        <strong>{agent.title}</strong> {isAtWork(agent) ? "stops working, and leaves" : "leaves"} the list on every
        device. The host keeps its conversation.
      </p>
    </FormDialog>
  );
}
