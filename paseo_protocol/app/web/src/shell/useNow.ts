import { useEffect, useReducer } from "preact/hooks";

/** Returns the time, and draws the component again at every interval. */
export function useNow(intervalMs: number): number {
  const [, tick] = useReducer<number, void>((ticks) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return Date.now();
}
