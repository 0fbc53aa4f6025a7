import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.js";
import type { Validation } from "../record/findings.js";
import { contentHash, type Snapshot, type TargetRequest } from "../record/snapshot.js";
import { readIfPresent } from "../support/files.js";

/** A snapshot that a reviewer is looking at. It belongs to one worktree. */
export interface OpenRun {
  snapshot: Snapshot;
  request: TargetRequest;
  /** The caller's handoff, which may lie outside the repository. */
  handoffFile: string | null;
  supersedes: string[];
}

/** These files are written whole or not at all, so one that does not parse was lost to a power cut. */
function readState<T>(file: string): T | null {
  try {
    return JSON.parse(readIfPresent(file)?.toString() ?? "null");
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

const runFile = (repo: Repository, key: string): string => repo.worktreePath("runs", `${key}.json`);
const validationsFile = (repo: Repository, key: string): string =>
  repo.worktreePath("runs", `${key}.checks.json`);

export function readRun(repo: Repository, key: string): OpenRun | null {
  const run = readState<OpenRun>(runFile(repo, key));
  // A handoff in the work tree moves with it.
  return run?.handoffFile && run.request.handoff
    ? { ...run, handoffFile: join(repo.root, run.request.handoff) }
    : run;
}

export function saveRun(repo: Repository, key: string, run: OpenRun): void {
  repo.writeState(runFile(repo, key), JSON.stringify(run));
}

export function closeRun(repo: Repository, key: string): void {
  for (const file of [runFile(repo, key), validationsFile(repo, key)]) rmSync(file, { force: true });
}

/** The validations that ran on exactly this content, for the next report to carry. */
export function readValidations(repo: Repository, key: string, snapshot: Snapshot): Validation[] {
  const saved = readState<{ content: string; checks: Validation[] }>(validationsFile(repo, key));
  return saved?.content === contentHash(snapshot) ? saved.checks : [];
}

export function saveValidation(repo: Repository, key: string, snapshot: Snapshot, check: Validation): void {
  const checks = [...readValidations(repo, key, snapshot), check];
  repo.writeState(validationsFile(repo, key), JSON.stringify({ content: contentHash(snapshot), checks }));
}
