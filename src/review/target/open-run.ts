import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.js";
import type { Validation } from "../../records/findings.js";
import { defaultBounds, deliveryLineage } from "../../records/identity.js";
import { lineageKey } from "../../records/name.js";
import { contentHash, type Snapshot, type TargetRequest } from "../../records/snapshot.js";
import { listFolder, readIfPresent } from "../../util/files.js";
import { jsonIn } from "../../util/text.js";

/** A snapshot that a reviewer is looking at. It belongs to one worktree. */
export interface OpenRun {
  /** Absent in a standalone review, and in a run that an earlier release opened. */
  goal?: string;
  snapshot: Snapshot;
  request: TargetRequest;
  /** The caller's handoff, which may lie outside the repository. */
  handoffFile: string | null;
  supersedes: string[];
  /** The branch that was checked out, and the time as ISO 8601. */
  branch?: string;
  openedAt?: string;
  /** What `run --with` was given. */
  preset?: string;
}

/** These files are written whole or not at all, so one that does not parse was lost to a power cut. */
function readState<T>(file: string): T | undefined {
  return jsonIn(readIfPresent(file)) as T | undefined;
}

const runFile = (repo: Repository, key: string): string => repo.worktreePath("runs", `${key}.json`);
const validationsFile = (repo: Repository, key: string): string =>
  repo.worktreePath("runs", `${key}.checks.json`);

export function readRun(repo: Repository, key: string): OpenRun | null {
  const run = readState<OpenRun>(runFile(repo, key)) ?? null;
  // A handoff in the work tree moves with it.
  return run?.handoffFile && run.request.handoff
    ? { ...run, handoffFile: join(repo.root, run.request.handoff) }
    : run;
}

/** This worktree's open runs of deliveries, by goal. */
export function openDeliveries(repo: Repository): Map<string, OpenRun> {
  const keys = listFolder(repo.worktreePath("runs")).flatMap(
    (name) => /^([0-9a-f]+)\.json$/.exec(name)?.[1] ?? [],
  );
  const runs = keys.flatMap((key) => {
    const run = readRun(repo, key);
    const goal = run?.goal ?? run?.snapshot.accepted_bounds_identity.slice(defaultBounds("").length);
    return run && goal && lineageKey(deliveryLineage(goal)) === key ? [[goal, run] as const] : [];
  });
  return new Map(runs);
}

/** A goal's open runs in every worktree of the repository. */
export function runsAnywhere({ layout: { commonDir } }: Repository, key: string): OpenRun[] {
  const linked = listFolder(join(commonDir, "worktrees")).map((name) => join(commonDir, "worktrees", name));
  return [commonDir, ...linked].flatMap(
    (gitDir) => readState<OpenRun>(join(gitDir, "review-report", "runs", `${key}.json`)) ?? [],
  );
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
