import type { MainLine } from "../../gate/history/main-line.js";
import { findLandedRecords, type LandedLedger, readMainLine } from "../../gate/read/landed-history.js";
import { firstParents, type LandedCommit } from "../../git/history.js";
import type { Repository } from "../../git/repository.js";
import { type TreeFile, TreeReader } from "../../git/tree.js";
import { committedPath, type RepositoryOptions } from "../../ledger/ledger.js";
import { INCOMPLETE } from "../../ledger/read/visibility.js";
import { requireCommit } from "../../ledger/snapshot/base.js";
import { requireFound } from "../../ledger/snapshot/capture.js";
import { readOwnSigners } from "../../settings/signers.js";
import { seeHelp } from "../../util/commands/hints.js";
import { spell } from "../../util/commands/spell.js";
import { inBackground, refusal, requireNoProblems } from "../../util/errors.js";
import { changesSinceAnyRecord, defaultBaseline, givenBaseline } from "./baseline.js";
import { type FileHistory, fileHistories } from "./file-histories.js";

export interface ReleaseOptions extends RepositoryOptions {
  /** The commit or tag whose files are asked about. Default: HEAD. */
  at?: string;
  /** The baseline: a commit or tag whose content is taken as given. Default: just before the ledger's first record. */
  since?: string;
  /** An auditor's own signers file. Only its keys then count, at every commit, as when one has been revoked. */
  allowedSigners?: string;
}

/** What every answer about a release starts with. */
export interface ReleaseRange {
  commit: string;
  /** The baseline's commit. Null when all of history counts. */
  since: string | null;
  since_source: "given" | "first_record";
}

/** The commit that is asked about, and the files or folders that were named in it. */
export interface ReleaseContent {
  commit: string;
  tree: string;
  named: TreeFile[];
}

/** How the files of a commit came about since the baseline. */
export interface Release {
  found: LandedLedger;
  range: ReleaseRange;
  /** The whole first-parent line, and the end of it that is judged. */
  commits: LandedCommit[];
  line: MainLine;
  histories: Map<string, FileHistory>;
}

export async function findContent(
  repo: Repository,
  word: "coverage" | "blame",
  at: string | undefined,
  typed: readonly string[],
): Promise<ReleaseContent> {
  if (repo.layout.shallow)
    throw refusal("incomplete_history", "This clone cannot tell how its files came about.", INCOMPLETE);
  const commit = await requireCommit(repo, "--at", at);
  const outside = typed.filter((name) => typeof name !== "string" || committedPath(repo, name) === null);
  requireNoProblems(
    outside.map((name) => ({ path: "path", message: `"${name}" is not a path inside the repository` })),
    seeHelp(word),
  );
  const trees = new TreeReader(repo.objects);
  const tree = await trees.rootOf(commit);
  const paths = typed.map((name) => committedPath(repo, name) ?? "");
  const found = await Promise.all(paths.map((path) => trees.find(tree, path)));
  requireFound(paths, found, "path", commit);
  return { commit, tree, named: found.filter((file) => file !== null) };
}

type Asked = ReleaseOptions & { strict?: boolean; lines?: string | readonly string[] };

export function releaseCommand(
  word: "coverage" | "blame",
  { at, since, strict, lines, allowedSigners }: Asked,
  paths: readonly string[],
): string {
  const named = paths.map((path) => path.replace(/^-/, "./-"));
  return spell(word, ...named, { at, since, strict, lines, "allowed-signers": allowedSigners });
}

/** `word` and `paths` are the command's, for hints. */
export async function openRelease(
  repo: Repository,
  commit: string,
  word: "coverage" | "blame",
  options: Asked,
  paths: readonly string[],
): Promise<Release> {
  const { since, allowedSigners } = options;
  const signers =
    allowedSigners === undefined ? undefined : await readOwnSigners(repo.layout.cwd, allowedSigners);
  const commandSince = (other: string, at = options.at): string =>
    releaseCommand(word, { ...options, at, since: other }, paths);
  const finding = inBackground(findLandedRecords(repo, commit));
  const commits = await firstParents(repo, commit, null);
  const changed = since === undefined ? await changesSinceAnyRecord(repo, commits) : new Map();
  const found = { ...(await finding), signers };
  const baseline =
    since === undefined
      ? await defaultBaseline(found, commits, changed, commandSince)
      : await givenBaseline(repo, commits, since, commandSince);
  // What comes after the commit does not ship, so it never helps.
  const { line, start } = await readMainLine(found, commits, baseline.start, changed);
  const range = { commit, since: baseline.commit, since_source: baseline.source };
  return { found, range, commits, line, histories: await fileHistories(repo, line, start, baseline) };
}
