// What `run` shows on stderr while its reviewers work.

import type { Progress } from "../../review/run/pool.js";
import { callWords } from "../../review/run/roles.js";
import { count, shorten } from "../../util/text.js";
import { printProgress } from "../output.js";
import type { Terminal } from "../terminal.js";
import type { Colour } from "./style.js";
import { styleFor } from "./style.js";

export interface ProgressView {
  show(progress: Progress): void;
  end(): void;
}

export function progressLine({ step, seconds, candidates, failure = "", ...call }: Progress): string {
  const name = callWords(call.name);
  if (step === "retried") return `${name}: asked again, since it ${shorten(failure, 200)}`;
  if (step === "waiting") return `${name}: met a rate limit, so the run backs off`;
  const time = seconds === undefined ? "" : ` after ${seconds} s`;
  const raised = candidates === undefined ? "" : `, ${count(candidates, "point")} raised`;
  return `${name}: ${step === "kept" ? "kept from an earlier attempt" : step}${time}${raised}`;
}

const STEPS: Record<Progress["step"], [words: string, colour: Colour]> = {
  started: ["reading", "yellow"],
  retried: ["asked again", "yellow"],
  waiting: ["rate limit", "yellow"],
  kept: ["kept", "green"],
  answered: ["done", "green"],
  failed: ["failed", "red"],
};

const REDRAW_MS = 250;

/** One line for each call, redrawn in place. Finished ones give way when the screen is too short. */
async function liveLines({ stderr }: Terminal): Promise<ProgressView> {
  const [{ createLogUpdate }, { paint }] = await Promise.all([
    import("./screen-libraries.js"),
    styleFor(stderr),
  ]);
  // A hidden cursor would have to be put back on every signal.
  const draw = createLogUpdate(stderr, { showCursor: true });
  const calls = new Map<string, Progress & { since: number }>();
  const redraw = (): void => {
    const all = [...calls.values()];
    const width = Math.max(...all.map(({ name }) => name.length));
    const over = Math.max(all.length - (stderr.rows || 24) + 2, 0);
    const hidden = new Set(all.filter(({ step }) => STEPS[step][1] === "green").slice(0, over));
    const lines = all
      .filter((call) => !hidden.has(call))
      .map(({ name, step, since, seconds = (Date.now() - since) / 1000, candidates }) => {
        const [words, colour] = STEPS[step];
        const time = step === "kept" ? "" : `${Math.round(seconds)} s`;
        // A line that wraps would be hard to read, and to redraw.
        const hasRoom = width + 38 < (stderr.columns || 80);
        const raised = candidates && hasRoom ? `  ${count(candidates, "point")} raised` : "";
        return `${paint(name.padEnd(width))}  ${paint(words.padEnd(11), colour)}${paint(time.padStart(6), "dim")}${raised}`;
      });
    draw([...(hidden.size > 0 ? [`${count(hidden.size, "call")} done`] : []), ...lines].join("\n"));
  };
  let timer: NodeJS.Timeout | undefined;
  return {
    show(progress) {
      const began = progress.step === "retried" && calls.get(progress.name)?.since;
      calls.set(progress.name, { ...progress, name: callWords(progress.name), since: began || Date.now() });
      timer ??= setInterval(redraw, REDRAW_MS).unref();
      redraw();
    },
    end() {
      clearInterval(timer);
      timer = undefined;
      if (calls.size === 0) return;
      calls.clear();
      draw.done();
      stderr.write("\n");
    },
  };
}

export async function progressView(terminal: Terminal): Promise<ProgressView> {
  if (terminal.stderr.isTTY && process.env.TERM !== "dumb") return liveLines(terminal);
  return { show: (progress) => printProgress(terminal, progressLine(progress)), end() {} };
}
