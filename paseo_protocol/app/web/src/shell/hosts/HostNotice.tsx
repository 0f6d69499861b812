import { useState } from "preact/hooks";

import type { Host } from "../../contract";
import { call } from "../../engine";
import { Button, Field, Notice, showError } from "../../ui";
import { FormDialog } from "../FormDialog";
import { useNow } from "../useNow";
import { Remember } from "./Remember";

/** Says why a host is not connected, and offers what the user can do about it. `lead` comes before the reason. */
export function HostNotice({ host, lead }: { host: Host; lead?: string }) {
  const [isAsking, setAsking] = useState(false);
  if (!host.reason) return null;
  const retry = () => void call("reconnect", { host: host.id }).catch(showError);
  const action = host.needsPassword ? (
    <Button small onClick={() => setAsking(true)}>
      Enter password
    </Button>
  ) : (
    <>
      {host.retryAt !== null && <Countdown until={host.retryAt} />}
      <Button small icon="retry" busy={host.status === "connecting"} onClick={retry}>
        Retry
      </Button>
    </>
  );
  return (
    <>
      <Notice tone="warning" icon={host.needsPassword ? "shield" : "offline"} action={action}>
        {lead && <strong>{lead} </strong>}
        {host.reason}
      </Notice>
      {isAsking && <PasswordDialog host={host} onClose={() => setAsking(false)} />}
    </>
  );
}

function Countdown({ until }: { until: number }) {
  const seconds = Math.ceil((until - useNow(1000)) / 1000);
  return <span class="hint host-countdown">{seconds > 1 && `Again in ${seconds} s`}</span>;
}

function PasswordDialog({ host, onClose }: { host: Host; onClose: () => void }) {
  const [password, setPassword] = useState("");
  const [remember, setRemember] = useState(false);
  const connect = () => call("reconnect", { host: host.id, password, remember });
  return (
    <FormDialog title={`Connect to ${host.label}`} verb="Connect" action={connect} onClose={onClose}>
      <Field label="Password">
        {(control) => (
          <input
            {...control}
            type="password"
            required
            autofocus
            autocomplete="current-password"
            value={password}
            onInput={(event) => setPassword(event.currentTarget.value)}
          />
        )}
      </Field>
      <Remember secret="password" checked={remember} onChange={setRemember} />
    </FormDialog>
  );
}
