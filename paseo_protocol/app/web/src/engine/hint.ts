// Reads where the daemon is from the script that a hosting daemon adds to the page (T15.12).
import type { Hint } from "../contract";

const NAME = "__PASEO_INITIAL_DAEMON_CONNECTION__";
const ASSIGNMENT = new RegExp(`^\\s*window\\.${NAME}\\s*=\\s*(\\{.*\\})[\\s;]*$`, "s");

export function injectedHint(): Hint | null {
  const found: unknown = Reflect.get(window, NAME) ?? valueInBlockedScript();
  const { listen, useTls, label } = (found ?? {}) as Record<string, unknown>;
  if (typeof listen !== "string") return null;
  return { listen, useTls: useTls === true, label: typeof label === "string" ? label : undefined };
}

/** The content security policy keeps the script from running, but its text is still in the document. */
function valueInBlockedScript(): unknown {
  for (const script of document.head.querySelectorAll("script")) {
    const json = ASSIGNMENT.exec(script.text)?.[1];
    try {
      if (json) return JSON.parse(json);
    } catch {
      console.warn("The host's hint is not JSON.");
    }
  }
  return null;
}
