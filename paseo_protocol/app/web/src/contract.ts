// Everything that passes between the view and the Python class `App`. Both sides send JSON.
import type * as wire from "./generated/wire";

/** Follows from the host's address, so it is the same in every tab and after a reload. It is safe in a URL. */
export type HostId = string;

/** Names an agent's timeline or, with `subagent`, that of one of its subagents. */
export interface TimelineRef {
  host: HostId;
  agent: string;
  subagent?: string;
}

export interface Host {
  id: HostId;
  label: string;
  /** Where it is, with no secret in it. */
  address: string;
  status: "connecting" | "connected" | "lost" | "refused";
  /** Why it is not connected, or why its agents could not be listed, as a sentence for the user. */
  reason: string | null;
  needsPassword: boolean;
  /** When the next attempt begins, in milliseconds since 1970. */
  retryAt: number | null;
  version: string | null;
  /** What the host is too old for. The view hides these controls, and says so in one place. */
  missing: { ability: Ability; description: string }[];
  /** False while its lists come from the cache or from a connection that was lost. */
  isCurrent: boolean;
  isRemembered: boolean;
  /** False until the daemon has listed its workspaces. */
  areWorkspacesKnown: boolean;
}

export type Ability = "steer" | "outline" | "subagents" | "projects";

export interface Project {
  id: string;
  name: string;
  path: string;
}

export interface Workspace {
  id: string;
  project: string;
  name: string;
  path: string;
  branch: string | null;
  isGit: boolean;
  changes: { additions: number; deletions: number } | null;
}

export interface Agent {
  id: string;
  workspace: string | null;
  title: string;
  provider: string;
  model: string | null;
  mode: string | null;
  modes: Choice[];
  cwd: string;
  status: "starting" | "idle" | "running" | "error" | "closed" | "unknown";
  attention: "permission" | "finished" | "error" | null;
  error: string | null;
  updatedAt: string;
  /** Always empty while the host is not current. */
  requests: Request[];
}

export interface Choice {
  id: string;
  label: string;
  description?: string;
}

/** Something that an agent waits for an answer to. */
export type Request = { id: string; title: string } & (
  | { kind: "permission"; description: string | null; detail: wire.ToolCallDetail | null; actions: Action[] }
  | { kind: "plan"; text: string; actions: Action[] }
  | { kind: "questions"; questions: Question[] }
);

export interface Action {
  id: string;
  label: string;
  allows: boolean;
}

export interface Question {
  header: string;
  text: string;
  options: { label: string; description: string | null }[];
  allowsSeveral: boolean;
  allowsOther: boolean;
  isOptional: boolean;
  /** True if the answer should be hidden as it is typed. */
  isSecret: boolean;
  placeholder: string | null;
}

export interface Picture {
  mimeType: string;
  /** The picture's bytes, in base64. */
  data: string;
}

export interface Row {
  id: number;
  /** As on the wire. Its `type` may be one that these types do not have, and then any field may be missing. */
  item: wire.TimelineItem;
  timestamp: string;
  seq: number | null;
  /** True for a prompt that the daemon has not confirmed. */
  isPending?: boolean;
  pictures?: Picture[];
}

/** The item of a row that does not fit its schema. It stands where a `wire.TimelineItem` would. */
export interface UnfitItem {
  type: "replica_cache.unfit";
  raw: unknown;
  reason: string;
}

/** Each position counts the edits before it. */
export type Edit =
  | { edit: "insert"; position: number; row: Row }
  | { edit: "update"; position: number; row: Row }
  | { edit: "append"; position: number; text: string; timestamp: string }
  | { edit: "remove"; position: number }
  | { edit: "clear" };

export interface TimelineState {
  status: "loading" | "cached" | "catching-up" | "current" | "failed";
  reason: string | null;
  hasOlder: boolean;
  isLoadingOlder: boolean;
  /** True after a jump, until the reader returns to the latest rows. */
  isDetached: boolean;
  /**
   * The ranges of `seq` that are not loaded between the rows of a jump and later ones. The view must mark each,
   * before the first row whose `seq` is above `last`, and can fill it with `loadGap`.
   */
  gaps: { first: number; last: number }[];
  turn: { startedAt: string | null; isStopping: boolean } | null;
  subagents: { id: string; title: string; status: string; toolCall: string | null }[];
}

/** A prompt that waits for the running turn to end, or that could not be sent. */
export interface Unsent {
  id: string;
  agent: string;
  text: string;
  pictures: Picture[];
  status: "queued" | "failed";
  reason: string | null;
}

export interface Provider extends Choice {
  unavailable: string | null;
  models: Choice[];
  modes: Choice[];
  defaultModel: string | null;
  defaultMode: string | null;
}

/** What `App` tells the view. Updates arrive in batches, and must be applied in order. */
export type Update =
  | { type: "hosts"; hosts: Host[] }
  | { type: "projects"; host: HostId; changed: Project[]; removed: string[] }
  | { type: "workspaces"; host: HostId; changed: Workspace[]; removed: string[] }
  | { type: "agents"; host: HostId; changed: Agent[]; removed: string[] }
  | { type: "rows"; timeline: TimelineRef; edits: Edit[] }
  | { type: "timeline"; timeline: TimelineRef; state: TimelineState }
  | { type: "unsent"; host: HostId; prompts: Unsent[] }
  | { type: "attention"; host: HostId; agent: string; title: string; body: string }
  | { type: "diff"; host: HostId; workspace: string; files: wire.DiffFile[]; error: string | null }
  | { type: "terminals"; host: HostId; workspace: string; terminals: { id: string; name: string }[] }
  /** `data` is base64. With `reset`, it replaces the screen. */
  | { type: "terminal"; host: HostId; terminal: string; data: string; reset: boolean; exited: boolean }
  /**
   * Asks the page to keep `text` under `key`, or to remove the key. `start` gets it back.
   *
   * `rambla.cache.HOST` is the replica cache, which the view may paint before Python has loaded:
   * `{replicaCache: 1, hosts: [{host, agent: {id}, rows: [{item, timestamp}]}]}`.
   */
  | { type: "store"; key: string; text: string | null }
  | { type: "result"; id: number; value: unknown }
  | { type: "failure"; id: number; message: string };

type On<Fields = unknown> = { host: HostId } & Fields;

/** What the view may ask. Each is sent as `{id, name, arguments}`, and gets one `result` or `failure`. */
export interface Commands {
  /** `page.host` is `location.host`, and `page.isSecure` is true on an https page. */
  start(a: {
    stored: Record<string, string>;
    hint: Hint | null;
    page: { host: string; isSecure: boolean; isPhone?: boolean };
  }): null;
  /** Another tab or window changed what is stored under `key`. */
  storageChanged(a: { key: string; text: string | null }): null;
  /**
   * `address` may be a pairing link. The password or link is stored only with `remember`.
   * It fails only for text that is no address. Whether the host connects shows in `hosts`.
   */
  addHost(a: { address: string; password?: string; remember: boolean }): HostId;
  removeHost(a: On): null;
  reconnect(a: On<{ password?: string; remember?: boolean }>): null;
  setForeground(a: { foreground: boolean }): null;
  /** The user pressed a key or touched the page. Send it at most every few seconds. */
  noteActivity(a: Record<string, never>): null;
  /** The page was frozen or offline, so what it knows may be out of date. */
  wake(a: Record<string, never>): null;

  /** Replaces the set of timelines on screen. One that is new to the set begins with `clear` and all its rows. */
  show(a: { timelines: TimelineRef[] }): null;
  /** The results of `loadOlder`, `loadGap` and `jump` come after the rows that they load. */
  loadOlder(a: TimelineRef): null;
  /** Loads a page at one side of the gap that begins at `first`. */
  loadGap(a: TimelineRef & { first: number; side: "top" | "bottom" }): null;
  outline(a: TimelineRef): { seq: number; text: string; timestamp: string }[];
  jump(a: TimelineRef & { seq: number }): null;
  returnToLatest(a: TimelineRef): null;

  providers(a: On<{ cwd?: string }>): Provider[];
  createAgent(
    a: On<{ provider: string; model?: string; mode?: string; cwd: string; workspace?: string; worktree?: string; prompt?: string }>,
  ): string;
  renameAgent(a: On<{ agent: string; title: string }>): null;
  setMode(a: On<{ agent: string; mode: string }>): null;
  archiveAgent(a: On<{ agent: string }>): null;

  /** Its result says that the prompt is in the outbox. If it cannot be sent, it shows in `unsent`. */
  send(a: On<{ agent: string; text: string; pictures: Picture[]; ifRunning: "interrupt" | "steer" | "queue" }>): null;
  retryUnsent(a: On<{ id: string }>): null;
  discardUnsent(a: On<{ id: string }>): null;
  stop(a: On<{ agent: string }>): null;
  /** Give `action` for a permission or a plan, and `answers` for questions. No answer dismisses the questions. */
  answer(a: On<{ agent: string; request: string; action?: string; answers?: string[][]; message?: string }>): null;

  watchDiff(a: On<{ workspace: string; against: "uncommitted" | "base" }>): null;
  unwatchDiff(a: On<{ workspace: string }>): null;
  /** A `terminals` update follows now and after each change, until another workspace of the host is listed. */
  listTerminals(a: On<{ workspace: string }>): null;
  createTerminal(a: On<{ workspace: string }>): string;
  killTerminal(a: On<{ terminal: string }>): null;
  openTerminal(a: On<{ terminal: string; rows: number; columns: number }>): null;
  closeTerminal(a: On<{ terminal: string }>): null;
  typeInTerminal(a: On<{ terminal: string; text: string }>): null;
  resizeTerminal(a: On<{ terminal: string; rows: number; columns: number }>): null;
}

/** What a daemon that hosts the page writes into it (T15.12). */
export interface Hint {
  listen: string;
  useTls: boolean;
  label?: string;
}
