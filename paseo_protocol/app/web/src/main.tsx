import "./styles/index.css";

import { render } from "preact";

import { startEngine } from "./engine";
import { followTheme, followViewport } from "./shell/appearance";
import { reportLifecycle } from "./shell/lifecycle";
import { followAttention } from "./shell/notifications";
import { Shell } from "./shell/Shell";
import { navigate } from "./state";
import { readCachedAgents } from "./state/cached";

startEngine();
followTheme();
followViewport();
followAttention();
reportLifecycle();

// Storage can hang, and the page must still be able to say so.
const patience = new Promise<[]>((resolve) => setTimeout(resolve, 2000, []));
void Promise.race([readCachedAgents(), patience]).then(([latest]) => {
  // The installed app starts without a fragment, and so does a bookmark. Both resume where the user was.
  if (latest && !location.hash) navigate({ page: "agent", host: latest.host, agent: latest.id }, { replace: true });
  const root = document.getElementById("app")!;
  root.replaceChildren();
  render(<Shell />, root);
});
