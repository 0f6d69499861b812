import { useEffect, useState } from "preact/hooks";

import type { Choice, Host, Provider } from "../../contract";
import { call } from "../../engine";
import { Button, messageOf, Notice } from "../../ui";
import { Select } from "./Select";

interface ProviderChoice {
  provider: string;
  model?: string;
  mode?: string;
}

interface Providers {
  /** Null until the host has answered. */
  offered: Provider[] | null;
  failure: string | null;
  isLoading: boolean;
  /** What the user wants, as far as the host offers it. Null if no provider is available. */
  choice: ProviderChoice | null;
  choose: (choice: ProviderChoice) => void;
  reload: () => void;
}

/** Asks the host for its providers, which can differ by folder, and keeps the user's choice among them. */
export function useProviderChoice(host: Host, cwd: string | undefined, initial: ProviderChoice | null): Providers {
  const [offered, setOffered] = useState<Provider[] | null>(null);
  const [failure, setFailure] = useState<string | null>(null);
  const [attempt, setAttempt] = useState(0);
  const [wanted, choose] = useState(initial);
  useEffect(() => {
    if (!host.isCurrent) return;
    let isLatest = true;
    setFailure(null);
    call("providers", { host: host.id, cwd }).then(
      (providers) => isLatest && setOffered(providers),
      (error) => isLatest && setFailure(messageOf(error)),
    );
    return () => {
      isLatest = false;
    };
  }, [host.id, host.isCurrent, cwd, attempt]);

  const available = offered?.filter(({ unavailable }) => !unavailable) ?? [];
  const provider = available.find(({ id }) => id === wanted?.provider) ?? available[0];
  const kept = provider?.id === wanted?.provider ? wanted : null;
  const choice = provider && {
    provider: provider.id,
    model: firstOffered(provider.models, kept?.model, provider.defaultModel),
    mode: firstOffered(provider.modes, kept?.mode, provider.defaultMode),
  };
  const isLoading = !offered && !failure && !host.reason;
  return { offered, failure, isLoading, choice: choice ?? null, choose, reload: () => setAttempt(attempt + 1) };
}

function firstOffered(choices: Choice[], ...ids: (string | null | undefined)[]): string | undefined {
  return ids.find((id) => choices.some((choice) => choice.id === id)) ?? undefined;
}

export function ProviderFields({ offered, failure, isLoading, choice, choose, reload }: Providers) {
  const again = (
    <Button small icon="retry" onClick={reload}>
      Check again
    </Button>
  );
  if (isLoading) return <Notice icon="spinner">Asking the host for its providers…</Notice>;
  const provider = offered?.find(({ id }) => id === choice?.provider);
  const unavailable = offered?.filter(({ unavailable }) => unavailable) ?? [];
  return (
    <>
      {offered && provider && choice && (
        <div class="page-fields">
          <Select
            label="Provider"
            value={provider.id}
            choices={offered.map((each) =>
              each.unavailable ? { id: each.id, label: `${each.label} (unavailable)`, disabled: true } : each,
            )}
            onChange={(id) => choose({ provider: id })}
          />
          <OptionSelect
            label="Model"
            choices={provider.models}
            value={choice.model}
            onChange={(model) => choose({ ...choice, model })}
          />
          <OptionSelect
            label="Mode"
            choices={provider.modes}
            value={choice.mode}
            onChange={(mode) => choose({ ...choice, mode })}
          />
        </div>
      )}
      {failure && (
        <Notice tone="danger" action={again}>
          {failure}
        </Notice>
      )}
      {offered && !provider && <Notice tone="warning">No provider is available on this host.</Notice>}
      {offered && (unavailable.length > 0 || !provider) && (
        <details class="hint page-unavailable" open={!provider}>
          <summary>Why is a provider unavailable?</summary>
          {unavailable.map(({ label, unavailable }) => (
            <p>
              {label}: {unavailable}
            </p>
          ))}
          {again}
        </details>
      )}
    </>
  );
}

/** Chooses a model or a mode. Without a value, the provider decides. */
function OptionSelect(props: { label: string; choices: Choice[]; value?: string; onChange: (id: string) => void }) {
  const { choices, value } = props;
  if (choices.length === 0) return null;
  return (
    <Select
      {...props}
      hint={choices.find(({ id }) => id === value)?.description}
      value={value ?? ""}
      choices={value ? choices : [{ id: "", label: "The provider's default" }, ...choices]}
    />
  );
}
