import { signal } from "@preact/signals";
import { render } from "preact";

import { loading, onUpdates, startEngine } from "./engine";

const seen = signal<string[]>([]);

function Page() {
  return (
    <main>
      <h1>Rambla</h1>
      <p role="status">{loading.value.reason ?? loading.value.stage}</p>
      <pre>{seen.value.join("\n")}</pre>
    </main>
  );
}

onUpdates((updates) => (seen.value = [...seen.value, ...updates.map((update) => JSON.stringify(update))]));
startEngine();
render(<Page />, document.getElementById("app")!);
