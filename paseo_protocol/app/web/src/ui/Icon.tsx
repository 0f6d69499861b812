// Each icon is one stroked path on a grid of 16 by 16.
const circle = (x: number, y: number, r: number) =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const box = (x: number, y: number, width: number, height: number) =>
  `M${x + 1.5} ${y}h${width - 3}q1.5 0 1.5 1.5v${height - 3}q0 1.5-1.5 1.5h${3 - width}q-1.5 0-1.5-1.5v${3 - height}q0-1.5 1.5-1.5z`;
const RING = circle(8, 8, 6);
const SHEET = "M9 2H5Q3.5 2 3.5 3.5v9Q3.5 14 5 14h6q1.5 0 1.5-1.5v-7z";

const PATHS = {
  agent: `${box(2.5, 5, 11, 8.5)}M8 5V2.5M6 8.5V10M10 8.5V10`,
  alert: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.01",
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 8.7h3",
  "arrow-down": "M8 3v10M4 9l4 4 4-4",
  "arrow-left": "M13 8H3M7 4 3 8l4 4",
  "arrow-up": "M8 13V3M4 7l4-4 4 4",
  attach: "M13 7.5 8.2 12.3a3.2 3.2 0 0 1-4.5-4.5l5-5a2.1 2.1 0 0 1 3 3L6.9 10.6a1 1 0 0 1-1.5-1.5l4.3-4.3",
  bell: "M4 7a4 4 0 0 1 8 0v2.5l1.3 2H2.7L4 9.5zM6.7 13.8h2.6",
  branch: `${circle(4.5, 12.3, 1.7)}${circle(11.5, 4.2, 1.7)}M4.5 2v8.6M11.5 5.9c0 3.6-2.5 5.6-5.3 6.2`,
  check: "M3 8.5l3.3 3.3L13 4.5",
  "check-circle": `${RING}M5.5 8.2l1.8 1.8 3.2-3.7`,
  "chevron-down": "M4 6l4 4 4-4",
  "chevron-left": "M10 4 6 8l4 4",
  "chevron-right": "M6 4l4 4-4 4",
  "chevron-up": "M4 10l4-4 4 4",
  circle: RING,
  clock: `${RING}M8 4.8V8l2.2 1.4`,
  close: "M4 4l8 8M12 4l-8 8",
  compact: "M2.5 8h11M8 1.5v4M6 3.7l2 2 2-2M8 14.5v-4M6 12.3l2-2 2 2",
  copy: `${box(5.5, 5.5, 8.5, 8.5)}M3.2 10.5Q2 10.3 2 9V3.5Q2 2 3.5 2H9q1.3 0 1.5 1.2`,
  diff: "M8 2.5v7M4.5 6h7M4.5 13h7",
  dot: `${circle(8, 8, 2.2)}${circle(8, 8, 0.8)}`,
  edit: "M2.5 13.5l.7-3.1 7.7-7.7 2.4 2.4-7.7 7.7zM9.4 4.2l2.4 2.4",
  error: `${RING}M8 5v3.4M8 10.9v.01`,
  file: `${SHEET}M9 2v3.5h3.5`,
  folder: "M2 4.5Q2 3 3.5 3H6l1.5 1.8h5q1.5 0 1.5 1.5v5.2q0 1.5-1.5 1.5h-9Q2 13 2 11.5z",
  globe: `${RING}M2 8h12M8 2c-3.2 3.2-3.2 8.8 0 12M8 2c3.2 3.2 3.2 8.8 0 12`,
  host: `${box(2, 2.5, 12, 4.5)}${box(2, 9, 12, 4.5)}M4.7 4.75v.01M4.7 11.25v.01`,
  image: `${box(2, 2.5, 12, 11)}M2.5 11.5 6 8l5.5 5.3M10.5 6v.01`,
  info: `${RING}M8 7.6V11M8 5.1v.01`,
  list: "M6 4h7.5M6 8h7.5M6 12h7.5M2.8 4v.01M2.8 8v.01M2.8 12v.01",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  moon: "M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z",
  more: `${circle(3.2, 8, 0.5)}${circle(8, 8, 0.5)}${circle(12.8, 8, 0.5)}`,
  offline: `${RING}M3.8 3.8l8.4 8.4`,
  plus: "M8 3v10M3 8h10",
  question: `${RING}M6.3 6.4a1.75 1.75 0 1 1 2.6 1.5Q8 8.4 8 9M8 11.1v.01`,
  retry: "M13.3 9.3A5.5 5.5 0 1 1 12.7 5M13.2 2v3.3H9.9",
  screen: `${box(2, 2.5, 12, 8.5)}M5.5 13.7h5M8 11v2.7`,
  search: `${circle(7, 7, 4.5)}M10.4 10.4l3.1 3.1`,
  settings: `M2.5 5h5.7M11.8 5h1.7M2.5 11h1.7M7.8 11h5.7${circle(10, 5, 1.8)}${circle(6, 11, 1.8)}`,
  shield: "M8 1.8l5 1.9v4c0 3-2 5.2-5 6.5-3-1.3-5-3.5-5-6.5v-4z",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  stop: box(4, 4, 8, 8),
  sun: `${circle(8, 8, 2.6)}M8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.8.8M11.8 11.8l.8.8M3.4 12.6l.8-.8M11.8 4.2l.8-.8`,
  tasks: "M2.3 4.5l1.3 1.3L6 3.2M2.3 11l1.3 1.3L6 9.7M8.5 4.7h5M8.5 11.2h5",
  terminal: `${box(1.8, 2.5, 12.4, 11)}M4.7 6l2 2-2 2M8.5 10.3h2.7`,
  thought: "M6 11.5c0-2-2.2-2.6-2.2-5.3a4.2 4.2 0 0 1 8.4 0c0 2.7-2.2 3.3-2.2 5.3zM6.6 14h2.8",
  tool: "M10.9 2.2a3.6 3.6 0 0 0-4 4.8l-4.3 4.3a1.5 1.5 0 0 0 2.1 2.1L9 9.1a3.6 3.6 0 0 0 4.8-4l-2.2 2-2.2-.5-.5-2.2z",
  trash: "M2.5 4.3h11M6 4.3V2.3h4v2M4 4.3l.6 9.2h6.8l.6-9.2",
};

export type IconName = keyof typeof PATHS;

/** Draws an icon in the colour of the text. Screen readers skip it unless it has a `label`. */
export function Icon({ name, size = 16, label }: { name: IconName; size?: number; label?: string }) {
  return (
    <svg
      class={name === "spinner" ? "icon spinner" : "icon"}
      width={size}
      height={size}
      viewBox="0 0 16 16"
      fill="none"
      stroke="currentColor"
      stroke-width="1.4"
      stroke-linecap="round"
      stroke-linejoin="round"
      {...(label ? { role: "img", "aria-label": label } : { "aria-hidden": true })}
    >
      <path d={PATHS[name]} />
    </svg>
  );
}
