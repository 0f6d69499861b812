import "./hosts.css";

import { hosts } from "../../state";
import { Page, PageBody } from "../Page";
import { AddHostForm } from "./AddHostForm";
import { HostCard } from "./HostCard";

export function HostsPage() {
  const isFirst = hosts.value.length === 0;
  return (
    <Page title="Hosts">
      <PageBody>
        {hosts.value.map((host) => (
          <HostCard key={host.id} host={host} />
        ))}
        <section key="add" class="host-add">
          <h2>{isFirst ? "Connect to a host" : "Add a host"}</h2>
          <p class="muted">
            A host is a machine that runs a Paseo daemon.{" "}
            {isFirst && (
              <>
                To look around without one, run <code>paseoctl app --demo</code>.
              </>
            )}
          </p>
          <AddHostForm />
        </section>
      </PageBody>
    </Page>
  );
}
