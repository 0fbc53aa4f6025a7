import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { listRefs } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { unlessFailing } from "../../util/errors.js";
import { readIfFile } from "../../util/files.js";
import type { Ledger } from "../ledger.js";
import type { LedgerEntry } from "../lineage.js";
import { chooseRemote } from "../write/destination.js";
import type { OutgoingRecord } from "../write/leaving.js";
import { mayLeave, outgoingRecord } from "../write/leaving.js";

export function hooksFolder(repo: Repository): Promise<string> {
  return repo.git.text(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
}

/** Git runs this hook when a push has moved a remote-tracking ref, which is the only sign that it has landed. */
export const PUBLISHING_HOOK = "reference-transaction";

export async function hasPublishingHook(repo: Repository): Promise<boolean> {
  const file = join(await hooksFolder(repo), PUBLISHING_HOOK);
  const runs = (): boolean => process.platform === "win32" || Boolean(statSync(file).mode & 0o100);
  return /^[^#\n]*review[-_]report hooks post-push/m.test(readIfFile(file)?.toString() ?? "") && runs();
}

/** Jujutsu pushes without running any hook. */
export function isUnderJujutsu({ layout: { root } }: Repository): boolean {
  return root !== null && existsSync(join(root, ".jj"));
}

/** Those of the records that a push of `head` would not publish. It asks no remote, and goes by what was last fetched. */
export async function leftBehindByPush<T extends LedgerEntry>(
  ledger: Ledger,
  records: readonly T[],
  head: string | null,
): Promise<T[]> {
  if (records.length === 0 || isUnderJujutsu(ledger.repo) || !(await hasPublishingHook(ledger.repo)))
    return [...records];
  // Work that is not committed cannot be pushed yet.
  if (head === null) return [];
  const remote = await unlessFailing("invalid_input", chooseRemote(ledger, undefined), null);
  if (remote === null) return [...records];
  const fetched = await listRefs(ledger.repo, [`refs/remotes/${remote}/`]);
  const outgoing = records.map((entry) => outgoingRecord(entry, remote, false));
  const going = await mayLeave(ledger, outgoing, [...new Set([head, ...fetched.map(({ id }) => id)])]);
  return records.filter((_entry, at) => !going.has(outgoing[at] as OutgoingRecord));
}
