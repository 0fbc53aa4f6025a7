import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Signature, verifySignatures } from "../git/history.js";
import type { Repository } from "../git/repository.js";
import { temporaryFolder } from "../git/scratch.js";
import { TreeReader } from "../git/tree.js";
import type { Settings } from "../settings/settings.js";
import { invalidInput } from "../support/errors.js";
import { beyondFootprint } from "./commits.js";
import type { Audit, AuditedRecord } from "./context.js";

/** The `allowed_signers` file as a commit has it, where Git can read it. Null when there is no such setting. */
export async function allowedSignersAt(
  repo: Repository,
  commit: string | null,
  { allowed_signers: path }: Settings,
): Promise<string | null> {
  if (path === null) return null;
  const trees = new TreeReader(repo.objects);
  const bytes = commit && (await trees.readFile(await trees.rootOf(commit), path));
  if (!bytes) {
    throw invalidInput(
      [{ path: "allowed_signers", message: `names ${path}, which is not committed beside that setting` }],
      "Commit the file with `git add` and `git commit`.",
    );
  }
  const file = join(temporaryFolder(repo), "allowed-signers");
  writeFileSync(file, new TextDecoder().decode(bytes).replaceAll("\r\n", "\n"));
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
  const found = await verifySignatures(
    repo,
    vouching.flatMap((commits) => commits.slice(0, 1)),
    allowedSigners,
  );
  const rest = vouching.flatMap((commits) =>
    found.get(commits[0] ?? "")?.status === "good" ? [] : commits.slice(1),
  );
  for (const [commit, signature] of await verifySignatures(repo, rest, allowedSigners))
    found.set(commit, signature);
  return vouching.map((commits) => {
    const signatures = commits.flatMap((commit) => found.get(commit) ?? []);
    return (
      signatures.find(({ status }) => status === "good") ??
      signatures.find(({ status }) => status === "unverified") ?? { status: "none", signer: null }
    );
  });
}

/** `--require-signed`: reports each record that no good signature vouches for. */
export async function checkSignatures(
  audit: Audit,
  repo: Repository,
  kept: readonly AuditedRecord[],
  allowedSigners: string | null,
): Promise<void> {
  const vouching = kept.map(({ copy, envelope }) => {
    const writers = (audit.history.trails.get(copy)?.arrivals ?? []).filter(
      ({ changed, path }) => changed && beyondFootprint(changed, path, envelope).length === 0,
    );
    return [...writers, ...copy.anchors].map(({ commit }) => commit);
  });
  for (const [index, { status }] of (await signaturesOf(repo, vouching, allowedSigners)).entries()) {
    const path = kept[index]?.copy.path ?? "";
    if (status === "none")
      audit.problems.push({
        code: "unsigned",
        path,
        message: "is not signed: no writer's commit or anchor of it here has a signature",
      });
    if (status === "unverified")
      audit.problems.push({
        code: "unknown_signer",
        path,
        message: "is signed, but the signature is bad or its key is not an allowed signer",
      });
  }
}
