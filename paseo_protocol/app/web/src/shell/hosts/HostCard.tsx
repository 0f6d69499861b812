import { useState } from "preact/hooks";

import { discardDrafts } from "../../composer/draft";
import type { Host } from "../../contract";
import { call } from "../../engine";
import { hrefOf, listsOf } from "../../state";
import { Icon, Menu, type MenuItem, Notice, showError } from "../../ui";
import { FormDialog } from "../FormDialog";
import { hostStatus, StatusBadge } from "../status";
import { HostNotice } from "./HostNotice";

export function HostCard({ host }: { host: Host }) {
  const [isRemoving, setRemoving] = useState(false);
  const count = listsOf(host.id).agents.value.size;
  const items: MenuItem[] = [{ label: "Remove…", icon: "trash", danger: true, onSelect: () => setRemoving(true) }];
  if (!host.isRemembered) {
    const remember = () => void call("reconnect", { host: host.id, remember: true }).catch(showError);
    items.unshift({
      label: "Remember on this device",
      description: "Stores its password or link",
      icon: "shield",
      onSelect: remember,
    });
  }
  const facts = [
    host.address !== host.label && host.address,
    host.version && `Paseo ${host.version}`,
    !host.isRemembered && "Not remembered",
  ];

  return (
    <section class="host" aria-label={host.label}>
      <header>
        <Icon name="host" size={18} />
        <h2 class="truncate">{host.label}</h2>
        <span role="status">
          <StatusBadge status={hostStatus(host)} />
        </span>
        <Menu label={`Actions for ${host.label}`} items={items} />
        <p class="hint">
          {facts.filter(Boolean).join(" · ")}
          {host.isCurrent && (
            <>
              {" · "}
              <a href={hrefOf({ page: "home" })}>{count === 1 ? "1 agent" : `${count} agents`}</a>
            </>
          )}
        </p>
      </header>
      <HostNotice host={host} />
      {host.missing.length > 0 && (
        <Notice>
          Update the host to get:
          <ul>
            {host.missing.map(({ description }) => (
              <li>{description}</li>
            ))}
          </ul>
        </Notice>
      )}
      {isRemoving && (
        <FormDialog
          title="Remove this host?"
          verb="Remove"
          danger
          action={() => call("removeHost", { host: host.id }).then(() => discardDrafts(host.id))}
          onClose={() => setRemoving(false)}
        >
          <p>
            This device forgets {host.label}, with its password or link, its drafts and any prompts that were not
            sent. Its agents keep running.
          </p>
        </FormDialog>
      )}
    </section>
  );
}
