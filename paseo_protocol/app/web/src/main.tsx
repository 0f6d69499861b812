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

void readCachedAgents().then(([latest]) => {
  // The installed app starts without a fragment, and so does a bookmark. Both resume where the user was.
  if (latest && !location.hash) navigate({ page: "agent", host: latest.host, agent: latest.id }, { replace: true });
  render(<Shell />, document.getElementById("app")!);
});
