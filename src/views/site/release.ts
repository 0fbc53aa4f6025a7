// The commit that the coverage pages are about, by the name that people know it by.

import { getCoverage, type ReleaseCoverage } from "../../audit/coverage/coverage.js";
import type { ReleaseOptions } from "../../audit/coverage/release.js";
import type { Repository } from "../../git/repository.js";
import { requireCommit } from "../../ledger/snapshot/base.js";
import { hasCode, type ReviewReportError } from "../../util/errors.js";

export interface SiteRelease {
  /** As they were typed. */
  asked: Pick<ReleaseOptions, "at" | "since">;
  /** Null before the first commit. */
  commit: string | null;
  /** Each is null for a commit that has only its hash. */
  name: string | null;
  sinceName: string | null;
  answer: ReleaseCoverage | ReviewReportError;
}

/** The tag that was typed, else the commit's highest tag, else the branch that was typed. */
async function nameOf(repo: Repository, commit: string | null, typed = ""): Promise<string | null> {
  if (commit === null) return null;
  const refs = await repo.git.fields(
    [
      "for-each-ref",
      `--points-at=${commit}`,
      "--sort=-v:refname",
      "--format=%(refname)",
      "refs/tags",
      "refs/heads",
      "refs/remotes",
    ],
    "\n",
  );
  const short = (ref: string): string => ref.split("/").slice(2).join("/");
  const tags = refs.filter((ref) => ref.startsWith("refs/tags/"));
  const isTyped = (ref: string): boolean => ref === typed || short(ref) === typed;
  const ref = tags.find(isTyped) ?? tags[0] ?? refs.find(isTyped);
  return ref === undefined ? null : short(ref);
}

/** A clone that has no answer still gets its site, and the page says why. What was typed must work. */
export async function readRelease(
  repo: Repository,
  { cwd, at, since }: ReleaseOptions,
): Promise<SiteRelease> {
  const commit =
    at === undefined ? await repo.objects.resolveCommit("HEAD") : await requireCommit(repo, "--at", at);
  const answer = await getCoverage({ cwd, at, since }).catch((error: unknown) => {
    if (since === undefined && hasCode(error, "invalid_input", "incomplete_history", "record_too_new"))
      return error;
    throw error;
  });
  const [name, sinceName] = await Promise.all([
    nameOf(repo, commit, at),
    nameOf(repo, "files" in answer ? answer.since : null, since),
  ]);
  return { asked: { at, since }, commit, name, sinceName, answer };
}
