import { loading } from "../engine";
import { Button } from "../ui";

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
    </div>
  );
}
