// How the state of an agent, a host or a workspace is named and drawn, wherever it appears.
import type { Agent, Host, Workspace } from "../contract";
import { listsOf } from "../state";
import { Icon, type IconName } from "../ui";

interface Status {
  label: string;
  icon: IconName;
  tone: "plain" | "accent" | "success" | "warning" | "danger";
}

const AGENT_STATUSES: Record<NonNullable<Agent["attention"]> | Agent["status"], Status> = {
  permission: { label: "Needs an answer", icon: "question", tone: "warning" },
  finished: { label: "Finished", icon: "check-circle", tone: "success" },
  error: { label: "Failed", icon: "error", tone: "danger" },
  starting: { label: "Starting", icon: "spinner", tone: "plain" },
  running: { label: "Running", icon: "spinner", tone: "accent" },
  idle: { label: "Idle", icon: "dot", tone: "plain" },
  closed: { label: "Closed", icon: "dot", tone: "plain" },
  unknown: { label: "Status unknown", icon: "circle", tone: "plain" },
};

const NOT_CURRENT: Status = { label: "Not current", icon: "clock", tone: "plain" };
const NOT_SENT: Status = { label: "Prompt not sent", icon: "alert", tone: "warning" };

export function isAtWork(agent: Agent): boolean {
  return agent.status === "running" || agent.status === "starting";
}

/** An agent of a host that is not current may have stopped long ago, so its last status is not shown. */
export function agentStatus(host: Host | undefined, agent: Agent | undefined): Status {
  if (!host?.isCurrent || !agent) return NOT_CURRENT;
  if (isAtWork(agent) && agent.attention !== "permission") return AGENT_STATUSES[agent.status];
  // The user may have left long before a prompt failed, and would take "Finished" for its answer.
  const hasUnsent = listsOf(host.id).unsent.value.some((each) => each.agent === agent.id && each.status === "failed");
  if (hasUnsent && agent.attention !== "permission") return NOT_SENT;
  return AGENT_STATUSES[agent.attention ?? agent.status];
}

export function hostStatus(host: Host): Status {
  if (host.needsPassword && host.status === "refused")
    return { label: "Needs a password", icon: "shield", tone: "warning" };
  if (host.status === "refused") return { label: "Refused", icon: "error", tone: "danger" };
  if (host.status === "connected") return { label: "Connected", icon: "dot", tone: "success" };
  if (host.reason) return { label: "Offline", icon: "offline", tone: "warning" };
  return { label: "Connecting", icon: "spinner", tone: "plain" };
}

export function StatusIcon({ status }: { status: Status }) {
  return (
    <span class={`status-icon ${status.tone}`} title={status.label}>
      <Icon name={status.icon} size={14} label={status.label} />
    </span>
  );
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <span class={`badge ${status.tone}`}>
      <Icon name={status.icon} size={12} />
      {status.label}
    </span>
  );
}

export function ChangeCount({ changes }: Pick<Workspace, "changes">) {
  if (!changes || changes.additions + changes.deletions === 0) return null;
  return (
    <span class="status-changes">
      <span>+{changes.additions}</span> <span>−{changes.deletions}</span>
    </span>
  );
}
