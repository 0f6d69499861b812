import { useEffect, useState } from "preact/hooks";

import { loading } from "../engine";
import { Button } from "../ui";

/** A start that makes no progress for this long may be stuck. */
const PATIENCE_MS = 20_000;
const STALLS = {
  downloading: "The download has stalled. Check the connection.",
  starting: "This takes longer than usual.",
  ready: "The browser's storage does not answer. Close Rambla's other tabs.",
};

/** Fills the window while Python loads, unless there is a cached agent to show. */
export function Startup() {
  const { reason } = loading.value;
  return (
    <main class="startup">
      <img src="./icon.svg" alt="" width={52} height={52} />
      <h1>{reason ? "Rambla could not start" : "Rambla"}</h1>
      {reason ? (
        <>
          <p role="alert">{reason}</p>
          <Button variant="primary" icon="retry" onClick={() => location.reload()}>
            Reload
          </Button>
        </>
      ) : (
        <Progress />
      )}
    </main>
  );
}

export function Progress() {
  const { stage, fraction } = loading.value;
  const [isStalled, setStalled] = useState(false);
  useEffect(() => {
    setStalled(false);
    const timer = setTimeout(() => setStalled(true), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [stage, fraction]);
  if (stage === "failed") return null;
  const label = stage === "downloading" ? "Loading" : "Starting";
  const percent = stage === "downloading" ? Math.round(fraction * 100) : undefined;
  return (
    <div class="startup-progress">
      <div role="progressbar" aria-label={label} aria-valuenow={percent}>
        <div style={{ width: `${percent ?? 100}%` }} />
      </div>
      <p class="hint">
        {label}… {percent ? `${percent}%` : ""}
      </p>
      {isStalled && (
        <>
          <p class="hint" role="status">
            {STALLS[stage]}
          </p>
          <Button small icon="retry" onClick={() => location.reload()}>
            Reload
          </Button>
        </>
      )}
    </div>
  );
}
