/** Returns "1 file" or "1,200 files". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** Returns "250 ms", "12s", "3m 05s" or "1h 20m". */
export function duration(milliseconds: number): string {
  if (milliseconds > 0 && milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const padded = (count: number) => String(count % 60).padStart(2, "0");
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${padded(minutes)}m`;
  return minutes > 0 ? `${minutes}m ${padded(seconds)}s` : `${seconds}s`;
}
