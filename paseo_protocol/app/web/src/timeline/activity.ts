import type { Row } from "../contract";
import type { TimelineCopy } from "../state/timelines";

/**
 * True if a row that says it is running, such as a tool call, really is still running.
 *
 * A turn that is stopped, or dies with its daemon, may leave such a row as it is for good.
 */
export function isUnderWay({ ref, state }: TimelineCopy, row: Row): boolean {
  if (state.value?.status !== "current") return false;
  const { turn, subagents } = state.value;
  if (ref.subagent) return subagents.some(({ id, status }) => id === ref.subagent && status === "running");
  const isOfAnEarlierTurn = Date.parse(row.timestamp) < Date.parse(turn?.startedAt ?? "");
  return turn !== null && !isOfAnEarlierTurn;
}
