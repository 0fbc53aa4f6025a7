// A finding cites the file as its review saw it. This finds the same lines in a later commit.

import pLimit from "p-limit";
import { diffTrees, type FileChange } from "../../git/diff.js";
import { walkHistory } from "../../git/history.js";
import { type Hunk, lineHunks } from "../../git/line-hunks.js";
import { readObjects } from "../../git/objects.js";
import { addedFiles, Renames } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import { ABSENT_MODE, FILE_MODE, TREE_MODE, TreeReader } from "../../git/tree.js";
import { type FindingPlace, linesCitedIn, pathsMeantBy } from "../../records/findings.js";
import type { LedgerRecord } from "../../records/record.js";
import { headCommitOf } from "../../records/snapshot.js";
import { remember } from "../../util/groups.js";
import { isRepositoryPath } from "../../util/paths.js";
import { shareKept, textLines } from "../matching/lines.js";
import { recoverBlob } from "../matching/recover.js";
import { versionIn } from "../rules/compare.js";
import type { JudgedFinding } from "../rules/judged-finding.js";
import { followLines } from "./follow-lines.js";

export interface PlacedFinding extends JudgedFinding {
  /** Where it is in the head. Null when it names no file, or is about work that the head lacks. */
  place: FindingPlace | null;
}

/** A file as a review saw it. */
interface SeenFile {
  path: string;
  blob: string | null;
  /** Its blob before the reviewed change, and the commit that has that. */
  origin: { blob: string; commit: string } | null;
}

/** A finding, and the report whose files its location means. */
export interface Citation {
  finding: JudgedFinding;
  record: LedgerRecord;
}

/** That file in the head. It has no texts, and then no edits, when the reviewed text is lost. */
interface FoundFile {
  path: string;
  texts: { seen: Buffer; now: Buffer } | null;
}

interface FollowedFile {
  path: string;
  edits: { hunks: Hunk[]; linesSeen: number } | null;
}

const MOST_LANDINGS_TRIED = 20;
const FINDINGS_AT_ONCE = 200;
const FILES_AT_ONCE = 16;
/** As in Git's own search for renames. */
const SAME_FILE_KEEPS = 0.5;

/** A line is the same line whatever ends it. */
function withoutCr(text: Buffer): Buffer {
  return Buffer.from(text.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
}

function keyOf({ blob, path }: SeenFile): string {
  return `${blob} ${path}`;
}

function placeIn(now: FollowedFile | null, seen: SeenFile, location: string): FindingPlace {
  const whole = { path: now?.path ?? seen.path, line: null, end_line: null };
  const cited = linesCitedIn(seen.path, location);
  if (!now) return { ...whole, lines: "gone" };
  if (!cited) return { ...whole, lines: null };
  if (!now.edits || cited.first > now.edits.linesSeen) return { ...whole, lines: "unknown" };
  const lines = followLines(now.edits.hunks, { ...cited, last: Math.min(cited.last, now.edits.linesSeen) });
  if (!lines) return { ...whole, lines: "gone" };
  return { ...whole, line: lines.first, end_line: lines.last, lines: lines.isEdited ? "edited" : "same" };
}

export class FindingPlacer {
  private readonly trees: TreeReader;
  private readonly renames: Renames;
  private readonly followed = new Map<string, FollowedFile | null>();
  /** Following a file that was renamed starts processes. */
  private readonly inTurn = pLimit(FILES_AT_ONCE);
  private readonly roots = new Map<string, Promise<string | null>>();
  private changes: Promise<FileChange[]> | undefined;

  /** `from` is where the head's own change starts, while that is yet to be merged. */
  constructor(
    private readonly repo: Repository,
    private readonly head: string,
    private readonly from?: string,
  ) {
    this.trees = new TreeReader(repo.objects);
    this.renames = new Renames(repo);
  }

  /** The place of each finding that names a file. */
  async placesOf(findings: readonly Citation[]): Promise<Map<JudgedFinding, FindingPlace>> {
    const places = new Map<JudgedFinding, FindingPlace>();
    for (let start = 0; start < findings.length; start += FINDINGS_AT_ONCE) {
      const cited = findings.slice(start, start + FINDINGS_AT_ONCE);
      const files = await Promise.all(
        cited.map(({ finding, record }) => this.seenFile(record, finding.file, finding.location)),
      );
      const batch = new Map(
        cited.flatMap(({ finding }, at) => (files[at] ? [[finding, files[at]] as const] : [])),
      );
      const fresh = new Map([...batch.values()].map((seen) => [keyOf(seen), seen]));
      const finding = [...fresh]
        .filter(([key]) => !this.followed.has(key))
        .map(([key, seen]) => this.inTurn(async () => [key, await this.find(seen)] as const));
      const found = new Map(await Promise.all(finding));

      const compared = [...found.values()].flatMap((file) => file?.texts ?? []);
      const hunks = await lineHunks(
        this.repo,
        compared.map(({ seen, now }) => [seen, now]),
      );
      for (const [key, file] of found) {
        const texts = file?.texts;
        const edits = texts && {
          hunks: hunks[compared.indexOf(texts)] ?? [],
          linesSeen: textLines(texts.seen).length,
        };
        this.followed.set(key, file && { path: file.path, edits: edits ?? null });
      }
      for (const [finding, seen] of batch)
        places.set(finding, placeIn(this.followed.get(keyOf(seen)) ?? null, seen, finding.location));
    }
    return places;
  }

  private async rootOf(commit: string): Promise<string | null> {
    return (await this.repo.objects.resolveCommit(commit)) ? this.trees.rootOf(commit) : null;
  }

  private async blobAt(commit: string | null | undefined, path: string): Promise<string | null> {
    if (!commit) return null;
    const root = await remember(this.roots, commit, () => this.rootOf(commit));
    const file = root === null ? null : await this.trees.find(root, path);
    return file && file.mode !== TREE_MODE ? file.id : null;
  }

  private async textOf(blob: string | null | undefined): Promise<Buffer | null> {
    const [object] = blob ? await readObjects(this.repo.objects, [blob]) : [];
    return object?.type === "blob" ? object.bytes : null;
  }

  /** A finding may also cite a file that the change left alone. */
  private async seenFile(
    record: LedgerRecord,
    file: string | null,
    location: string,
  ): Promise<SeenFile | null> {
    const target = record.authority.normalized_target;
    const { from: commit, byPath } = versionIn(record);
    const reviewed = target.kind === "delivery-git-diff" ? headCommitOf(target) : null;
    const entry = file === null ? undefined : byPath.get(file);
    if (entry) {
      const { path, old_mode, old_id, new_id } = entry;
      const origin = commit && old_mode !== ABSENT_MODE ? { blob: old_id, commit } : null;
      return { path, origin, blob: record.annex ? new_id : await this.blobAt(reviewed, path) };
    }
    for (const path of pathsMeantBy(location).filter(isRepositoryPath)) {
      const blob = (await this.blobAt(reviewed, path)) ?? (await this.blobAt(commit, path));
      if (blob || (await this.blobAt(this.head, path))) return { path, blob, origin: null };
    }
    return null;
  }

  private async find(seen: SeenFile): Promise<FoundFile | null> {
    const isHere = async (name: string): Promise<boolean> => (await this.blobAt(this.head, name)) !== null;
    const own = (await isHere(seen.path)) ? await this.compared(seen, seen.path) : null;
    const kept = (file: FoundFile | null): number =>
      file?.texts ? shareKept(file.texts.seen, file.texts.now) : 0;
    // After a rename, another file can take the old name.
    if (own && (!own.texts || kept(own) >= SAME_FILE_KEEPS)) return own;
    const path =
      (await this.renames.laterName(this.head, seen.path, isHere)) ??
      (own ? undefined : await this.amendedName(seen));
    const moved = path === undefined ? null : await this.compared(seen, path);
    return !own || kept(moved) > kept(own) ? moved : own;
  }

  private async compared(seen: SeenFile, path: string): Promise<FoundFile> {
    const blob = await this.blobAt(this.head, path);
    const now = await this.textOf(blob);
    const text =
      now &&
      (blob === seen.blob ? now : ((await this.textOf(seen.blob)) ?? (await this.rebuilt(seen, path))));
    return { path, texts: now && text && { seen: withoutCr(text), now: withoutCr(now) } };
  }

  /** No commit shows a rename that was amended in. */
  private async amendedName({ path, blob }: SeenFile): Promise<string | undefined> {
    const before = blob ? [{ path, mode: FILE_MODE, id: blob }] : [];
    return (await this.renames.among(before, addedFiles(await this.ownChanges()))).get(path);
  }

  private ownChanges(): Promise<FileChange[]> {
    this.changes ??= this.from ? diffTrees(this.repo, this.from, this.head) : Promise.resolve([]);
    return this.changes;
  }

  /** After a rebase or a squash no clone has the reviewed blob, so it is rebuilt from a change that carries it. */
  private async rebuilt({ path, blob, origin }: SeenFile, laterPath: string): Promise<Buffer | null> {
    const { repo, head } = this;
    const before = await this.textOf(origin?.blob);
    if (!blob || !origin || !before) return null;
    const names = [path, laterPath].filter((name) => !name.includes("\n"));
    const since = (await repo.objects.resolveCommit(origin.commit)) ? [`^${origin.commit}`] : [];
    const landedChanges: FileChange[] = [];
    await walkHistory(repo, [head, ...since], ({ changes }) => void landedChanges.push(...changes), names);
    const own = (await this.ownChanges()).filter((change) => change.path === laterPath);
    const carriers = [...own, ...landedChanges.filter((change) => names.includes(change.path)).reverse()];
    for (const { old_id, new_id } of carriers.slice(0, MOST_LANDINGS_TRIED)) {
      const [start, end] = [await this.textOf(old_id), await this.textOf(new_id)];
      const text =
        start &&
        end &&
        (await recoverBlob(repo, { id: blob, origin: before }, { from: start, to: end })).text;
      if (text) return text;
    }
    return null;
  }
}
