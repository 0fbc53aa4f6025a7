// Which commits vouch for a record, and who signed them.

import { writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { type Signature, verifySignatures } from "../../git/history.js";
import type { Repository } from "../../git/repository.js";
import { temporaryFolder } from "../../git/scratch.js";
import { signaturePath } from "../../records/signature.js";
import type { Policy } from "../../settings/policy.js";
import { invalidValue } from "../../util/errors.js";

/** The policy's allowed signers as a file, where Git can read them. Null when it names none. */
export function signersFile(repo: Repository, { settings, signers }: Policy): string | null {
  if (settings.allowed_signers === null) return null;
  if (signers === null) {
    const message = `names ${settings.allowed_signers}, which is not committed beside that setting`;
    throw invalidValue("allowed_signers", message, "Commit the file with `git add` and `git commit`.");
  }
  const file = join(temporaryFolder(repo), "allowed-signers");
  writeFileSync(file, signers.replaceAll("\r\n", "\n"));
  return file;
}

/**
 * The best signature of each record, among the commits that vouch for it alone: its anchors, and its
 * writer's commits. A signed squash does not count, since its signer may never have seen the record.
 */
export async function signaturesOf(
  repo: Repository,
  vouching: readonly (readonly string[])[],
  allowedSigners: string | null,
): Promise<Signature[]> {
  // One good signature is enough, so the later commits are tried only where the first fails.
  const firsts = vouching.flatMap((commits) => commits.slice(0, 1));
  const found = await verifySignatures(repo, firsts, allowedSigners);
  const rest = vouching.flatMap(([first = "", ...others]) =>
    found.get(first)?.status === "good" ? [] : others,
  );
  for (const [commit, signature] of await verifySignatures(repo, rest, allowedSigners))
    found.set(commit, signature);
  return vouching.map((commits) => {
    const signed = commits
      .flatMap((commit) => found.get(commit) ?? [])
      .filter(({ status }) => status !== "none");
    return signed.find(({ status }) => status === "good") ?? signed[0] ?? { status: "none", signer: null };
  });
}

/** What a commit changed besides a record's own files. A rebase can carry a record and its index to a moved folder. */
export function beyondAllowedPaths(
  changed: readonly string[],
  path: string,
  allowedPaths: readonly string[],
): string[] {
  const moved =
    path === allowedPaths[0] ? [] : [posix.join(path, "../index.md"), posix.join(path, "../../index.md")];
  const own = [path, signaturePath(path), ...allowedPaths, ...moved];
  return changed.filter((other) => !own.includes(other));
}
