import type { Terminal } from "./terminal.js";

const WIDTH = 24;
const REDRAW_MS = 80;

/** A bar on stderr, drawn only on a terminal. */
export function progressBar(
  { stderr }: Terminal,
  label: string,
): { show(done: number, total: number): void; clear(): void } {
  let drawnAt = 0;
  return {
    show(done, total) {
      if (!stderr.isTTY || (Date.now() - drawnAt < REDRAW_MS && done < total)) return;
      drawnAt = Date.now();
      const filled = Math.round((WIDTH * done) / total);
      stderr.write(`\r${label} [${"#".repeat(filled).padEnd(WIDTH, ".")}] ${done}/${total}`);
    },
    clear() {
      if (drawnAt > 0) stderr.write("\r\u001b[K");
    },
  };
}
