import { Button, Icon } from "../ui";
import type { Emulator } from "./emulator";

const ARROWS = [
  { name: "Left", icon: "chevron-left", code: "D" },
  { name: "Down", icon: "chevron-down", code: "B" },
  { name: "Up", icon: "chevron-up", code: "A" },
  { name: "Right", icon: "chevron-right", code: "C" },
] as const;

/** The keys that an on-screen keyboard lacks. Pressing one leaves the focus, and so the keyboard, where it is. */
export function Keys({ emulator }: { emulator: Emulator | null }) {
  function toggleControl() {
    if (!emulator) return;
    emulator.isControlHeld.value = !emulator.isControlHeld.peek();
    emulator.focus();
  }
  return (
    <div class="terminal-keys" role="group" aria-label="Extra keys" onMouseDown={(event) => event.preventDefault()}>
      <Button onClick={() => emulator?.press("\x1b")}>Esc</Button>
      <Button onClick={() => emulator?.press("\t")}>Tab</Button>
      <Button aria-pressed={emulator?.isControlHeld.value ?? false} onClick={toggleControl}>
        Ctrl
      </Button>
      {ARROWS.map(({ name, icon, code }) => (
        <Button aria-label={name} onClick={() => emulator?.pressArrow(code)}>
          <Icon name={icon} />
        </Button>
      ))}
    </div>
  );
}
