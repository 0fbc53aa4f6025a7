import type { ChildProcess } from "node:child_process";
import { resolve } from "node:path";
import spawn from "cross-spawn";
import { neutralEnvironment } from "../../git/process.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { systemCode } from "../../util/errors.js";
import { onStop } from "../../util/stop.js";

/** An outside command: a reviewer, a critic, a fixer or a validation. */
export interface CommandRequest {
  /** The program and its arguments. No shell reads them. */
  argv: readonly string[];
  cwd: string;
  input?: string;
  env?: NodeJS.ProcessEnv;
  timeoutMs: number;
  maxOutputBytes: number;
  /** Past the cap, end the command (the default), or let it go on and keep the end of its output. */
  overflow?: "fail" | "keep_tail";
}

export interface CommandOutcome {
  /** Null when the command did not exit by itself. */
  status: number | null;
  /** Why it did not: it could not start, was killed, timed out, or wrote too much. */
  failure: string | null;
  stdout: Buffer;
  /** The end of it. */
  stderr: Buffer;
}

/** A program that is named by a path is the work tree's, since a checkout lacks ignored files, and installed tools are such. */
export function programFromRoot(root: string, program: string): string {
  return program.includes("/") ? resolve(root, program) : program;
}

export function fromRoot(root: string, command: ReviewerCommand): ReviewerCommand {
  if (!Array.isArray(command)) return command;
  return command.map((word, index) => (index === 0 ? programFromRoot(root, word) : word));
}

const STDERR_BYTES = 64 * 1024;
/** How long a finished command's pipes may stay open, held by a process that left its group. */
const DRAIN_MS = 1_000;

/** Each command leads its own process group, so that its children end with it. */
function endGroup({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  if (process.platform === "win32") spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
  else {
    try {
      process.kill(-pid, "SIGKILL");
    } catch {
      // The group has ended already.
    }
  }
}

/** No handler of ours runs at SIGKILL, so a shell waits for its pipe from us to close. Gives what calls that off. */
function endGroupWithUs({ pid }: ChildProcess): () => void {
  if (pid === undefined || process.platform === "win32") return () => {};
  const script = `read _; kill -s KILL -- -${pid}`;
  const watcher = spawn("/bin/sh", ["-c", script], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  watcher.on("error", () => {});
  return () => watcher.kill("SIGKILL");
}

class Tail {
  private chunks: Buffer[] = [];
  private kept = 0;
  total = 0;

  constructor(private readonly limit: number) {}

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.kept += chunk.length;
    this.total += chunk.length;
    if (this.kept <= this.limit * 2) return;
    this.chunks = [this.bytes()];
    this.kept = this.limit;
  }

  bytes(): Buffer {
    return Buffer.concat(this.chunks).subarray(-this.limit);
  }
}

function whyNotStarted(program: string, error: Error): string {
  if (systemCode(error) === "EACCES") return `${program} is not executable`;
  if (systemCode(error) !== "ENOENT") return error.message;
  return `there is no program "${program}"${program.includes(" ") ? "; each argument is an item of its own" : ""}`;
}

/** The one runner of outside commands. It never rejects, and leaves no child running. */
export function runCommand(request: CommandRequest): Promise<CommandOutcome> {
  const [program = "", ...args] = request.argv;
  const [stdout, stderr] = [new Tail(request.maxOutputBytes), new Tail(STDERR_BYTES)];
  return new Promise((resolve) => {
    const env = { ...neutralEnvironment(), ...request.env };
    const child = spawn(program, args, {
      cwd: request.cwd,
      env,
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    let failure: string | null = null;
    let timer = setTimeout(
      () => abort(`gave no answer within ${request.timeoutMs / 1000} seconds`),
      request.timeoutMs,
    );
    const abort = (reason: string): void => {
      failure ??= reason;
      endGroup(child);
    };
    // A group of its own does not hear the terminal's Ctrl-C.
    const forgetStop = onStop({ atSignal: () => endGroup(child), beforeEnd: () => endGroup(child) });
    const stopWatching = endGroupWithUs(child);

    child.stdout?.on("data", (chunk: Buffer) => {
      stdout.add(chunk);
      if (stdout.total > request.maxOutputBytes && request.overflow !== "keep_tail")
        abort(`wrote more than the cap of ${request.maxOutputBytes} bytes`);
    });
    child.stderr?.on("data", (chunk: Buffer) => stderr.add(chunk));
    child.on("error", (error) => abort(`could not be started: ${whyNotStarted(program, error)}`));
    child.on("exit", () => {
      endGroup(child);
      stopWatching();
      clearTimeout(timer);
      timer = setTimeout(() => {
        child.stdout?.destroy();
        child.stderr?.destroy();
      }, DRAIN_MS);
    });
    child.on("close", (status, signal) => {
      clearTimeout(timer);
      forgetStop();
      failure ??= signal && `was ended by ${signal}`;
      resolve({ status: failure ? null : status, failure, stdout: stdout.bytes(), stderr: stderr.bytes() });
    });
    // A command need not read its request.
    child.stdin?.on("error", () => {});
    child.stdin?.end(request.input);
  });
}
