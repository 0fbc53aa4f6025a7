/**
 * Which records can cover a changed file. A record of unmerged work covers the edit that it saw, and a merged one only
 * the identical change. It is disqualified if a plain clone would not have it, if its goal's name is taken, or if a
 * part of what it reviewed does not ship.
 *
 * Say a review passed a new query in `a.js` together with its guard in `b.js`. A branch that ships `a.js` alone is not
 * covered by it, since the reviewer never saw the one without the other.
 */

import type { FileChange } from "../../git/diff.js";
import { onlyShareName, type ValidEntry } from "../../ledger/lineage.js";
import { type LedgerRecord, labelOf, snapshotOf } from "../../records/record.js";
import { addTo, remember } from "../../util/groups.js";
import { foldersAbove } from "../../util/paths.js";
import { capitalised, someOf } from "../../util/text.js";
import {
  exactMatch,
  type Reviewed,
  reversed,
  sameChange,
  stateAfter,
  stateBefore,
  stateIn,
} from "../matching/chain.js";
import { counterpartOf, isEmptyFile, isSameWork, nameAfter, renameCarried, versionIn } from "./compare.js";
import { asInHead } from "./content-view.js";
import type { Evaluation } from "./evaluation.js";
import type { JudgedChange } from "./input.js";
import type { Relations } from "./relations.js";

/** A record, as evidence of content. */
export interface CoveringRecord {
  entry: ValidEntry;
  /** What it makes of one file. A blocked review covers none, and no record covers a file that it left out. */
  status: "reviewed" | "approved" | "unseen" | "validated" | "overridden" | "blocked" | "left_out";
}

/** Why a passing record covers nothing here, and what that makes of its files. */
export interface Disqualification {
  status: "changed_since_review" | "unreviewed";
  reason: string;
}

/** A review that raised a blocker vouches for its files only if a person decided all its blockers. */
function statusOfRecord(evaluation: Evaluation, entry: ValidEntry): CoveringRecord["status"] | null {
  const { graph, resolver } = evaluation;
  const blockers = graph.blockersOf(entry);
  if (blockers.some((occurrence) => !resolver.decisions.on(occurrence))) return "blocked";
  if (entry.standing !== "stands" || !graph.isAllowedByPolicy(entry)) return null;
  if (entry.record.kind === "review-report") return blockers.length > 0 ? "overridden" : "reviewed";
  if (entry.record.kind === "closeout") return "validated";
  return evaluation.verdictOf(entry, graph.lineageOf(entry)).overridden ? "overridden" : "approved";
}

const unshown = new WeakMap<LedgerRecord, Map<string, "unseen" | "left_out">>();

/** By file, what a record's reviewers were not shown. A file inside a submodule stands for that submodule. */
function unshownIn(record: LedgerRecord): Map<string, "unseen" | "left_out"> {
  return remember(unshown, record, () => {
    const { notShown, leftOut } = record.terms;
    const unseen = notShown.map(({ path }) => path);
    const found = new Map<string, "unseen" | "left_out">();
    for (const path of [...unseen, ...foldersAbove(unseen)]) found.set(path, "unseen");
    for (const { path } of leftOut) found.set(path, "left_out");
    return found;
  });
}

/** What a record makes of one of its files. */
export function statusOfFile(
  evaluation: Evaluation,
  entry: ValidEntry,
  path: string,
): CoveringRecord["status"] | null {
  const status = statusOfRecord(evaluation, entry);
  const why = unshownIn(entry.record).get(path);
  if (!why || status === null || status === "blocked") return status;
  return why === "left_out" || status === "reviewed" ? why : status;
}

export class CoveringRecords {
  /** The links that stand for a rename after the base's edit. No record has them as they are. */
  readonly carried = new Set<FileChange>();
  private readonly links = new Map<string, Reviewed<ValidEntry>[]>();
  private readonly disqualifications = new Map<ValidEntry, Disqualification | null>();

  constructor(
    private readonly evaluation: Evaluation,
    private readonly change: JudgedChange,
    private readonly relations: Relations,
    private readonly isIgnored: (path: string) => boolean,
  ) {
    for (const { records } of evaluation.input.lineages) for (const entry of records) this.enter(entry);
  }

  private enter(entry: ValidEntry): void {
    const { record } = entry;
    if (record.authority.mode !== "delivery" || record.kind === "override") return;
    if (snapshotOf(record).manifest.length === 0 || this.relations.beganAfter(entry)) return;
    const isUnmergedWork = this.relations.isUnmergedWork(entry);
    for (const reviewedFile of versionIn(record).byPath.values()) {
      if (isUnmergedWork) this.enterUnmerged(entry, reviewedFile);
      else if (this.isRepeated(reviewedFile) || this.isMergedBelow(entry, reviewedFile))
        addTo(this.links, reviewedFile.path, { change: reviewedFile, by: entry });
    }
  }

  /** Enters a reviewed file under the name that it has in the change. */
  private enterUnmerged(entry: ValidEntry, reviewedFile: FileChange): void {
    const { version, input } = this.evaluation;
    const reviewed = versionIn(entry.record);
    const path = nameAfter(input.facts, reviewedFile, reviewed, version);
    addTo(this.links, path, { change: reviewedFile, by: entry });

    const shipped = version.byPath.get(path);
    const oldName = shipped && renameCarried(input.facts, reviewedFile, shipped, reviewed, version);
    if (!oldName) return;
    for (const half of [{ ...oldName }, { ...shipped }]) {
      this.carried.add(half);
      addTo(this.links, half.path, { change: half, by: entry });
    }
  }

  /** Whether the change repeats a merged one exactly, and still will once it is merged into the base's tip. */
  private isRepeated(reviewedFile: FileChange): boolean {
    const { version, input } = this.evaluation;
    const shipped = version.byPath.get(reviewedFile.path);
    const base = this.relations.change.proposed?.base;
    if (!shipped || !sameChange(reviewedFile, shipped)) return false;
    return (
      !base ||
      stateIn(input.facts.fileAt(base, reviewedFile.path), reviewedFile) === stateBefore(reviewedFile)
    );
  }

  /** When the branch below this one is squashed into the base, this one still shows that work, though merging it adds nothing. */
  private isMergedBelow(entry: ValidEntry, reviewedFile: FileChange): boolean {
    const { change } = this.relations;
    const { facts } = this.evaluation.input;
    const base = change.proposed?.base;
    if (!base || !change.brings(entry)) return false;
    const file = facts.fileAt(base, reviewedFile.path);
    return (
      stateIn(file, reviewedFile) === stateAfter(reviewedFile) ||
      (file !== null && facts.surelyHolds(file.id, reviewedFile))
    );
  }

  /** The links for a file, oldest first within a goal. */
  of(path: string): Reviewed<CoveringRecord>[] {
    return (this.links.get(path) ?? []).flatMap(({ change, by: entry }) => {
      const status = statusOfFile(this.evaluation, entry, change.path);
      const hasNoSay = status === "blocked" && this.relations.reachOf(entry, change) === "nothing";
      const mark = entry.record.terms.edits.find((edit) => edit.path === change.path)?.mark;
      return status && !hasNoSay ? [{ change, mark, by: { entry, status } }] : [];
    });
  }

  disqualificationOf(entry: ValidEntry): Disqualification | null {
    if (!this.disqualifications.has(entry)) this.disqualifications.set(entry, this.disqualify(entry));
    return this.disqualifications.get(entry) ?? null;
  }

  private disqualify(entry: ValidEntry): Disqualification | null {
    const { record } = entry;
    const label = `${capitalised(labelOf(record))} of ${record.subject}`;
    if (!this.relations.change.isHeld(entry))
      return {
        status: "unreviewed",
        reason: `${label} covers this, but a plain clone would not have that report, which is only in a backup ref.`,
      };
    if (this.hasNameClash(entry))
      return {
        status: "unreviewed",
        reason: `Another change has been merged under the name ${record.subject}, so this one needs a name of its own.`,
      };
    const missing = [...versionIn(record).byPath.values()].filter((part) => this.isMissing(part, entry));
    if (missing.length === 0) return null;
    const reason = `${label} vouches for its change as a whole, and this part of it is missing: ${someOf(missing.map(({ path }) => path))}.`;
    return { status: "changed_since_review", reason };
  }

  /** Before a merge: whether another delivery has landed first under the same goal name. */
  hasNameClash(entry: ValidEntry): boolean {
    const { facts } = this.evaluation.input;
    const { reports } = this.evaluation.graph.lineageOf(entry);
    const isSecond = (own: ValidEntry): boolean =>
      reports.some((other) => onlyShareName(own, other) && facts.hasLanded(other) && !facts.hasLanded(own));
    return this.relations.change.proposed !== undefined && reports.some(isSecond) && !facts.hasLanded(entry);
  }

  /** Whether the head lacks a part of a record's change, and neither a later commit brings it nor a passing record undid it. */
  private isMissing(part: FileChange, owner: ValidEntry): boolean {
    if (isEmptyFile(part) || this.isIgnored(part.path) || !this.headLacks(part, owner)) return false;
    return !this.evaluation.head?.awaits(part, owner) && !this.isUndone(part, owner);
  }

  private headLacks(part: FileChange, owner: ValidEntry): boolean {
    const { facts } = this.evaluation.input;
    const { how, change } = counterpartOf(facts, part, versionIn(owner.record), this.evaluation.version);
    if (how === "same") return false;
    if (change) return stateAfter(change) === stateBefore(part);

    // The change does not touch the file, but the base may have this part already.
    const inHead = asInHead(facts, this.change.head, part);
    if (inHead !== "edited") return inHead === "without";
    const file = facts.fileAt(this.change.head, part.path);
    return file !== null && facts.holds(file.id, part) === false;
  }

  private isUndone(part: FileChange, owner: ValidEntry): boolean {
    const reverse = reversed(part);
    const later = this.of(part.path).filter(
      ({ by }) =>
        by.status !== "blocked" &&
        by.status !== "left_out" &&
        by.entry !== owner &&
        by.entry.record.reviewedAt >= owner.record.reviewedAt,
    );
    return (
      exactMatch(reverse, later) !== null ||
      later.some(({ change }) => isSameWork(this.evaluation.input.facts, reverse, change))
    );
  }
}
