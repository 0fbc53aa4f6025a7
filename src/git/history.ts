import { type FileChange, RAW_DIFF } from "./diff.js";
import { streamInShares, streamRaw, type VisitRaw } from "./raw-stream.js";
import type { Repository } from "./repository.js";
import { commitTime } from "./tree.js";

/** A commit, and what it changed against one parent. A merge comes once for each parent that it differs from. */
export interface CommitChanges {
  id: string;
  parents: string[];
  /** At least its first 24 characters. */
  subject: string;
  changes: FileChange[];
}

// No setting of the repository may run a program or change the output.
const PLAIN_LOG = [
  "log",
  "--no-show-signature",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-follow",
  "--encoding=UTF-8",
];

const LOG_CHANGES = [
  ...PLAIN_LOG,
  ...RAW_DIFF,
  "--root",
  "--diff-merges=separate",
  "--format=%H %P%x09%<(26,trunc)%s",
];

function asCommits(visit: (commit: CommitChanges) => void): VisitRaw {
  return (header, changes) => {
    const tab = header.indexOf("\t");
    const ids = header.slice(0, tab).trimEnd().split(" ");
    visit({ id: ids[0] ?? "", parents: ids.slice(1), subject: header.slice(tab + 1), changes });
  };
}

/** Every commit that `revisions` reach (`^id` leaves some out); with `paths`, those that change one of them. */
export async function walkHistory(
  repo: Repository,
  revisions: readonly string[],
  visit: (commit: CommitChanges) => void,
  paths: readonly string[] = [],
): Promise<void> {
  if (revisions.length === 0) return;
  const narrowed = paths.length > 0 ? ["--full-history", "--full-diff"] : [];
  const input = [
    ...revisions,
    ...(paths.length > 0 ? ["--", ...paths.map((path) => `:(literal)${path}`)] : []),
    "",
  ].join("\n");
  await streamRaw(repo, [...LOG_CHANGES, ...narrowed, "--stdin"], input, asCommits(visit));
}

/** All that each first-parent commit changed, the oldest first. With `paths`, only the commits that change one of them. */
export async function landedChangesTo(
  repo: Repository,
  tip: string,
  paths: readonly string[],
): Promise<FileChange[][]> {
  const flags = ["--first-parent", "--diff-merges=first-parent", "--full-diff", "--stdin"];
  const input = [tip, "--", ...paths.map((path) => `:(literal)${path}`), ""].join("\n");
  const commits: FileChange[][] = [];
  await streamRaw(repo, [...LOG_CHANGES, ...flags], input, (_header, changes) => void commits.push(changes));
  return commits.reverse();
}

/** The commits up to `tips`, and not up to `known`, that edit or delete a file in these folders. Parents come first. */
export async function walkEditsIn(
  repo: Repository,
  folders: readonly string[],
  { tips, known }: { tips: readonly string[]; known: readonly string[] },
  visit: (commit: CommitChanges) => void,
): Promise<void> {
  const flags = ["--full-history", "--topo-order", "--reverse", "--diff-filter=DMT", "--ignore-missing"];
  const revisions = [...tips, ...known.map((id) => `^${id}`)];
  const input = [...revisions, "--", ...folders.map((path) => `:(literal)${path}`), ""].join("\n");
  await streamRaw(repo, [...LOG_CHANGES, ...flags, "--stdin"], input, asCommits(visit));
}

/** The newest commit up to `tip` that removed `path`, even if a later one has used the name again. */
export async function lastRemovalOf(repo: Repository, tip: string, path: string): Promise<string | null> {
  const removals = ["--diff-filter=D", "--no-renames", "--diff-merges=first-parent", "--no-patch"];
  const args = [...PLAIN_LOG, ...removals, "-1", "--format=%H", tip, "--", `:(literal)${path}`];
  return (await repo.git.text(args)) || null;
}

/** The author of the newest commit up to `tip` that changed any of these files. */
export async function lastAuthorOf(repo: Repository, tip: string, paths: readonly string[]): Promise<string> {
  const named = paths.filter((path) => !path.includes("\n")).map((path) => `:(literal)${path}`);
  const input = [tip, "--", ...named, ""].join("\n");
  return repo.git.text([...PLAIN_LOG, "-1", "--no-merges", "--format=%an <%ae>", "--stdin"], { input });
}

/** Every name that a file has had on the first-parent line. */
export async function formerNames(repo: Repository, tip: string, path: string): Promise<string[]> {
  const args = [...PLAIN_LOG, "--follow", "--first-parent", "--name-only", "-z", "--format="];
  return [...new Set(await repo.git.fields([...args, tip, "--", `:(literal)${path}`], "\0"))];
}

/** The same as `walkHistory` for all that `tips` reach, shared among several Git processes. */
export async function walkWholeHistory(
  repo: Repository,
  tips: readonly string[],
  visit: (commit: CommitChanges) => void,
  commitsPerProcess?: number,
): Promise<void> {
  if (tips.length === 0) return;
  const commits = await repo.git.fields(["rev-list", "--stdin"], "\n", { input: `${tips.join("\n")}\n` });
  const args = [...LOG_CHANGES, "--no-walk=unsorted", "--stdin"];
  await streamInShares(repo, args, commits, (id) => id, asCommits(visit), commitsPerProcess);
}

/** From one commit to another. A null `from` is the first parent, or nothing. */
export interface CommitPair {
  from: string | null;
  to: string;
}

const DIFF_EACH = ["diff-tree", ...RAW_DIFF, "--root", "--always", "--diff-merges=first-parent", "--stdin"];

/** The changes of each pair. Every commit must be present. */
export function diffEach<T extends CommitPair>(
  repo: Repository,
  pairs: readonly T[],
  visit: (changes: FileChange[], pair: T) => void,
): Promise<void> {
  // Git remembers a named `from` as that commit's parent, so the pairs that want the real parent go first.
  const ordered = [
    ...pairs.filter(({ from }) => from === null),
    ...pairs.filter(({ from }) => from !== null),
  ];
  const lineOf = ({ from, to }: T): string => (from ? `${to} ${from}` : to);
  let done = 0;
  return streamInShares(repo, DIFF_EACH, ordered, lineOf, (_header, changes) =>
    visit(changes, ordered[done++] as T),
  );
}

export interface LandedCommit extends Omit<AuthoredCommit, "changes"> {
  parent: string | null;
}

/** What each commit changed against its first parent, in order. */
export function diffLandedCommits(
  repo: Repository,
  commits: readonly LandedCommit[],
  visit: (changes: FileChange[], commit: LandedCommit) => void,
): Promise<void> {
  const pairs = commits.map((commit) => ({ from: commit.parent, to: commit.id, commit }));
  return diffEach(repo, pairs, (changes, { commit }) => visit(changes, commit));
}

/** When it was committed, as ISO 8601. */
export function dateOf({ time }: LandedCommit): string {
  return new Date(time).toISOString().replace(".000", "");
}

const AUTHORED = "%H%n%P%n%at%n%ct%n%an <%ae>%n%s";

function parseAuthored(entry: string): Omit<AuthoredCommit, "changes"> {
  const [id = "", parents = "", written = "", time = "", author = "", subject = ""] = entry.split("\n");
  return {
    id,
    parents: parents.split(" ").filter(Boolean),
    written: commitTime(written),
    time: commitTime(time),
    author,
    subject,
  };
}

/** The first-parent commits up to `tip`, oldest first. With `paths`, only those that change one of them. */
export async function firstParents(
  repo: Repository,
  tip: string,
  after: string | null,
  paths: readonly string[] = [],
): Promise<LandedCommit[]> {
  const args = [
    ...PLAIN_LOG,
    "--first-parent",
    "-z",
    `--format=${AUTHORED}`,
    tip,
    ...(after ? [`^${after}`] : []),
    "--",
    ...paths.map((path) => `:(top,literal)${path}`),
  ];
  const landed: LandedCommit[] = [];
  await streamRaw(repo, args, "", (header) => {
    const commit = parseAuthored(header);
    landed.push(Object.assign(commit, { parent: commit.parents[0] ?? null }));
  });
  // Git would hold every commit's message to turn them round.
  return landed.reverse();
}

export interface AuthoredCommit extends CommitChanges {
  /** `Name <address>` */
  author: string;
  /** When it was written and when it was committed, in milliseconds. A rebase keeps the first. */
  written: number;
  time: number;
}

/** The commits that `revisions` reach, newest first. A merge is given no changes. */
export async function authoredCommits(
  repo: Repository,
  revisions: readonly string[],
): Promise<readonly AuthoredCommit[]> {
  const args = [
    ...PLAIN_LOG,
    ...RAW_DIFF,
    "--root",
    "--diff-merges=off",
    "--topo-order",
    `--format=${AUTHORED}`,
  ];
  return repo.askOnce("commits", revisions, async () => {
    const commits: AuthoredCommit[] = [];
    await streamRaw(repo, [...args, "--stdin"], `${revisions.join("\n")}\n`, (header, changes) => {
      commits.push({ ...parseAuthored(header), changes });
    });
    return commits;
  });
}

export interface Signature {
  /** `unverified` is signed, but not by a key that is known and trusted here. */
  status: "good" | "unverified" | "none";
  signer: string | null;
}

/** Git's own verdict on each commit's signature. `allowedSigners` is an SSH allowed-signers file that replaces the user's. */
export async function verifySignatures(
  repo: Repository,
  commits: readonly string[],
  allowedSigners: string | null,
): Promise<Map<string, Signature>> {
  const signatures = new Map<string, Signature>();
  const signed: string[] = [];
  await repo.objects.readEach([...new Set(commits)], (object) => {
    const header = object?.bytes?.toString("latin1", 0, object.bytes.indexOf("\n\n")) ?? "";
    const kind = /^gpgsig(?:-sha256)? -----BEGIN (\w+)/m.exec(header)?.[1];
    if (object) signatures.set(object.id, { status: kind ? "unverified" : "none", signer: null });
    // A list of SSH signers says nothing of a key in someone's GPG keyring.
    if (object && kind && (allowedSigners === null || kind === "SSH")) signed.push(object.id);
  });
  if (signed.length === 0) return signatures;
  const config = allowedSigners === null ? [] : ["-c", `gpg.ssh.allowedSignersFile=${allowedSigners}`];
  const lines = await repo.git.fields(
    [...config, ...PLAIN_LOG, "--no-walk", "--format=%H %G? %GS", "--stdin"],
    "\n",
    { input: `${signed.join("\n")}\n` },
  );
  for (const line of lines) {
    const [, id, signer] = /^([0-9a-f]+) G (.*)$/.exec(line) ?? [];
    if (id) signatures.set(id, { status: "good", signer: signer || null });
  }
  return signatures;
}
