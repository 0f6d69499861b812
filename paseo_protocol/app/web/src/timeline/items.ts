// Reads items of any shape. A newer host sends kinds that this app has not heard of, and a faulty one sends anything.
import { linesOfEdit } from "../content/diffs";
import type { UnfitItem } from "../contract";
import type * as wire from "../generated/wire";

type Fields = Partial<Record<string, unknown>>;

const UNFIT: UnfitItem["type"] = "replica_cache.unfit";
/** Fields that say what kind of thing something is, and are not drawn as text. */
const UNDRAWN = new Set(["type", "icon", "mode", "status", "childSessionId"]);

function fieldsOf(value: unknown): Fields {
  return typeof value === "object" && value !== null ? value : {};
}

const areTexts = (...values: unknown[]) => values.every((value) => typeof value === "string");

export function typeOf(item: unknown): string {
  const { type } = fieldsOf(item);
  return typeof type === "string" ? type : "unknown";
}

/** Returns why an item does not fit its schema, if that is what is wrong with it. */
export function misfitOf(item: unknown): string | null {
  return typeOf(item) === UNFIT ? String(fieldsOf(item).reason) : null;
}

/** Returns the item as the host sent it. */
export function unwrapped(item: unknown): unknown {
  return typeOf(item) === UNFIT ? fieldsOf(item).raw : item;
}

/** True if the item is of a known kind, and has the fields without which its row would be blank. */
export function isDrawable(item: unknown): boolean {
  const { type, text, message, name, detail, items, status, pluginId, kind } = fieldsOf(item);
  switch (type) {
    case "user_message":
    case "assistant_message":
    case "reasoning":
      return areTexts(text);
    case "error":
    case "notification":
      return areTexts(message);
    case "tool_call":
      return areTexts(name, status, fieldsOf(detail).type);
    case "todo":
      return Array.isArray(items) && items.every((task) => areTexts(fieldsOf(task).text));
    case "compaction":
      return status === "loading" || status === "completed";
    case "plugin":
      return areTexts(pluginId, kind);
    default:
      return false;
  }
}

/** Returns the start of the first line that is not blank, and marks that there are more. */
export function firstLine(text: string): string {
  const [first = "", ...others] = text.slice(0, 300).trim().split("\n");
  return others.length > 0 || text.length > 300 ? `${first.trimEnd()} …` : first;
}

/** Providers report a failure as a string, as an object with a message, or as anything else. */
export function errorText(error: unknown): string {
  const fields = Object.values(fieldsOf(error));
  const only = fields.length === 1 ? fields[0] : error;
  return typeof only === "string" ? only : JSON.stringify(error, null, 2);
}

/** Returns the text that a row shows when it is open, for Find. */
export function searchedText(item: wire.TimelineItem): string {
  if (!isDrawable(item)) return JSON.stringify(unwrapped(item), null, 2) ?? "";
  switch (item.type) {
    case "tool_call":
      return [...textsOfCall(item), item.error == null ? "" : errorText(item.error)].join("\n");
    case "todo":
      return item.items.map((task) => task.text).join("\n");
    case "error":
    case "notification":
      return item.message;
    case "plugin":
      return JSON.stringify(item.data, null, 2) ?? "";
    case "compaction":
      return "";
    default:
      return item.text;
  }
}

function textsOfCall({ name, detail, agentMessage }: wire.ToolCallItem): string[] {
  if (agentMessage) return textsIn(agentMessage.text);
  if (detail.type === "unknown") {
    const values = [name, detail.input ?? "", detail.output ?? ""];
    return values.map((value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2)));
  }
  if (detail.type === "edit" && areTexts(detail.unifiedDiff ?? "", detail.oldString ?? "", detail.newString ?? "")) {
    return [detail.filePath, linesOfEdit(detail).map((line) => line.text).join("\n")];
  }
  return textsIn(detail);
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return Object.entries(fieldsOf(value)).flatMap(([key, field]) => (UNDRAWN.has(key) ? [] : textsIn(field)));
}
