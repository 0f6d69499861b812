import { useEffect } from "preact/hooks";

import { hosts, navigate } from "../../state";
import { Empty } from "../../ui";
import { HostNotice } from "../hosts/HostNotice";
import { HostsPage } from "../hosts/HostsPage";
import { Page } from "../Page";
import { folderName } from "../words";
import { workspaceAt } from "./paths";

/** Leads to the workspace of a folder, or to a new agent there. It leaves the history, so a reload does not repeat it. */
export function OpenFolderPage({ path }: { path: string }) {
  // The host that serves the page comes first, and the folder is on that machine.
  const host = hosts.value[0];
  const isListed = host?.isCurrent && host.areWorkspacesKnown;
  useEffect(() => {
    if (!isListed) return;
    const workspace = workspaceAt(host.id, path);
    if (workspace) navigate({ page: "workspace", host: host.id, workspace: workspace.id }, { replace: true });
    else navigate({ page: "new", host: host.id, path }, { replace: true });
  }, [isListed, path]);

  if (!host) return <HostsPage />;
  return (
    <Page title={folderName(path)} notices={<HostNotice host={host} />}>
      <Empty icon={host.reason ? "folder" : "spinner"} title={host.reason ? "Waiting for the host" : "Opening…"}>
        {path}
      </Empty>
    </Page>
  );
}
