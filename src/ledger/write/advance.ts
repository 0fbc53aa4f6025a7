import { join } from "node:path";
import { indexPath } from "../../git/index-file.js";
import { startMaintenance } from "../../git/maintenance.js";
import {
  type PreparedRefs,
  prepareRefs,
  type RefUpdate,
  refHookHint,
  reftableLocks,
  refusingLock,
} from "../../git/ref-transaction.js";
import { currentBranch, shortRefName } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { operationUnderWay, useElsewhere } from "../../git/worktrees.js";
import { inBackground, type ReviewReportError, refusal } from "../../util/errors.js";
import { fileStamp } from "../../util/files.js";
import { withoutStopping } from "../../util/stop.js";
import { pause, waitingFor } from "../../util/waiting.js";
import type { Ledger } from "../ledger.js";
import {
  bringInStep,
  indexLock,
  isOvertaken,
  type LandedFile,
  readStaging,
  type Staging,
} from "./checkout.js";
import { type Journal, toNoted, withJournal } from "./journal.js";
import { awaitRelease, UNSEEN_WRITER } from "./locks.js";
import { hasUnseenWriter, isHalfCheckedOut, recover } from "./recovery.js";

/** One try at moving a ref. */
export interface Attempt {
  /** The ref's value. Null when it does not exist. */
  tip: string | null;
  /** What is staged at the paths that may change. Null unless the ref is checked out here. */
  staging: Promise<Staging> | null;
  isFirst: boolean;
  journal: Journal;
  /** Moves the ref to `commit`, after creating `first`. `files` are what the commit changed. */
  land(commit: string, files: readonly LandedFile[], first?: Promise<RefUpdate[]>): Promise<void>;
}

/** Thrown from an attempt whose reading of the repository turned out to be old. The message names who was quicker. */
export class Overtaken extends Error {
  constructor(
    rival: string,
    readonly lock?: string,
  ) {
    super(rival);
  }
}

const RACE_LIMIT_MS = 180_000;

/**
 * The one way that a branch is moved. `work` reads the tip, builds on it and lands; if another writer
 * got there first, it runs again. `paths` are the files that it may change.
 */
export async function advanceRef<T>(
  { repo }: Ledger,
  ref: string,
  paths: readonly string[],
  work: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const started = Date.now();
  let rival: Overtaken | undefined;
  const tryUntilLanded = async (): Promise<T> => {
    for (;;) {
      await recover(repo);
      try {
        return await withJournal(repo, async (journal) =>
          work(await begin(repo, journal, ref, paths, !rival)),
        );
      } catch (error) {
        if (!(error instanceof Overtaken)) throw error;
        rival = error;
        if (Date.now() - started > RACE_LIMIT_MS)
          throw busy(ref, `it is still in use by ${error.message}`, "Wait for that.");
        await pause();
        if (error.lock) await awaitRelease(repo, error.lock);
      }
    }
  };
  return waitingFor(() => (rival?.lock ? undefined : rival?.message), tryUntilLanded());
}

function busy(ref: string, reason: string, hint: string): ReviewReportError {
  return refusal("busy", `${shortRefName(ref)} cannot be moved: ${reason}.`, hint);
}

/** Refuses a ref that Git is busy with, here or in another worktree. */
export async function requireFree(repo: Repository, ref: string, isCheckedOut: boolean): Promise<void> {
  const operation = isCheckedOut ? operationUnderWay(repo) : undefined;
  if (operation)
    throw busy(ref, `${operation} is under way on it`, "Finish or abort that first; `git status` says how.");
  const use = isCheckedOut ? undefined : await useElsewhere(repo, ref);
  if (use) throw busy(ref, use, "Free the branch first; `git worktree list` shows where it is in use.");
}

async function begin(
  repo: Repository,
  journal: Journal,
  ref: string,
  paths: readonly string[],
  isFirst: boolean,
): Promise<Attempt> {
  const branch = await currentBranch(repo);
  const checkedOut = branch === ref && repo.layout.root !== null;
  const requireSameBranch = async (): Promise<void> => {
    if ((await currentBranch(repo)) !== branch) throw new Overtaken("a switch of branches");
  };
  // No lock is held in between, so this is asked at the start, and again before anything changes.
  const requireMovable = async (): Promise<void> => {
    if (checkedOut) await awaitRelease(repo, indexLock(repo));
    await requireSameBranch();
    await requireFree(repo, ref, checkedOut);
  };
  await requireMovable();
  if (checkedOut) await requireWholeCheckout(repo);
  const tip = await repo.objects.resolveCommit(ref);
  // Reading a large index takes a while, so it runs beside the building of the commit.
  const staging = checkedOut ? inBackground(readStaging(repo, paths)) : null;

  const land: Attempt["land"] = async (commit, files, first) => {
    if (commit === tip && !(await first)?.length) return;
    const plan = async (): Promise<RefUpdate[]> => {
      const updates = [
        ...((await first) ?? []),
        ...(commit === tip ? [] : [{ name: ref, to: commit, from: tip }]),
      ];
      await requireMovable();
      return updates;
    };
    const refs = await lockRefs(repo, journal, plan(), checkedOut && commit !== tip);
    // Git's lock on the ref keeps every other writer and commit out, and no hook runs until it is let go.
    const { ending } = await withoutStopping(async () => {
      try {
        if (staging && files.length > 0) {
          await requireSameBranch();
          const now = await currentStaging(repo, paths, await staging, files);
          if (!(await bringInStep(repo, journal, { ref, commit }, files, now)))
            throw new Overtaken("another program that changes the index", indexLock(repo));
        }
        return { ending: refs.commit() };
      } catch (error) {
        return { ending: refs.abort().then(() => Promise.reject(error)) };
      }
    });
    const complaint = await ending;
    if (complaint !== null) throw refFailure(repo, complaint);
    journal.closeCheckout();
    await startMaintenance(repo);
  };
  return { tip, staging, isFirst, journal, land };
}

/** Another writer's half-made changes would pass for the user's own. */
async function requireWholeCheckout(repo: Repository): Promise<void> {
  if (!(await isHalfCheckedOut(repo))) return;
  throw new Overtaken(
    hasUnseenWriter(repo) ? UNSEEN_WRITER : "another review-report command in this work tree",
  );
}

/** What is staged now. A push or a signature can take minutes, in which the user may have gone on working. */
async function currentStaging(
  repo: Repository,
  paths: readonly string[],
  earlier: Staging,
  files: readonly LandedFile[],
): Promise<Staging> {
  await requireWholeCheckout(repo);
  const staging = fileStamp(indexPath(repo)) === earlier.stamp ? earlier : await readStaging(repo, paths);
  const changed = files.find((file) => isOvertaken(repo, file, staging));
  if (changed) throw new Overtaken(`a change to ${changed.path}`);
  return staging;
}

/** Has Git lock the refs, having noted the locks that it will take. */
async function lockRefs(
  repo: Repository,
  journal: Journal,
  planned: Promise<readonly RefUpdate[]>,
  movesHead: boolean,
): Promise<PreparedRefs> {
  const { commonDir, gitDir } = repo.layout;
  let locks: { path: string; id: string | null }[] = [];
  const noted = planned.then((updates) => {
    locks = [
      ...updates.map(({ name, to }) => ({ path: join(commonDir, `${name}.lock`), id: to })),
      ...(movesHead ? [{ path: join(gitDir, "HEAD.lock"), id: null }] : []),
    ];
    journal.note({ refLocks: locks.map(({ path, id }) => ({ path: toNoted(repo, path), id })) });
    return updates;
  });
  const refs = await prepareRefs(repo, noted);
  if (typeof refs === "string") throw refFailure(repo, refs);
  const heldRefLocks = [...locks.map(({ path }) => path), ...reftableLocks(repo)].flatMap((path) => {
    const stamp = fileStamp(path);
    return stamp ? [{ path: toNoted(repo, path), stamp }] : [];
  });
  try {
    journal.note({ heldRefLocks });
  } catch (error) {
    await refs.abort();
    throw error;
  }
  return refs;
}

function refFailure(repo: Repository, complaint: string): Error {
  const lock = refusingLock(repo, complaint);
  if (lock || /File exists|reference already exists|but expected|unable to resolve reference/.test(complaint))
    return new Overtaken("other writers of the same branch", lock);
  const hint = refHookHint(complaint) ?? "Remove the cause; `git fsck` checks the repository.";
  return refusal("git_failed", `git update-ref failed: ${complaint}`, hint);
}
