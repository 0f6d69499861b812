import { useEffect, useState } from "preact/hooks";

import { IconButton } from "../ui";

/** Copies `text`. A page on plain HTTP has no clipboard, and gets no button. */
export function CopyButton({ text, label }: { text: string; label: string }) {
  const [outcome, setOutcome] = useState<"Copied" | "Could not copy" | null>(null);
  useEffect(() => {
    if (outcome === null) return;
    const timer = setTimeout(() => setOutcome(null), 1500);
    return () => clearTimeout(timer);
  }, [outcome]);
  if (!isSecureContext) return null;
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setOutcome("Copied"),
      () => setOutcome("Could not copy"),
    );
  const icon = outcome === null ? "copy" : outcome === "Copied" ? "check" : "alert";
  return <IconButton class="copy" small icon={icon} label={outcome ?? label} onClick={() => void copy()} />;
}
