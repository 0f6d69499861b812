// Joins xterm.js to a terminal on the host. Load it with `import()`, so that it stays out of the main script.
import { signal } from "@preact/signals";
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";

import type { HostId, Update } from "../contract";
import { call, onUpdates } from "../engine";
import { isApple } from "../state";
import { showError } from "../ui";

/** As a sequence, a reset waits its turn behind the output that xterm has not yet drawn. */
const FULL_RESET = "\x1bc";
const FONT_SIZE = 13;

// xterm needs plain colours, so these repeat `--bg-sunken`, `--text` and `--accent` of tokens.css.
const LIGHT = { background: "#f5f6f7", foreground: "#1a1e21", cursor: "#0f766e", selectionBackground: "#0f766e40" };
const DARK = { background: "#1c1f22", foreground: "#e7e9eb", cursor: "#4fcfbd", selectionBackground: "#4fcfbd40" };

export class Emulator {
  readonly hasEnded = signal(false);
  /** True while the on-screen Ctrl waits for the key that it applies to. */
  readonly isControlHeld = signal(false);

  private readonly xterm: Terminal;
  private readonly resizes: ResizeObserver;
  private readonly stopListening: () => void;
  private wasEscapeLast = false;

  constructor(
    box: HTMLElement,
    private readonly target: { host: HostId; terminal: string },
    hintId: string,
  ) {
    const fontFamily = getComputedStyle(box).getPropertyValue("--font-mono");
    const xterm = new Terminal({ fontFamily, fontSize: FONT_SIZE, scrollback: 5000, minimumContrastRatio: 4.5 });
    const fitter = new FitAddon();
    this.xterm = xterm;
    xterm.loadAddon(fitter);
    xterm.open(box);
    xterm.textarea!.setAttribute("aria-describedby", hintId);
    fitter.fit();
    leaveQueriesToTheHost(xterm);
    scrollByTouch(xterm);

    xterm.attachCustomKeyEventHandler((event) => this.isForTerminal(event));
    xterm.onData((text) => this.send(text));
    xterm.onResize(
      ({ rows, cols }) => void call("resizeTerminal", { ...target, rows, columns: cols }).catch(showError),
    );
    this.resizes = new ResizeObserver(() => fitter.fit());
    this.resizes.observe(box);
    this.stopListening = onUpdates((updates) => updates.forEach((update) => this.apply(update)));
    call("openTerminal", { ...target, rows: xterm.rows, columns: xterm.cols }).catch(showError);
  }

  configure(options: { takesKeys: boolean; isForScreenReader: boolean; isDark: boolean }): void {
    const theme = options.isDark ? DARK : LIGHT;
    this.xterm.options = {
      disableStdin: !options.takesKeys,
      screenReaderMode: options.isForScreenReader,
      theme: { ...theme, cursorAccent: theme.background },
    };
  }

  focus(): void {
    this.xterm.focus();
  }

  press(text: string): void {
    this.xterm.input(text);
  }

  /** `code` is the last letter of the arrow's sequence. The rest depends on the mode that the program has set. */
  pressArrow(code: string): void {
    const start = this.isControlHeld.peek() ? "[1;5" : this.xterm.modes.applicationCursorKeysMode ? "O" : "[";
    this.press(`\x1b${start}${code}`);
  }

  dispose(): void {
    this.stopListening();
    this.resizes.disconnect();
    this.xterm.dispose();
    call("closeTerminal", this.target).catch(() => {}); // It fails only if the host has been removed.
  }

  private apply(update: Update): void {
    if (update.type !== "terminal" || update.host !== this.target.host || update.terminal !== this.target.terminal)
      return;
    if (update.reset) this.xterm.write(FULL_RESET);
    this.xterm.write(Uint8Array.from(atob(update.data), (character) => character.charCodeAt(0)));
    if (update.exited) this.hasEnded.value = true;
  }

  private send(typed: string): void {
    const isControlled = this.isControlHeld.peek() && /^[ @-_a-z]$/.test(typed);
    const text = isControlled ? String.fromCharCode(typed.charCodeAt(0) & 0x1f) : typed;
    this.isControlHeld.value = false;
    call("typeInTerminal", { ...this.target, text }).catch(showError);
  }

  /** False for the keys that the browser should have: Tab after Escape, and those that copy and paste. */
  private isForTerminal(event: KeyboardEvent): boolean {
    if (event.type !== "keydown" || event.key === "Shift") return true;
    const isLeaving = event.key === "Tab" && (this.wasEscapeLast || this.xterm.options.disableStdin);
    this.wasEscapeLast = event.key === "Escape";
    const key = event.ctrlKey && !isApple ? event.key.toLowerCase() : null;
    const isCopying = key === "c" && this.xterm.hasSelection();
    if (isCopying) setTimeout(() => this.xterm.clearSelection()); // The next Ctrl+C must interrupt the program.
    return !isLeaving && !isCopying && !(key === "v" && event.shiftKey);
  }
}

/** The daemon answers these questions of a program itself. A second answer would arrive as typed keys. */
function leaveQueriesToTheHost({ parser }: Terminal): void {
  const [deviceAttributes, status, privateStatus] = [{ final: "c" }, { final: "n" }, { prefix: "?", final: "n" }];
  for (const query of [deviceAttributes, status, privateStatus]) parser.registerCsiHandler(query, () => true);
  for (const colour of [10, 11, 12]) parser.registerOscHandler(colour, (data) => data.trim() === "?");
}

/** xterm scrolls only with a wheel, a key or its scroll bar. */
function scrollByTouch(xterm: Terminal): void {
  const screen = xterm.element!.querySelector<HTMLElement>(".xterm-screen")!;
  let lastY = 0;
  screen.addEventListener("pointerdown", (event) => {
    lastY = event.clientY;
    if (event.pointerType === "touch") screen.setPointerCapture(event.pointerId); // The touched row is redrawn.
  });
  screen.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") return;
    const lineHeight = screen.clientHeight / xterm.rows;
    const lines = Math.trunc((lastY - event.clientY) / lineHeight);
    lastY -= lines * lineHeight;
    xterm.scrollLines(lines);
  });
}
