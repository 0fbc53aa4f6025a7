import type { CoveredFile, ReleaseCoverage } from "./coverage.js";

export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:review-report:coverage:v1";

function withoutCommands(file: CoveredFile): object {
  return { ...file, gaps: file.gaps.map(({ next: _next, ...gap }) => gap) };
}

/** An unsigned in-toto Statement, version 1, about the commit and its tree. It leaves out what depends on the checkout. */
export function coverageStatement(coverage: ReleaseCoverage): object {
  const { ok, commit, tree, since, since_source, paths, strict, totals, files, deleted, records } = coverage;
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: "commit", digest: { gitCommit: commit, gitTree: tree } }],
    predicateType: PREDICATE_TYPE,
    predicate: {
      ok,
      since,
      since_source,
      paths,
      strict,
      totals,
      files: files.map(withoutCommands),
      deleted: deleted.map(withoutCommands),
      records,
    },
  };
}
