/**
 * A change is what the gate is asked about: a branch that is yet to be merged, or some commits that have landed.
 * `Relations` says how each record bears on it, by the same rules for both.
 *
 * Take a branch with the commits c1 and c2, and three records. One lists c1, so its goal is the change's own. One is in
 * the base already, so it is merged, and speaks only of the very content that it saw. The third is another branch's: it
 * can cover the same edit, and its blocker follows its lines here. Once the branch has landed, all of that still
 * holds, and a record of work that began afterwards has no say.
 */

import type { FileChange } from "../../git/diff.js";
import type { Anchor } from "../../ledger/anchors.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import type { RecordFile, StoredRecord } from "../../ledger/read/store.js";
import { headCommitOf } from "../../records/snapshot.js";
import { stampToTime } from "../../records/time.js";
import { remember } from "../../util/groups.js";
import type { Evidence } from "../evidence/evidence.js";
import type { MainLine, Span } from "../history/main-line.js";

/** Where a record is, as the gate sees it before a merge. */
export type RecordLocation =
  | "base"
  /** The change adds it. */
  | "added"
  /** The remote has it, in an anchor or on a branch. */
  | "shared"
  /** Only this clone has it, and a plain push leaves it out. */
  | "local"
  /** It was retained on this branch, which no longer has it in any commit. */
  | "lost"
  /** A commit of the change removes or alters it. */
  | "deleted";

export interface GateChange {
  /** The commit that it starts from, and the commit or tree that it leads to. */
  from: string;
  head: string;
  changes: readonly FileChange[];
  /** The ids of its commits, and their fingerprints: hashes of author, date and subject, which a rebase keeps. */
  fingerprints: ReadonlySet<string>;
  /** Whether its commits add, alter or remove a record. */
  brings(file: RecordFile): boolean;
  isInBase(file: RecordFile): boolean;
  /** Whether a plain clone holds a record once the change is merged. */
  isHeld(file: RecordFile): boolean;
  /** Set before the merge. `base` is the commit that it merges into, and `branch` the one whose tip it is. */
  proposed?: {
    base: string | null;
    branch: string | null;
    locationOf(file: RecordFile): RecordLocation;
    /** It counts by a signature that the head does not have. */
    lacksSignature(record: StoredRecord): boolean;
  };
  /** Set after it. */
  landed?: { line: MainLine; span: Span };
}

/** Of which content a record's blockers may speak here. */
export type Reach = "nothing" | "same_blob" | "lines";

export class Relations {
  private readonly ofThisChange = new Map<string, boolean>();
  private landingTime: number | undefined;

  constructor(
    readonly change: GateChange,
    private readonly evidence: Evidence,
    /** Whether a record counts. Null until that is known, and then each answer is the one that leaves out least. */
    private readonly counts: (file: RecordFile) => boolean | null = () => true,
  ) {}

  /** Whether a record's goal is that of this very work. */
  isOfThisChange({ lineagePrefix }: RecordFile): boolean {
    return remember(this.ofThisChange, lineagePrefix, () =>
      this.evidence.filesOf(lineagePrefix).some((file) => this.counts(file) !== false && this.isOfWork(file)),
    );
  }

  /** Whether a record itself is of this work. */
  isOfWork(file: RecordFile): boolean {
    const { change } = this;
    if (change.brings(file)) return true;
    const outline = file.indexed?.outline;
    if (!outline?.head) return false;
    if (
      change.fingerprints.has(outline.head) ||
      outline.commits?.some((fingerprint) => change.fingerprints.has(fingerprint))
    )
      return this.isUnmergedWork(file);
    // Amended and uncommitted work has no commit to be known by, but this clone knows where it wrote the record.
    const isUncommitted = outline.commits?.length === 0 && outline.base === change.from;
    const isWrittenHere = ({ remote, retainedRef }: Anchor): boolean =>
      remote === null && (isUncommitted || retainedRef === change.proposed?.branch);
    return change.proposed !== undefined && this.isUnmergedWork(file) && file.anchors.some(isWrittenHere);
  }

  /** Whether a record's work began on top of this change, once that had landed. */
  beganAfter(file: RecordFile): boolean {
    const { landed } = this.change;
    return landed !== undefined && (landed.line.startOf(file) ?? -1) >= landed.span[1];
  }

  /** Whether a record is of unmerged work, whose edit can be a link of a chain. A merged one covers only the identical change. */
  isUnmergedWork(file: RecordFile): boolean {
    return !this.change.isInBase(file) && !this.beganAfter(file);
  }

  /** Whether an entry may be an earlier version of the shipped change, and not another change to the file. */
  isEarlierVersion(reviewedFile: FileChange, file: RecordFile, shipped: FileChange): boolean {
    if (this.isOfThisChange(file)) return true;
    if (reviewedFile.old_id !== shipped.old_id) return false;
    // Many branches start from one version of a file, so this counts only where commits cannot tell whose the record is:
    // it lists none, or a squash has dropped them.
    const { landed } = this.change;
    if (!landed) return file.indexed?.outline?.commits === null;
    return (
      this.change.isHeld(file) && landed.line.arrivalOf(file) === undefined && !this.isWrittenAfter(file)
    );
  }

  /** Whether a record was written after the change landed. A fast-forward has no date of its own, so its last review stands in. */
  private isWrittenAfter(file: RecordFile): boolean {
    const { landed } = this.change;
    if (!landed) return false;
    if (this.landingTime === undefined) {
      const { id, time } = landed.line.commitAt(landed.span[1]);
      const reviews = this.evidence
        .recordsNamingCommit(id)
        .filter(
          (review) =>
            this.counts(review) !== false && !this.beganAfter(review) && !review.indexed?.outline?.landed,
        );
      this.landingTime = Math.max(time, ...reviews.map((review) => landed.line.timeOf(review)));
    }
    return landed.line.timeOf(file) > this.landingTime;
  }

  /** How far the blockers of a record reach for one of its files. */
  reachOf(file: RecordFile, reviewedFile: FileChange): Reach {
    const { landed } = this.change;
    if (this.beganAfter(file)) return "nothing";
    if (landed && this.isWrittenAfter(file))
      return landed.line.isOfLandedWork(file, landed.span[0]) ? "same_blob" : "nothing";
    // A merged goal's blocker on a version that it later replaced matters only if those very bytes come back.
    return this.change.isInBase(file) && !this.isNewestVersion(file, reviewedFile) ? "same_blob" : "lines";
  }

  /** Whether no later review of a record's goal has another version of this file. */
  isNewestVersion(file: RecordFile, { path, new_id }: FileChange): boolean {
    const ordinal = file.indexed?.outline?.ordinal ?? 0;
    return !this.evidence.filesOf(file.lineagePrefix).some((other) => {
      const { ordinal: own, changes = [] } = other.indexed?.outline ?? {};
      const isLater = (own ?? 0) > ordinal && this.counts(other) === true;
      return isLater && changes.some((change) => change.path === path && change.new_id !== new_id);
    });
  }

  /** Whether a record was made after the change had landed. */
  isLate(entry: ValidEntry): boolean {
    const { landed } = this.change;
    const { terms, authority, reviewedAt } = entry.record;
    const target = authority.normalized_target;
    if (!landed || target.kind !== "delivery-git-diff") return false;
    const { line, span } = landed;
    const reaches = (commit: string | null): boolean => (line.placeOf(commit) ?? -1) >= span[0];
    if (reaches(terms.landed)) return true;
    // A fast-forward lands the reviewed commits themselves, which are older than their review.
    if (reaches(headCommitOf(target))) return terms.isOfLandedCommits;
    const arrival = line.arrivalOf(entry);
    const isOfSeries =
      terms.commits?.some((fingerprint) => this.change.fingerprints.has(fingerprint)) ??
      arrival !== undefined;
    const cameWithIt = isOfSeries || (arrival ?? Number.POSITIVE_INFINITY) <= span[1];
    return !cameWithIt && stampToTime(reviewedAt) > line.commitAt(span[1]).time;
  }
}
