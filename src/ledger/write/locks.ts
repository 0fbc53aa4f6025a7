import { dirname, join } from "node:path";
import type { Repository } from "../../git/repository.js";
import { refusal } from "../../util/errors.js";
import { fileStamp, listFolder, readIfPresent } from "../../util/files.js";
import { shellWord } from "../../util/text.js";
import { pause, waitingFor } from "../../util/waiting.js";
import { type Journal, LOCK_MARK, readIntent, withJournal } from "./journal.js";
import { hasEnded, hasUnseenWriter, openIntents, recover, SILENCE_MS } from "./recovery.js";

/** Another of our writers will be done soon. Anyone else's lock may have been left for good. */
const PATIENCE_MS = { ours: 120_000, foreign: 3_000 };

export const UNSEEN_WRITER = `a review-report command in another container or on another machine, which counts as killed after ${SILENCE_MS / 1000} silent seconds`;

/** Whether a lock is one of ours, or may be one that Git holds for another of our writers. */
function mayBeOurs(repo: Repository, lock: string): boolean {
  if (readIfPresent(lock)?.toString("latin1", 0, 200).startsWith(LOCK_MARK)) return true;
  return !lock.endsWith("index.lock") && openIntents(repo).some(({ refLocks }) => refLocks);
}

/** Returns once the lock is gone or has a new holder. One that stays is named in the error, and left alone. */
export async function awaitRelease(repo: Repository, lock: string): Promise<void> {
  const holder = fileStamp(lock);
  if (holder === null) return;
  const started = Date.now();
  const watch = async (): Promise<void> => {
    while (fileStamp(lock) === holder) {
      const waited = Date.now() - started;
      if (waited > PATIENCE_MS.foreign && (waited > PATIENCE_MS.ours || !mayBeOurs(repo, lock))) {
        const hint = `Wait for that process. If none is running, remove the lock with \`rm ${shellWord(lock)}\`.`;
        throw refusal("busy", `${lock} is held by another process.`, hint);
      }
      await pause();
      await recover(repo);
    }
  };
  await waitingFor(
    () => `the lock ${lock}${hasUnseenWriter(repo) ? `. It may belong to ${UNSEEN_WRITER}` : ""}`,
    watch(),
  );
}

/** The same for a lock whose work takes as long as it takes, so that it waits while its holder lives. */
export function awaitHolder(repo: Repository, lock: string, holder: string): Promise<void> {
  // A journal notes its lock before it takes it, so one that no journal names has no holder.
  const hasHolder = (): boolean => {
    const token = readIfPresent(lock)?.toString();
    return openIntents(repo).some((intent) => intent.token === token);
  };
  const watch = async (): Promise<void> => {
    while (hasHolder()) {
      await pause();
      await recover(repo);
    }
  };
  return hasHolder() ? waitingFor(holder, watch()) : awaitRelease(repo, lock);
}

/** Whether a command that still lives holds a lock in this folder. It changes nothing. */
export function hasLiveLock(repo: Repository, folder: string): boolean {
  return listFolder(folder).some((name) => {
    const token = name.endsWith(".lock") ? readIfPresent(join(folder, name))?.toString() : undefined;
    const [mark, owner = ""] = token?.trim().split(" ") ?? [];
    return (
      mark === LOCK_MARK && readIntent(repo.sharedPath("journal", owner)) !== null && !hasEnded(repo, owner)
    );
  });
}

/** Runs `work` under a lock file in our own folder. With the usual `wait`, which gives up, the work must run no hook and reach no remote. */
export function withLock<T>(
  repo: Repository,
  lock: string,
  work: (journal: Journal) => Promise<T>,
  wait = (): Promise<void> => awaitRelease(repo, lock),
): Promise<T> {
  return withJournal(repo, async (journal) => {
    repo.makeStateFolder(dirname(lock));
    while (!journal.tryLock(lock)) await wait();
    return work(journal);
  });
}
