import { useState } from "preact/hooks";

import { call } from "../../engine";
import { navigate, offeredLink } from "../../state";
import { FormDialog } from "../FormDialog";
import { Remember } from "./Remember";

/** Asks before using a pairing link from the URL, since any site can send the user here with one. */
export function OfferDialog({ link }: { link: string }) {
  const [remember, setRemember] = useState(false);
  const offer = describe(link);

  async function connect() {
    await call("addHost", { address: link, remember });
    navigate({ page: "hosts" });
  }

  return (
    <FormDialog
      title="Connect to this host?"
      verb="Connect"
      cautious
      action={connect}
      onClose={() => (offeredLink.value = null)}
    >
      <p>You opened a pairing link. Connect only if you made it, or trust who did: that host will get your prompts.</p>
      {offer && (
        <dl class="host-offer">
          <dt>Host</dt>
          <dd>{offer.server}</dd>
          <dt>Relay</dt>
          <dd>{offer.relay}</dd>
        </dl>
      )}
      <Remember secret="link" checked={remember} onChange={setRemember} />
    </FormDialog>
  );
}

/** Reads the link only to show where it leads. The engine says what is wrong with one that is damaged. */
function describe(link: string): { server: string; relay: string } | null {
  try {
    const encoded = link.split("#offer=")[1]!.replaceAll("-", "+").replaceAll("_", "/");
    const { serverId, relay } = JSON.parse(atob(encoded)) as { serverId: unknown; relay: { endpoint: unknown } };
    return { server: String(serverId), relay: String(relay.endpoint) };
  } catch {
    return null;
  }
}
