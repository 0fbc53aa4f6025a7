import {
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
  spawn,
} from "node:child_process";
import { ReviewReportError, storageHint } from "../util/errors.js";

// Git sets these for its hooks, and they would point our commands at another index or repository.
const INHERITED_LOCATION =
  /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|\w+_PATHSPECS)$/;

export const KEY_VARIABLE = "REVIEW_REPORT_SIGNING_KEY";

/** The caller's environment, less anything that ties Git to one repository, and less the key that signs records. */
export function neutralEnvironment(): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean =>
    !INHERITED_LOCATION.test(name) && name.toUpperCase() !== KEY_VARIABLE;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
}

export function gitEnvironment(): NodeJS.ProcessEnv {
  return {
    ...neutralEnvironment(),
    LANGUAGE: "en",
    // Neither a replace ref nor a graft may stand in for what is really stored. Git for Windows knows
    // the null device by this name too, and not by the one that Node gives.
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_GRAFT_FILE: "/dev/null/none",
    // Otherwise Git flushes after every commit that it lists to a pipe.
    GIT_FLUSH: "0",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    // Makes ssh and ssh-keygen fail where they would ask for a passphrase on the terminal.
    SSH_ASKPASS_REQUIRE: "force",
    SSH_ASKPASS: "false",
  };
}

export interface GitRunOptions {
  /** With a promise, Git starts up while its input is still being made. */
  input?: string | Buffer | Promise<string | Buffer>;
  env?: NodeJS.ProcessEnv;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  accept?: readonly number[] | "any";
  timeoutMs?: number;
  /** If this fails, Git is ended at once, with the same failure. */
  needs?: Promise<unknown>;
}

export interface GitOutput {
  status: number;
  stdout: Buffer;
  stderr: string;
}

const CANNOT_WRITE =
  /No space left|Out of diskspace|quota exceeded|Read-only file system|insufficient permission|Permission denied|File too large|SIGXFSZ|(?:unable to|cannot|could not|couldn't|failed to) (?:write|create)|write error/i;
const ABSENT_OR_OLD =
  /^spawn git (?:ENOENT|EACCES)|^usage: git |unknown (?:option|switch)|is not a git command/m;

function remedyFor(reason: string): string {
  if (ABSENT_OR_OLD.test(reason))
    return "Check with `git --version` that Git 2.39 or later is on PATH, then run the same command again.";
  if (CANNOT_WRITE.test(reason)) return storageHint();
  return "Mend what Git's message names, with the help of `git status` and `git fsck`, then run the same command again.";
}

export function gitFailure(args: readonly string[], reason: string): ReviewReportError {
  const command = args.find((argument, index) => !argument.startsWith("-") && args[index - 1] !== "-c");
  return new ReviewReportError("git_failed", `git ${command} failed: ${reason.trim()}`, {
    hint: remedyFor(reason),
  });
}

/** Runs Git in one folder with one environment. Arguments never pass through a shell. */
export class Git {
  constructor(
    readonly cwd: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  private settings(env?: NodeJS.ProcessEnv): SpawnOptionsWithoutStdio {
    return { cwd: this.cwd, env: env ? { ...this.env, ...env } : this.env, windowsHide: true };
  }

  start(args: readonly string[], env?: NodeJS.ProcessEnv): ChildProcessWithoutNullStreams {
    const child = spawn("git", args, this.settings(env));
    // A Git that exits early breaks the pipe; its exit code says why.
    child.stdin.on("error", () => {});
    return child;
  }

  /** Hands the output over as it comes. When `onData` gives a promise, Git waits for that. */
  stream(
    args: readonly string[],
    onData: (chunk: Buffer) => unknown,
    options: GitRunOptions = {},
  ): Promise<Omit<GitOutput, "stdout">> {
    return new Promise((resolve, reject) => {
      // Most commands take no input, and a pipe takes time to set up.
      const child =
        options.input === undefined
          ? spawn("git", args, { ...this.settings(options.env), stdio: ["ignore", "pipe", "pipe"] })
          : this.start(args, options.env);
      let stderr = "";
      const abandon = (error: unknown): void => {
        clearTimeout(timer);
        child.kill();
        child.stdout.destroy();
        child.stderr.destroy();
        reject(error);
      };
      const timer = options.timeoutMs
        ? setTimeout(
            () => abandon(gitFailure(args, `no answer after ${Number(options.timeoutMs) / 1000} seconds`)),
            options.timeoutMs,
          )
        : undefined;
      child.stdout.on("data", (chunk: Buffer) => {
        try {
          const waiting = onData(chunk);
          if (!(waiting instanceof Promise)) return;
          child.stdout.pause();
          waiting.then(() => child.stdout.resume(), abandon);
        } catch (error) {
          abandon(error);
        }
      });
      child.stderr.on("data", (chunk: Buffer) => {
        stderr += chunk;
      });
      child.on("error", (error) => reject(gitFailure(args, error.message)));
      child.on("close", (status, signal) => {
        clearTimeout(timer);
        const { accept = [] } = options;
        if (status === 0 || (status !== null && (accept === "any" || accept.includes(status))))
          resolve({ status, stderr });
        else reject(gitFailure(args, stderr || `it ended with ${signal ?? status}`));
      });
      options.needs?.catch(abandon);
      Promise.resolve(options.input).then((input) => child.stdin?.end(input), abandon);
    });
  }

  async run(args: readonly string[], options: GitRunOptions = {}): Promise<GitOutput> {
    const chunks: Buffer[] = [];
    const ending = await this.stream(args, (chunk) => chunks.push(chunk), options);
    return { ...ending, stdout: Buffer.concat(chunks) };
  }

  /** The output without its last line end. */
  async text(args: readonly string[], options?: GitRunOptions): Promise<string> {
    return (await this.run(args, options)).stdout.toString().replace(/\n$/, "");
  }

  /** The output split at each separator, without the empty last field. */
  async fields(args: readonly string[], separator: "\0" | "\n", options?: GitRunOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.toString().split(separator).slice(0, -1);
  }
}
