// The `run` tool works in a process of its own. So the server answers while it is busy, and stopping it is what a stop
// signal does already. The process stops when its input closes, which also happens when the server is killed.

import { spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import type { RunOptions } from "../../review/run/prepare.js";
import { typedCommand } from "../../review/run/prepare.js";
import { runReview } from "../../review/run/run.js";
import { commandFile } from "../../setup/pin.js";
import { maskCredentials } from "../../util/credentials.js";
import type { ErrorCode, ErrorDetails } from "../../util/errors.js";
import { ReviewReportError, refusal, withSystemCode } from "../../util/errors.js";
import { jsonIn } from "../../util/text.js";
import { WAIT_CHANNEL } from "../../util/waiting.js";
import { failureOf } from "../output.js";
import type { Terminal } from "../terminal.js";
import { progressLine } from "../views/run-progress.js";
import { requireAgentsOutside, requireOutsideWorkTree } from "./environment.js";

export type RunRequest = RunOptions & { cwd: string };

/** Where one call stands, or what the run waits for. A later line of the same name takes its place. */
export interface RunNews {
  name: string;
  line: string;
}

type Message =
  { news: RunNews } | { answer: object } | { error: ErrorDetails & { code: string; message: string } };

export interface RunProcess {
  /** What `run --json` prints. It settles once the process has ended. */
  answer: Promise<object>;
  stop(): void;
}

export function startRun(request: RunRequest, onNews: (news: RunNews) => void): RunProcess {
  requireOutsideWorkTree(request.cwd, [commandFile()], typedCommand(request));
  // In a group of its own, it outlives a kill of the server's for long enough to end its reviewers.
  const child = spawn(process.execPath, [commandFile(), "mcp", "--one-run"], {
    cwd: dirname(commandFile()),
    stdio: ["pipe", "pipe", "inherit"],
    detached: true,
    windowsHide: true,
  });
  child.stdin.on("error", () => {});
  child.stdin.write(`${JSON.stringify(request)}\n`);
  let last: Message | undefined;
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = jsonIn(line) as Message | undefined;
    if (message && "news" in message) onNews(message.news);
    else last = message;
  });
  const answer = once(child, "close").then(() => {
    if (last && "answer" in last) return last.answer;
    if (last && "error" in last) {
      const { code, message, ...details } = last.error;
      throw code === "bug" ? new Error(message) : new ReviewReportError(code as ErrorCode, message, details);
    }
    const hint = `Call run again, or run \`${typedCommand(request)}\`. The answers so far are kept.`;
    throw refusal("reviewer_failed", "The run was stopped before it had finished.", hint);
  });
  return { answer, stop: () => child.stdin.end() };
}

/** The other end of `startRun`. */
export async function serveOneRun({ stdin, stdout }: Terminal): Promise<void> {
  const send = (message: Message): boolean => stdout.write(`${JSON.stringify(message)}\n`);
  const tell = (name: string, line: string): boolean => send({ news: { name, line: maskCredentials(line) } });
  // Windows cannot send a signal. With no listener, there is nothing to clean up.
  const stop = (): unknown => process.emit("SIGTERM", "SIGTERM") || process.exit();
  const input = createInterface({ input: stdin }).on("close", stop);
  const [line] = await once(input, "line");
  subscribe(WAIT_CHANNEL, (wait) => tell("", (wait as { message: string }).message));
  try {
    const request: RunRequest = JSON.parse(line);
    requireAgentsOutside(request.cwd, typedCommand(request));
    const answer = await runReview({
      ...request,
      isForSandboxed: true,
      onProgress: (progress) => tell(progress.name, progressLine(progress)),
    });
    send({ answer });
  } catch (error) {
    send({ error: failureOf(withSystemCode(error)).error });
  }
  input.off("close", stop);
  stdin.destroy();
}
