import { useState } from "preact/hooks";

import { call } from "../../engine";
import { navigate } from "../../state";
import { Button, Field, Notice, useAction } from "../../ui";
import { Remember } from "./Remember";

const BLANK = { address: "", password: "", remember: false };

export function AddHostForm() {
  const [form, setForm] = useState(BLANK);
  const { run, busy, error } = useAction();
  const [submitted, setSubmitted] = useState(form);
  const isLink = form.address.includes("#offer=");
  const canRemember = isLink || form.password !== "";

  function submit(event: Event) {
    event.preventDefault();
    setSubmitted(form);
    run(async () => {
      const remember = canRemember && form.remember; // A hidden checkbox must not count as ticked.
      await call("addHost", { address: form.address.trim(), password: form.password || undefined, remember });
      setForm(BLANK);
      navigate({ page: "hosts" }); // The form is also on the first page, and the host's state is shown here.
    });
  }

  return (
    <form class="form" aria-label="Add a host" onSubmit={submit}>
      <div class="page-fields">
        <Field label="Address or pairing link">
          {(control) => (
            <input
              {...control}
              required
              placeholder="localhost:6767"
              inputMode="url"
              autocomplete="off"
              autocapitalize="off"
              spellcheck={false}
              value={form.address}
              onInput={(event) => setForm({ ...form, address: event.currentTarget.value })}
            />
          )}
        </Field>
        <Field label="Password">
          {(control) => (
            <input
              {...control}
              type="password"
              placeholder="Only if the host has one"
              autocomplete="off"
              value={form.password}
              onInput={(event) => setForm({ ...form, password: event.currentTarget.value })}
            />
          )}
        </Field>
      </div>
      {canRemember && (
        <Remember
          secret={isLink ? "link" : "password"}
          checked={form.remember}
          onChange={(remember) => setForm({ ...form, remember })}
        />
      )}
      {error && form === submitted && <Notice tone="danger">{error}</Notice>}
      <div class="actions">
        <Button type="submit" variant="primary" busy={busy}>
          Connect
        </Button>
      </div>
    </form>
  );
}
