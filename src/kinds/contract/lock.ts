import type { Repository } from "../../git/repository.js";
import { unlessFailing } from "../../util/errors.js";
import { readIfPresent } from "../../util/files.js";
import { onStop } from "../../util/stop.js";
import { count } from "../../util/text.js";
import { type LoadedContract, loadContract, saveContract } from "./files.js";
import type { Contract } from "./rules/contract.js";
import { stampContract } from "./rules/stamp.js";

const LOCK_MINUTES = 120;

export const UNLOCKED = { lockedBy: null, lockedAt: null } as const;

async function namesOfUser(repo: Repository): Promise<string[]> {
  const config = await repo.config();
  const { GIT_AUTHOR_EMAIL, GIT_AUTHOR_NAME } = process.env;
  const names = [GIT_AUTHOR_EMAIL, config.get("user.email"), GIT_AUTHOR_NAME, config.get("user.name")];
  return names.filter((name) => name !== undefined);
}

/** The lock is advice: Git decides between two people's edits. */
export async function lockWarnings(repo: Repository, { fields }: Contract): Promise<string[]> {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(String(fields.lockedAt))) / 60_000));
  const holder = String(fields.lockedBy ?? "");
  const isOwn = (await namesOfUser(repo)).some((name) => name.toLowerCase() === holder.toLowerCase());
  if (!holder || isOwn || !(minutes < LOCK_MINUTES)) return [];
  return [
    `${holder} locked this contract ${count(minutes, "minute")} ago, and may be editing it. Check with them.`,
  ];
}

/** Marks the contract as being verified during `work`. Afterwards it is as it was, but for any edits made meanwhile. */
export async function whileLocked<T>(
  repo: Repository,
  loaded: LoadedContract,
  work: () => Promise<T>,
): Promise<T> {
  const [user = "unknown"] = await namesOfUser(repo);
  const lockedAt = new Date().toISOString();
  const locked = stampContract(loaded.text, { status: "verifying", lockedBy: user, lockedAt });
  const holds = (text: string): boolean => readIfPresent(loaded.path)?.toString() === text;
  if (holds(loaded.text)) saveContract(loaded, locked);
  const release = (): boolean => {
    const isUnedited = holds(locked);
    if (isUnedited) saveContract(loaded, loaded.text);
    return isUnedited;
  };
  const forgetStop = onStop({ beforeEnd: release });
  try {
    return await work();
  } finally {
    forgetStop();
    if (!release()) await unlockEdited(repo, loaded);
  }
}

async function unlockEdited(repo: Repository, file: LoadedContract): Promise<void> {
  const loading = loadContract({ cwd: repo.layout.cwd, contract: file.path });
  // A file in the middle of an edit is left alone. Its lock goes stale.
  const edited = await unlessFailing("invalid_input", loading, null);
  const status = edited?.contract.fields.status === "verifying" && { status: "draft" };
  if (edited) saveContract(file, stampContract(edited.text, { ...UNLOCKED, ...status }));
}
