import "./shell.css";

import { useEffect, useErrorBoundary } from "preact/hooks";

import { loading } from "../engine";
import { areHostsKnown, hostOf, hrefOf, isNarrow, offeredLink, type Route, route } from "../state";
import { cachedAgents } from "../state/cached";
import { Button, Empty, messageOf, Toasts } from "../ui";
import { AgentPage } from "./agents/AgentPage";
import { NewAgentPage } from "./agents/NewAgentPage";
import { OverviewPage } from "./agents/OverviewPage";
import { HostsPage } from "./hosts/HostsPage";
import { OfferDialog } from "./hosts/OfferDialog";
import { Palette } from "./navigation/Palette";
import { handleShortcut } from "./navigation/shortcuts";
import { Drawer, Sidebar } from "./navigation/Sidebar";
import { announcement } from "./notifications";
import { overlay } from "./overlays";
import { focusHeading, NotFound, Page } from "./Page";
import { SettingsDialog } from "./SettingsDialog";
import { Startup } from "./Startup";
import { OpenFolderPage } from "./workspaces/OpenFolderPage";
import { WorkspacePage } from "./workspaces/WorkspacePage";

/** The whole view: the sidebar, the page of the route, and what lies over them. */
export function Shell() {
  useEffect(() => {
    addEventListener("keydown", handleShortcut);
    return () => removeEventListener("keydown", handleShortcut);
  }, []);

  const at = route.value;
  const isCached =
    at.page === "agent" && cachedAgents.value.some(({ host, id }) => host === at.host && id === at.agent);
  if (!areHostsKnown.value && !isCached) return <Startup />;
  return (
    <div class="shell" aria-busy={!areHostsKnown.value && loading.value.stage !== "failed"}>
      <button type="button" class="button primary shell-skip" onClick={focusHeading}>
        Skip to the page
      </button>
      {isNarrow.value ? <Drawer /> : <Sidebar />}
      <GuardedPage key={hrefOf(at.page === "workspace" ? { ...at, tab: undefined } : at)} at={at} />
      {overlay.value === "palette" && <Palette />}
      {overlay.value === "settings" && <SettingsDialog />}
      {offeredLink.value && <OfferDialog key={offeredLink.value} link={offeredLink.value} />}
      <Toasts />
      <div class="visually-hidden" aria-live="polite">
        {announcement}
      </div>
    </div>
  );
}

/** A fault in one page leaves the sidebar and the other pages usable. */
function GuardedPage({ at }: { at: Route }) {
  const [fault, retry] = useErrorBoundary(reportError) as [unknown, () => void];
  if (!fault) return pageAt(at);
  return (
    <Page title="Error">
      <Empty icon="alert" title="This page could not be drawn" action={<Button onClick={retry}>Try again</Button>}>
        {messageOf(fault)}
      </Empty>
    </Page>
  );
}

function pageAt(at: Route) {
  if ("host" in at && areHostsKnown.value && !hostOf(at.host)) {
    return (
      <NotFound title="This host is not in your list" to={{ page: "hosts" }} link="Add a host">
        It was removed, or its pairing link was not remembered.
      </NotFound>
    );
  }
  switch (at.page) {
    case "home":
      return <OverviewPage />;
    case "hosts":
      return <HostsPage />;
    case "open":
      return <OpenFolderPage path={at.path} />;
    case "new":
      return <NewAgentPage host={hostOf(at.host)!} path={at.path} workspace={at.workspace} />;
    case "agent":
      return <AgentPage host={at.host} agent={at.agent} subagent={at.subagent} />;
    case "workspace":
      return <WorkspacePage host={hostOf(at.host)!} workspace={at.workspace} tab={at.tab} />;
    case "unknown":
      return <NotFound title="There is no such page">The address may be cut short or mistyped.</NotFound>;
  }
}
