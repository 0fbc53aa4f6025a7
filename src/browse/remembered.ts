// An answer about the whole ledger is kept for as long as nothing that it was worked out from has changed.

import { join } from "node:path";
import { reflogOf } from "../git/history.js";
import type { Ledger } from "../ledger/ledger.js";
import { FEWEST_RECORDS_CACHED, readCache, writeCache } from "../ledger/read/cache.js";
import { sha256 } from "../record/identity.js";
import { readIfPresent } from "../support/files.js";

const PREFIX = "answer-";

/** A hash of the object id of every ref, and of what else Git's answers depend on. */
export async function repositoryState({ repo, settings, branch }: Ledger): Promise<string> {
  const parts = await Promise.all([
    repo.git.text(["for-each-ref", "--format=%(objectname) %(refname)"]).then(sha256),
    // A reviewed blob that no ref reaches can be fetched, or pruned.
    repo.git.text(["count-objects", "-v"]),
    repo.objects.resolveCommit("HEAD"),
    branch && reflogOf(repo, branch),
    repo.config().then((config) => [...config]),
    ...["shallow", "info/attributes"].map((name) =>
      readIfPresent(join(repo.layout.commonDir, name))?.toString(),
    ),
  ]);
  return sha256(JSON.stringify([parts, settings, branch]));
}

export interface WorkedOut<T> {
  /** It must come back from JSON as it is. */
  answer: T;
  /** How many records the ledger holds. */
  records: number;
  /** An object may be mended with no sign of it in the repository's state. */
  hasUnreadable: boolean;
}

/** `question` is all else that the answer depends on. `isCurrent` is for one that the clock can end. */
export async function remembered<T>(
  ledger: Ledger,
  question: unknown,
  workOut: () => Promise<WorkedOut<T>>,
  isCurrent: (answer: T) => boolean = () => true,
): Promise<T> {
  const { repo } = ledger;
  const state = await repositoryState(ledger);
  const name = `${PREFIX}${state}-${sha256(JSON.stringify(question))}`;
  const known = readCache<T>(repo, name);
  if (known !== undefined && isCurrent(known)) return known;

  const { answer, records, hasUnreadable } = await workOut();
  // A writer may have come in between.
  if (records >= FEWEST_RECORDS_CACHED && !hasUnreadable && (await repositoryState(ledger)) === state)
    writeCache(repo, name, answer, (other) => other.includes(PREFIX) && !other.includes(state));
  return answer;
}
