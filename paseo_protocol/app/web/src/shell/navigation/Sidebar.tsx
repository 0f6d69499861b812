import "./navigation.css";

import { useLayoutEffect, useRef } from "preact/hooks";

import { areHostsKnown, attentionCount, hosts, hrefOf, isApple, isTouch, route } from "../../state";
import { Icon, IconButton, showError } from "../../ui";
import { permission, setNotifying } from "../notifications";
import { closeOverlay, overlay } from "../overlays";
import { Progress } from "../Startup";
import { hostStatus, StatusIcon } from "../status";
import { HostTree } from "./HostTree";
import { NavLink } from "./NavLink";
import { newAgentRoute } from "./shortcuts";

export function Sidebar({ onClose }: { onClose?: () => void }) {
  return (
    <nav class="sidebar" aria-label="Sidebar">
      <div class="sidebar-top">
        <img src="./icon.svg" alt="" width={20} height={20} />
        <strong>Rambla</strong>
        {onClose && <IconButton icon="close" label="Close the sidebar" onClick={onClose} />}
      </div>
      <div class="sidebar-links">
        <NavLink to={newAgentRoute()} isCurrent={route.value.page === "new"}>
          <Icon name="plus" />
          <span class="truncate">New agent</span>
        </NavLink>
        <button type="button" class="nav-row" onClick={() => (overlay.value = "palette")}>
          <Icon name="search" />
          <span class="truncate">Go to…</span>
          {!isTouch.value && (
            <kbd class="shell-key" aria-hidden>
              {isApple ? "⌘K" : "Ctrl K"}
            </kbd>
          )}
        </button>
        <NavLink to={{ page: "home" }}>
          <Icon name="list" />
          <span class="truncate">Overview</span>
          {attentionCount.value > 0 && (
            <span class="nav-count">
              {attentionCount.value}
              <span class="visually-hidden"> waiting</span>
            </span>
          )}
        </NavLink>
      </div>
      <div class="sidebar-scroll">
        {areHostsKnown.value ? hosts.value.map((host) => <HostTree key={host.id} host={host} />) : <Progress />}
      </div>
      <div class="sidebar-bottom">
        <HostsLink />
        {permission.value === "default" && (
          <IconButton
            icon="bell"
            label="Turn on notifications"
            onClick={() => void setNotifying(true).catch(showError)}
          />
        )}
        <IconButton icon="settings" label="Settings" onClick={() => (overlay.value = "settings")} />
      </div>
    </nav>
  );
}

function HostsLink() {
  const all = hosts.value;
  const worst = all.find((host) => host.status !== "connected") ?? all[0];
  const connected = all.filter((host) => host.status === "connected").length;
  return (
    <NavLink to={{ page: "hosts" }}>
      <Icon name="host" />
      <span>Hosts</span>
      <span class="truncate hint">{all.length > 1 ? `${connected} of ${all.length}` : worst?.label}</span>
      {worst && <StatusIcon status={hostStatus(worst)} />}
    </NavLink>
  );
}

/** The sidebar on a phone. As a modal dialog it holds the focus, and Escape or Android's Back closes it. */
export function Drawer() {
  const element = useRef<HTMLDialogElement>(null);
  const isOpen = overlay.value === "drawer";
  useLayoutEffect(() => (isOpen ? element.current!.showModal() : element.current!.close()), [isOpen]);

  function closeUnlessInside({ target }: Event) {
    const isBackdrop = target === element.current;
    if (isBackdrop || (target as Element).closest("a")?.hash === hrefOf(route.value)) closeOverlay();
  }

  return (
    <dialog
      ref={element}
      class="sidebar-drawer"
      aria-label="Sidebar"
      onClose={() => overlay.value === "drawer" && closeOverlay()}
      onClick={closeUnlessInside}
    >
      <Sidebar onClose={closeOverlay} />
    </dialog>
  );
}
