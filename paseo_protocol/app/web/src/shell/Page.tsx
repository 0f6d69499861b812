import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { loading, storageProblem } from "../engine";
import { attentionCount, hrefOf, isNarrow, type Route } from "../state";
import { Button, Empty, IconButton, Notice } from "../ui";
import { pageTitle } from "./notifications";
import { overlay } from "./overlays";

interface PageProps {
  title: string;
  /** Stands after the title, or under it on a phone. */
  details?: ComponentChildren;
  actions?: ComponentChildren;
  /** Notices that stay under the header while the rest scrolls. */
  notices?: ComponentChildren;
  children: ComponentChildren;
}

let isFirstPage = true;

export function focusHeading(): void {
  document.querySelector<HTMLElement>("main h1")?.focus();
}

/** The frame of every page. It names the window, and takes the focus so that a screen reader follows. */
export function Page({ title, details, actions, notices, children }: PageProps) {
  useEffect(() => {
    pageTitle.value = title;
  }, [title]);
  useEffect(() => {
    if (!isFirstPage && !document.activeElement?.closest("main, dialog[open]")) focusHeading();
    isFirstPage = false;
  }, []);

  return (
    <main class="page">
      <header class="page-header">
        {isNarrow.value && <DrawerButton />}
        <div class="page-heading">
          <h1 class="truncate" tabIndex={-1} title={title}>
            {title}
          </h1>
          {details && <div class="page-details">{details}</div>}
        </div>
        {actions}
      </header>
      <div class="page-notices">
        <AppNotices />
        {notices}
      </div>
      {children}
    </main>
  );
}

/** The part of a page that scrolls, with its content in the reading column. */
export function PageBody({ children }: { children: ComponentChildren }) {
  return (
    <div class="page-scroll">
      <div class="page-body column">{children}</div>
    </div>
  );
}

interface NotFoundProps {
  title: string;
  to?: Route;
  link?: string;
  notices?: ComponentChildren;
  children: string;
}

export function NotFound(props: NotFoundProps) {
  const { title, to = { page: "home" }, link = "Go to the overview", notices, children } = props;
  const action = (
    <a class="button secondary" href={hrefOf(to)}>
      {link}
    </a>
  );
  return (
    <Page title="Not found" notices={notices}>
      <Empty icon="search" title={title} action={action}>
        {children}
      </Empty>
    </Page>
  );
}

function DrawerButton() {
  const count = attentionCount.value;
  return (
    <IconButton
      icon="menu"
      label={count ? `Open the sidebar, ${count} waiting` : "Open the sidebar"}
      class={count ? "page-drawer-button marked" : "page-drawer-button"}
      aria-haspopup="dialog"
      onClick={() => (overlay.value = "drawer")}
    />
  );
}

function AppNotices() {
  const reload = (
    <Button small onClick={() => location.reload()}>
      Reload
    </Button>
  );
  return (
    <>
      {loading.value.reason && (
        <Notice tone="danger" action={reload}>
          {loading.value.reason}
        </Notice>
      )}
      {storageProblem.value && <Notice tone="warning">{storageProblem.value}</Notice>}
    </>
  );
}
