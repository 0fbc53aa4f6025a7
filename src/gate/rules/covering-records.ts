import type { FileChange } from "../../git/diff.js";
import { areNamesakes, type DecodedMember } from "../../ledger/lineage.js";
import { type LedgerRecord, labelOf, snapshotOf } from "../../records/record.js";
import {
  exactMatch,
  type Reviewed,
  reversed,
  sameChange,
  stateAfter,
  stateBefore,
  stateIn,
} from "../matching/chain.js";
import { addTo } from "../../util/groups.js";
import { foldersAbove } from "../../util/paths.js";
import { capitalised, someOf } from "../../util/text.js";
import type { JudgedChange } from "./input.js";
import type { Relations } from "./relations.js";
import type { Hearing } from "./evaluation.js";
import { asInHead } from "./content-view.js";
import { counterpartOf, isEmptyFile, isSameWork, nameAfter, renameCarried, versionIn } from "./compare.js";

/** A record, as evidence of content. */
export interface Witness {
  member: DecodedMember;
  /** What it makes of one file. A blocked review covers none, and no record covers a file that it left out. */
  status: "reviewed" | "approved" | "unseen" | "validated" | "overridden" | "blocked" | "left_out";
}

/** Why a passing record covers nothing here, and what that makes of its files. */
export interface Objected {
  status: "changed_since_review" | "unreviewed";
  reason: string;
}

/** A review that raised a blocker vouches for its files only if a person decided all its blockers. */
function witnessStatus(hearing: Hearing, member: DecodedMember): Witness["status"] | null {
  const { docket, fates } = hearing;
  const blockers = docket.blockersOf(member);
  if (blockers.some((raising) => !fates.decisionOn(raising))) return "blocked";
  if (member.standing !== "stands" || !docket.counts(member)) return null;
  if (member.record.kind === "review-report") return blockers.length > 0 ? "overridden" : "reviewed";
  if (member.record.kind === "closeout") return "validated";
  return hearing.verdictOf(member, docket.lineageOf(member)).overridden ? "overridden" : "approved";
}

const gaps = new WeakMap<LedgerRecord, Map<string, "unseen" | "left_out">>();

/** By file, what a record's reviewers were not shown. A file inside a submodule stands for that submodule. */
function gapsIn(record: LedgerRecord): Map<string, "unseen" | "left_out"> {
  let found = gaps.get(record);
  if (found) return found;
  const { notShown, leftOut } = record.terms;
  const unseen = notShown.map(({ path }) => path);
  found = new Map([...unseen, ...foldersAbove(unseen)].map((path) => [path, "unseen"]));
  for (const { path } of leftOut) found.set(path, "left_out");
  gaps.set(record, found);
  return found;
}

/** What a record makes of one of its files. */
export function statusOfFile(
  hearing: Hearing,
  member: DecodedMember,
  path: string,
): Witness["status"] | null {
  const status = witnessStatus(hearing, member);
  const gap = gapsIn(member.record).get(path);
  if (!gap || status === null || status === "blocked") return status;
  return gap === "left_out" || status === "reviewed" ? gap : status;
}

/** The records of a case that speak of the change's files, and whether each may vouch for them. */
export class Witnesses {
  /** The entries that stand for a rename after the base's edit. No record has them as they are. */
  readonly carried = new Set<FileChange>();
  private readonly entries = new Map<string, Reviewed<DecodedMember>[]>();
  private readonly objections = new Map<DecodedMember, Objected | null>();

  constructor(
    private readonly hearing: Hearing,
    private readonly change: JudgedChange,
    private readonly relations: Relations,
    private readonly isIgnored: (path: string) => boolean,
  ) {
    for (const { records } of hearing.asked.lineages) for (const member of records) this.enter(member);
  }

  private enter(member: DecodedMember): void {
    const { version, asked } = this.hearing;
    const { record } = member;
    if (record.authority.mode !== "delivery" || record.kind === "override") return;
    if (snapshotOf(record).manifest.length === 0 || this.relations.beganAfter(member)) return;
    const own = versionIn(record);
    for (const entry of own.byPath.values()) {
      if (!this.relations.isLive(member)) {
        if (this.isRepeated(entry) || this.isMergedBelow(member, entry))
          addTo(this.entries, entry.path, { change: entry, by: member });
        continue;
      }
      const path = nameAfter(asked.facts, entry, own, version);
      addTo(this.entries, path, { change: entry, by: member });
      const shipped = version.byPath.get(path);
      const oldName = shipped && renameCarried(asked.facts, entry, shipped, own, version);
      for (const half of oldName ? [oldName, shipped] : []) {
        const change = { ...half };
        this.carried.add(change);
        addTo(this.entries, half.path, { change, by: member });
      }
    }
  }

  /** Whether the change repeats a merged one exactly, and still will once it is merged into the base's tip. */
  private isRepeated(entry: FileChange): boolean {
    const { version, asked } = this.hearing;
    const shipped = version.byPath.get(entry.path);
    const base = this.relations.change.proposed?.base;
    if (!shipped || !sameChange(entry, shipped)) return false;
    return !base || stateIn(asked.facts.fileAt(base, entry.path), entry) === stateBefore(entry);
  }

  /** A branch still shows the lower part of its stack once that is squashed into the base, though merging it adds nothing. */
  private isMergedBelow(member: DecodedMember, entry: FileChange): boolean {
    const { change } = this.relations;
    const { facts } = this.hearing.asked;
    const base = change.proposed?.base;
    if (!base || !change.brings(member)) return false;
    const file = facts.fileAt(base, entry.path);
    return (
      stateIn(file, entry) === stateAfter(entry) || (file !== null && facts.holdsAlready(file.id, entry))
    );
  }

  /** The entries for a file, oldest first within a goal. */
  of(path: string): Reviewed<Witness>[] {
    return (this.entries.get(path) ?? []).flatMap(({ change, by: member }) => {
      const status = statusOfFile(this.hearing, member, change.path);
      const hasNoSay = status === "blocked" && this.relations.reachOf(member, change) === "nothing";
      return status && !hasNoSay ? [{ change, by: { member, status } }] : [];
    });
  }

  objectionTo(member: DecodedMember): Objected | null {
    if (!this.objections.has(member)) this.objections.set(member, this.findObjection(member));
    return this.objections.get(member) ?? null;
  }

  private findObjection(member: DecodedMember): Objected | null {
    const { record } = member;
    const label = `${capitalised(labelOf(record))} of ${record.subject}`;
    if (!this.relations.change.isHeld(member))
      return {
        status: "unreviewed",
        reason: `${label} covers this, but a plain clone would not have that record, which is only in an anchor.`,
      };
    if (this.isSecondOfName(member))
      return {
        status: "unreviewed",
        reason: `Another delivery has been merged under the name ${record.subject}, so this one needs a name of its own.`,
      };
    const missing = [...versionIn(record).byPath.values()].filter((part) => this.isMissing(part, member));
    if (missing.length === 0) return null;
    const reason = `${label} vouches for its change as a whole, and this part of it is missing: ${someOf(missing.map(({ path }) => path))}.`;
    return { status: "changed_since_review", reason };
  }

  /** Before a merge: whether a namesake of the record's delivery has landed first. */
  isSecondOfName(member: DecodedMember): boolean {
    const { facts } = this.hearing.asked;
    const { reports } = this.hearing.docket.lineageOf(member);
    const isSecond = (own: DecodedMember): boolean =>
      reports.some((other) => areNamesakes(own, other) && facts.hasLanded(other) && !facts.hasLanded(own));
    return this.relations.change.proposed !== undefined && reports.some(isSecond) && !facts.hasLanded(member);
  }

  /** Whether the head has one of a record's files as it was before, and no passing record has undone it. */
  private isMissing(part: FileChange, owner: DecodedMember): boolean {
    const {
      version,
      head,
      asked: { facts },
    } = this.hearing;
    if (isEmptyFile(part) || this.isIgnored(part.path)) return false;
    const { how, change: now } = counterpartOf(facts, part, versionIn(owner.record), version);
    if (how === "same" || (now && stateAfter(now) !== stateBefore(part))) return false;
    const found = now ? "without" : asInHead(facts, this.change.head, part);
    const blob = found === "edited" && facts.fileAt(this.change.head, part.path)?.id;
    const isLacking = found === "without" || (blob && facts.holds(blob, part) === false);
    return Boolean(isLacking) && !head?.awaits(part, owner) && !this.isUndone(part, owner);
  }

  private isUndone(part: FileChange, owner: DecodedMember): boolean {
    const reverse = reversed(part);
    const later = this.of(part.path).filter(
      ({ by }) =>
        by.status !== "blocked" &&
        by.status !== "left_out" &&
        by.member !== owner &&
        by.member.record.reviewedAt >= owner.record.reviewedAt,
    );
    return (
      exactMatch(reverse, later) !== null ||
      later.some(({ change }) => isSameWork(this.hearing.asked.facts, reverse, change))
    );
  }
}
