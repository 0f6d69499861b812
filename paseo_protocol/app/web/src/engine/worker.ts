// The worker in which Python runs. Commands come in as JSON text, and batches of updates go out the same way.
import type { FromWorker } from ".";
import { newBox } from "./box";
import { loadPython } from "./python";

type Handle = (command: string) => void;

interface BrowserModule {
  start(emit: (updates: string) => void, box: typeof newBox): Handle;
}

const tell = (message: FromWorker) => postMessage(message);
const waiting: string[] = [];
let handle: Handle = (command) => waiting.push(command);

function fail(error: unknown): void {
  console.error(error);
  // The last line of a Python traceback names the cause.
  const cause = (error instanceof Error ? error.message : String(error)).trim().split("\n").at(-1);
  tell({ stage: "failed", fraction: 0, reason: `Rambla's engine stopped: ${cause}` });
}

onmessage = ({ data }: MessageEvent<string>) => handle(data);

loadPython((fraction) => tell({ stage: fraction < 1 ? "downloading" : "starting", fraction, reason: null }), fail)
  .then((python) => {
    handle = (python.pyimport("paseo_protocol.app.browser") as BrowserModule).start(tell, newBox);
    tell({ stage: "ready", fraction: 1, reason: null });
    for (const command of waiting.splice(0)) handle(command);
  })
  .catch(fail);
