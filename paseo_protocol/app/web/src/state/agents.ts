import { computed } from "@preact/signals";

import type { Agent, Host } from "../contract";
import { hosts, listsOf } from "./hosts";

export interface HostedAgent {
  host: Host;
  agent: Agent;
}

/** The agents of all hosts, with the one that changed last first. */
export const allAgents = computed<HostedAgent[]>(() =>
  hosts.value
    .flatMap((host) => [...listsOf(host.id).agents.value.values()].map((agent) => ({ host, agent })))
    .sort((a, b) => b.agent.updatedAt.localeCompare(a.agent.updatedAt)),
);

/** How many agents need the user, on the hosts that are current. */
export const attentionCount = computed(
  () => allAgents.value.filter(({ host, agent }) => host.isCurrent && agent.attention).length,
);
