import { useState } from "preact/hooks";

import { messageOf } from "./Toasts";

/** Runs one command at a time for a form or a button, and keeps its failure to show there. */
export function useAction(): { run: (action: () => Promise<unknown>) => void; busy: boolean; error: string | null } {
  const [state, setState] = useState({ busy: false, error: null as string | null });
  function run(action: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true, error: null });
    action().then(
      () => setState({ busy: false, error: null }),
      (error) => setState({ busy: false, error: messageOf(error) }),
    );
  }
  return { run, ...state };
}
