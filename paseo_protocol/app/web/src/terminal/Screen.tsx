import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { HostId } from "../contract";
import { hostOf, isDark, isTouch } from "../state";
import { Button, Notice } from "../ui";
import type { Emulator } from "./emulator";
import { Keys } from "./Keys";

interface Props {
  host: HostId;
  terminal: string;
  takesFocus: boolean;
  isForScreenReader: boolean;
  /** The terminal has ended, and the user has seen enough of it. */
  onClose: () => void;
}

/** Shows one terminal. The emulator is large, so it is loaded only now. */
export function Screen({ host, terminal, takesFocus, isForScreenReader, onClose }: Props) {
  const hint = useId();
  const box = useRef<HTMLDivElement>(null);
  const [emulator, setEmulator] = useState<Emulator | null>(null);
  const [hasFailed, setFailed] = useState(false);

  useLayoutEffect(() => {
    let isMounted = true;
    let started: Emulator | undefined;
    import("./emulator").then(
      ({ Emulator }) => {
        if (isMounted) setEmulator((started = new Emulator(box.current!, { host, terminal }, hint)));
      },
      () => setFailed(true),
    );
    return () => {
      isMounted = false;
      started?.dispose();
    };
  }, [host, terminal]);

  const hasEnded = emulator?.hasEnded.value ?? false;
  const isConnected = hostOf(host)?.status === "connected";
  const takesKeys = isConnected && !hasEnded;
  useLayoutEffect(
    () => emulator?.configure({ takesKeys, isForScreenReader, isDark: isDark.value }),
    [emulator, takesKeys, isForScreenReader, isDark.value],
  );
  useLayoutEffect(() => {
    if (takesFocus) emulator?.focus();
  }, [emulator, takesFocus]);

  const close = (
    <Button small onClick={onClose}>
      Close
    </Button>
  );
  return (
    <>
      {hasFailed && <Notice tone="danger">The terminal could not be loaded. Check the connection, and reload.</Notice>}
      <div class="terminal-frame">
        <div ref={box} class="terminal-box" />
        {hasEnded && <Notice action={close}>This terminal has ended.</Notice>}
        {!hasEnded && !isConnected && <Notice icon="offline">Keys are not sent until the host is back.</Notice>}
      </div>
      <p id={hint} class="hint terminal-hint" hidden={isTouch.value}>
        To leave the terminal by keyboard, press Escape and then Tab.
      </p>
      {/* The keys are there from the start, so that the terminal opens at the size that it will keep. */}
      {isTouch.value && <Keys emulator={emulator} />}
    </>
  );
}
