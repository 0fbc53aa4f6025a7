import { existsSync } from "node:fs";
import { join } from "node:path";
import { onStop } from "../util/stop.js";
import { waitingFor } from "../util/waiting.js";
import { gitFailure } from "./process.js";
import type { Repository } from "./repository.js";

export interface RefUpdate {
  name: string;
  to: string;
  /** The value that the ref must still have; null when it must not exist. */
  from: string | null;
}

/** Git holds the locks of these refs, and has checked their values, until one of the two is called. */
export interface PreparedRefs {
  /** Gives Git's reason when it refuses, else null. */
  commit(): Promise<string | null>;
  abort(): Promise<unknown>;
}

const ARGS = ["update-ref", "-m", "review-report", "--stdin"];
const SLOW_STEP = "git update-ref, which runs the reference-transaction hook";

/**
 * Starts one transaction of updates, in the order given. If we die, Git aborts it. A text is Git's refusal.
 * Git starts up while the updates are still being made.
 */
export async function prepareRefs(
  repo: Repository,
  updates: readonly RefUpdate[] | Promise<readonly RefUpdate[]>,
): Promise<PreparedRefs | string> {
  const child = repo.git.start(ARGS);
  const forgetStop = onStop({ beforeEnd: () => child.kill() });
  let [stdout, stderr] = ["", ""];
  child.stderr.on("data", (chunk: Buffer) => {
    stderr += chunk;
  });
  const ended = new Promise<string | null>((resolve, reject) => {
    child.on("error", (error) => reject(gitFailure(ARGS, error.message)));
    child.on("close", (status, signal) =>
      resolve(status === 0 ? null : stderr.trim() || `it ended with ${signal ?? status}`),
    );
  }).finally(forgetStop);
  const finish = (command: string): Promise<string | null> => {
    forgetStop();
    child.stdin.end(`${command}\n`);
    return waitingFor(SLOW_STEP, ended);
  };
  const prepared = new Promise<PreparedRefs>((resolve) => {
    child.stdout.on("data", (chunk: Buffer) => {
      stdout += chunk;
      if (stdout.includes("prepare: ok"))
        resolve({ commit: () => finish("commit"), abort: () => finish("abort") });
    });
  });
  ended.catch(() => {});
  try {
    const commands = (await updates).map(({ name, to, from }) =>
      from ? `update ${name} ${to} ${from}` : `create ${name} ${to}`,
    );
    child.stdin.write(["start", ...commands, "prepare", ""].join("\n"));
  } catch (error) {
    child.stdin.end();
    throw error;
  }
  return waitingFor(
    SLOW_STEP,
    Promise.race([prepared, ended.then((refusal) => refusal ?? "it ended early")]),
  );
}

/** Updates refs in one transaction. Gives Git's reason when it refuses, else null. */
export async function updateRefs(repo: Repository, updates: readonly RefUpdate[]): Promise<string | null> {
  if (updates.length === 0) return null;
  const prepared = await prepareRefs(repo, updates);
  return typeof prepared === "string" ? prepared : prepared.commit();
}

/** A reftable has one lock for all the refs of a Git folder. */
export function reftableLocks({ layout }: Repository): string[] {
  return [...new Set([layout.gitDir, layout.commonDir])].map((dir) =>
    join(dir, "reftable", "tables.list.lock"),
  );
}

/** The lock file that a refusal is about, if any. Git does not name a reftable's. */
export function refusingLock(repo: Repository, refusal: string): string | undefined {
  if (!refusal.includes("cannot lock references"))
    return /Unable to create '(.*\.lock)': File exists/.exec(refusal)?.[1];
  const locks = reftableLocks(repo);
  return locks.find((lock) => existsSync(lock)) ?? locks.at(-1);
}

/** The way on, when Git's output says that the user's hook refused a transaction. */
export function refHookHint(output: string): string | undefined {
  return /aborted by (?:the reference-transaction )?hook/.test(output)
    ? "Your reference-transaction hook refused. Mend what it reports; `git rev-parse --git-path hooks/reference-transaction` shows where it is."
    : undefined;
}
