// A pinned copy of the tool is too large for a project's own history. So the ledger branch holds it, and the project
// only one line: the copy's SHA-256, and where it is, as `BRANCH:PATH`.

import { fullRefName, shortRefName } from "../git/refs.js";
import { fileAt } from "../git/tree.js";
import type { Ledger } from "../ledger/ledger.js";
import { trackingRef } from "../ledger/read/find.js";
import { existingBases } from "../ledger/snapshot/base.js";
import { sha256 } from "../records/identity.js";
import { PIN_FOLDER } from "../settings/settings.js";

export interface CopyName {
  sha256: string;
  /** The branch that holds it, by its full name. */
  ref: string;
  path: string;
}

export function nameCopy(bytes: Buffer, ref: string): CopyName {
  const hash = sha256(bytes);
  return { sha256: hash, ref, path: `${PIN_FOLDER}/${hash}.tgz` };
}

export function placeOfCopy({ ref, path }: CopyName): string {
  return `${shortRefName(ref)}:${path}`;
}

export function copyLine(name: CopyName): string {
  return `${name.sha256}  ${placeOfCopy(name)}\n`;
}

/** Null for a line that is not of our form. */
export function parseCopyLine(line: Buffer): CopyName | null {
  const [, hash, branch, path] =
    /^([0-9a-f]{64}) +([^\s:]+):(\.review-report\/\w+\.tgz)[\r\n]*$/.exec(line.toString()) ?? [];
  return hash && branch && path ? { sha256: hash, ref: fullRefName(branch), path } : null;
}

/** The copy with that hash, if its branch has or once had it, here or as last fetched. */
export async function findCopy({ repo, remotes }: Ledger, name: CopyName): Promise<Buffer | null> {
  const tips = await existingBases(repo, [name.ref, ...remotes.map((one) => trackingRef(one, name.ref))]);
  if (tips.length === 0) return null;
  const from = tips.flatMap(({ commit }) => commit ?? []);
  const args = ["rev-list", "--full-history", ...from, "--", `:(top,literal)${name.path}`];
  for (const commit of await repo.git.fields(args, "\n")) {
    const bytes = await fileAt(repo.objects, commit, name.path);
    if (bytes && sha256(bytes) === name.sha256) return bytes;
  }
  return null;
}
