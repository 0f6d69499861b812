const CLOCK = { hour: "numeric", minute: "2-digit" } as const;
const FORMATS = {
  today: new Intl.DateTimeFormat(undefined, CLOCK),
  thisYear: new Intl.DateTimeFormat(undefined, { ...CLOCK, day: "numeric", month: "short" }),
  earlier: new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }),
};

/** Draws a time with as much of the date as it needs. A timestamp that cannot be read is left out. */
export function Time({ timestamp }: { timestamp: string }) {
  const [time, now] = [new Date(timestamp), new Date()];
  if (Number.isNaN(time.getTime())) return null;
  const isToday = time.toDateString() === now.toDateString();
  const format = isToday ? FORMATS.today : time.getFullYear() === now.getFullYear() ? FORMATS.thisYear : FORMATS.earlier;
  return <time dateTime={timestamp}>{format.format(time)}</time>;
}
