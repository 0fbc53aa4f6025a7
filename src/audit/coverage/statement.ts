import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { invalidValue } from "../../util/errors.js";
import { unlessMissing } from "../../util/files.js";
import type { CoveredFile, ReleaseCoverage } from "./coverage.js";

export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:review-report:coverage:v1";

function withoutCommands(file: CoveredFile): object {
  return { ...file, gaps: file.gaps.map(({ next: _next, ...gap }) => gap) };
}

/** What a Statement says. It leaves out what depends on the checkout. */
export function coveragePredicate(coverage: ReleaseCoverage): object {
  const { ok, commit, tree, since, since_source, paths, strict, allowed_signers, totals, records } = coverage;
  const [files, deleted] = [coverage.files, coverage.deleted].map((some) => some.map(withoutCommands));
  return {
    ok,
    commit,
    tree,
    since,
    since_source,
    paths,
    strict,
    allowed_signers,
    totals,
    files,
    deleted,
    records,
  };
}

/** A file that was built from the commit, such as a release's archive. */
export interface StatementSubject {
  name: string;
  digest: { sha256: string };
}

export async function fileSubject(cwd: string, path: string): Promise<StatementSubject> {
  const file = resolve(cwd, path);
  if (!unlessMissing(() => statSync(file), null)?.isFile())
    throw invalidValue(
      "--subject",
      `"${path}" is not a file`,
      "Name a release's archive; `git archive -o FILE TAG` makes one.",
    );
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return { name: basename(file), digest: { sha256: hash.digest("hex") } };
}

/**
 * An unsigned in-toto Statement, version 1, about the commit and its tree. With `subjects` it is about those alone,
 * since GitHub's attestations take no Git digest.
 */
export function coverageStatement(
  coverage: ReleaseCoverage,
  subjects: readonly StatementSubject[] = [],
): object {
  const ofCommit = { name: "commit", digest: { gitCommit: coverage.commit, gitTree: coverage.tree } };
  return {
    _type: STATEMENT_TYPE,
    subject: subjects.length > 0 ? subjects : [ofCommit],
    predicateType: PREDICATE_TYPE,
    predicate: coveragePredicate(coverage),
  };
}
