import { existsSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { indexPath } from "../../git/index-file.js";
import { contains } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { fileStamp, listFolder, readIfPresent, rename, unlessMissing } from "../../util/files.js";
import { newOwnerName, ownerState } from "../../util/owner.js";
import { type Ledger, type RepositoryOptions, withLedger } from "../ledger.js";
import { undoCheckout } from "./checkout.js";
import {
  type CheckoutNote,
  fromNoted,
  heldLocks,
  INTENT_FILE,
  type Intent,
  LEFT_OVER,
  readIntent,
  withJournal,
} from "./journal.js";

/** An owner whose process we cannot see has ended when its journal has been still for this long. */
export const SILENCE_MS = 10_000;

function stateOf(owner: string): ReturnType<typeof ownerState> {
  return owner.startsWith(LEFT_OVER) ? "ended" : ownerState(owner);
}

export function hasEnded(repo: Repository, owner: string): boolean {
  const state = stateOf(owner);
  if (state !== "unknown") return state === "ended";
  const touched = unlessMissing(() => statSync(repo.sharedPath("journal", owner)).mtimeMs, Date.now());
  return Math.abs(Date.now() - touched) > SILENCE_MS;
}

/** The operations that are under way, or were killed and are not yet cleaned up. */
export function openIntents(repo: Repository): Intent[] {
  return listFolder(repo.sharedPath("journal")).flatMap(
    (owner) => readIntent(repo.sharedPath("journal", owner)) ?? [],
  );
}

/** Whether an operation's process is out of our sight, so that it may have been killed. */
export function hasUnseenWriter(repo: Repository): boolean {
  return listFolder(repo.sharedPath("journal")).some(
    (owner) => stateOf(owner) === "unknown" && readIntent(repo.sharedPath("journal", owner)),
  );
}

async function hasLanded(repo: Repository, { ref, commit }: CheckoutNote): Promise<boolean> {
  const tip = await repo.objects.resolveCommit(ref);
  return tip !== null && contains(repo, tip, commit);
}

/** Whether another operation has changed this work tree for a commit that has not landed. */
export async function isHalfCheckedOut(repo: Repository): Promise<boolean> {
  for (const { checkout } of openIntents(repo))
    if (checkout && fromNoted(repo, checkout.index) === indexPath(repo) && !(await hasLanded(repo, checkout)))
      return true;
  return false;
}

/** Cleans up after every operation of ours that was killed. */
export async function recover(repo: Repository): Promise<void> {
  for (const owner of listFolder(repo.sharedPath("journal")).filter((name) => hasEnded(repo, name))) {
    // Of several processes that find the same journal, only one can rename it.
    const claimed = repo.sharedPath("journal", newOwnerName());
    if (unlessMissing(() => rename(repo.sharedPath("journal", owner), claimed), false) === false) continue;
    const intent = readIntent(claimed);
    if (intent) await cleanUpAfter(repo, claimed, intent);
    rmSync(claimed, { recursive: true, force: true });
  }
}

async function cleanUpAfter(repo: Repository, folder: string, intent: Intent): Promise<void> {
  removeRefLocks(repo, intent, statSync(join(folder, INTENT_FILE)).mtimeMs);
  const { checkout } = intent;
  const index = checkout && fromNoted(repo, checkout.index);
  const held = heldLocks(repo, intent);
  // A journal without index entries has a copy of the whole index, which is good only while its lock stands.
  const hasWholeIndex = checkout?.files.some(({ staged }) => !staged);
  const canUndo =
    checkout && index && existsSync(dirname(index)) && (!hasWholeIndex || held.includes(`${index}.lock`));
  const isHalfDone = canUndo && !(await hasLanded(repo, checkout));
  if (isHalfDone && hasWholeIndex) unlessMissing(() => rename(join(folder, "index.old"), index), undefined);
  for (const lock of held) rmSync(lock, { force: true });
  if (!isHalfDone) return;
  await withJournal(repo, async (journal) => {
    journal.note({ checkout });
    // Only that worktree knows where its files are now.
    if (index === indexPath(repo) && repo.layout.root) await undoCheckout(repo, journal, checkout);
  });
}

// How soon Git takes its first lock after we start it, and each lock after the one before.
const START_MS = 2_000;
const INSTANT_MS = 100;

/**
 * A lock is ours if we saw Git take it, or if it holds the id that we sent. An empty one, as `HEAD.lock`
 * always is, is also ours if it was made the instant after the lock that Git takes before it. Any other is left alone.
 */
function removeRefLocks(repo: Repository, { refLocks = [], heldRefLocks }: Intent, startedAt: number): void {
  if (heldRefLocks) {
    for (const { path, stamp } of heldRefLocks)
      if (fileStamp(fromNoted(repo, path)) === stamp) rmSync(fromNoted(repo, path), { force: true });
    return;
  }
  let window: [number, number] | null = refLocks[0]?.path.includes("review-report")
    ? [startedAt, startedAt + START_MS]
    : null;
  for (const { path: noted, id } of refLocks) {
    const path = fromNoted(repo, noted);
    // Git commits a ref by renaming its lock, which keeps the content and the time.
    const file = [path, path.replace(/\.lock$/, "")].find((candidate) => existsSync(candidate)) ?? path;
    const content = readIfPresent(file)?.toString().trim();
    const madeAt = unlessMissing(() => statSync(file).mtimeMs, 0);
    const ours: boolean =
      content === id || (content === "" && window !== null && madeAt >= window[0] && madeAt <= window[1]);
    if (ours && file === path) rmSync(path, { force: true });
    window = ours ? [madeAt, madeAt + INSTANT_MS] : null;
  }
}

/** Opens the ledger for a command that writes. What a killed command left behind must not be taken for the user's work. */
export function withRecoveredLedger<T>(
  options: RepositoryOptions,
  work: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  return withLedger(options, async (ledger) => {
    await recover(ledger.repo);
    return work(ledger);
  });
}
