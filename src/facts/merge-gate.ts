import type { FileChange } from "../git/diff.js";
import type { Repository } from "../git/repository.js";
import type { GateQuestion, JudgedChange } from "../judge/case.js";
import { supersededBy } from "../judge/docket.js";
import type { FileStatus } from "../judge/file-status.js";
import type { JudgedFinding } from "../judge/hearing.js";
import { type GateAnswer, type Judgement, judge } from "../judge/judge.js";
import type { OverrideSummary, Verdict } from "../judge/verdict.js";
import { type DecodedMember, isDecoded, type Lineage, type Member } from "../ledger/lineage.js";
import { ownFiles } from "../ledger/read/own-files.js";
import { originOf, type ReviewOrigin } from "../record/evidence.js";
import { type LedgerRecord, reportFindings } from "../record/record.js";
import type { Settings } from "../settings/settings.js";
import type { GateRecords } from "./gate-records.js";
import type { GitFacts } from "./git-facts.js";
import { newestOnContent } from "./landed.js";
import { prefixesNamedBy, type RecordGroup } from "./record-shelf.js";
import { soundRecordChanges } from "./sound-records.js";

export interface CheckedFile {
  path: string;
  status: FileStatus;
  /** The path of the record that decides the status. */
  record: string | null;
  /** Why it fails, or needs no review, where the status does not say it all. */
  reason: string | null;
}

/** A record that a status rests on: who reviewed, and whether that was signed. */
export interface CheckedRecord {
  path: string;
  sha256: string;
  kind: LedgerRecord["kind"];
  goal: string;
  review_ordinal: number | null;
  verdict: string;
  reviewer: string | null;
  /** For a review: whether the tool ran the reviewers and the verifier, only the reviewers, or was handed a result. */
  origin: ReviewOrigin | null;
  /** The roles whose command the base does not name, or whose script the change edits. */
  unagreed_roles: string[];
  /** Its target was narrowed by `--scope`, or taken from a work tree. The goal remembers that. */
  partial: boolean;
  /** True only for a signature that Git verified. */
  signed: boolean;
  signature: "good" | "unverified" | "none";
  signer: string | null;
  overrides: OverrideSummary[];
  /** The goals that its goal has taken over, and whether each had a blocker open then. */
  supersedes: { goal: string; blocked: boolean }[];
  /** For an approval: why its owner, who is the `reviewer`, gave it. */
  rationale: string | null;
  /** For a closeout: its command, and how many lines no reviewer saw, if it says. */
  validation: { command: string; unreviewed_lines: number | null } | null;
}

export interface GateVerdict {
  files: CheckedFile[];
  records: CheckedRecord[];
  /** The findings of those records' goals, and any other that was raised on the content as it is. */
  findings: JudgedFinding[];
}

export interface Gated extends GateVerdict {
  answer: GateAnswer;
}

/** The rules of one base commit, applied to the evidence. */
export class MergeGate {
  constructor(
    readonly evidence: GateRecords,
    private readonly facts: GitFacts,
    readonly settings: Settings,
    readonly allowedSigners: string | null,
  ) {}

  /** Signatures are costly, so only those that could sway the outcome are verified. */
  async judge(groups: readonly RecordGroup[], change: JudgedChange, gate: GateQuestion): Promise<Gated> {
    const { evidence, settings, allowedSigners } = this;
    const counted = (): Lineage[] =>
      groups.map((group) => evidence.lineageOf(group, allowedSigners !== null));
    for (;;) {
      const lineages = counted();
      const judgement = await this.facts.settle((facts) =>
        judge({ lineages, about: [], settings, facts, change, gate }),
      );
      const answer = judgement.gate as GateAnswer;
      const witnesses = new Set<Member>(answer.files.flatMap((file) => file.witnesses));
      const isWitness = ({ members }: Lineage): boolean => members.some((member) => witnesses.has(member));
      // Beside a blocker, an override or a rival copy, an unsigned record could be hiding something.
      const mayHide = (lineage: Lineage): boolean =>
        lineage.members.some(
          ({ standing, record }) =>
            standing !== "stands" || record?.kind === "override" || reportFindings(record).length > 0,
        ) || prefixesNamedBy(lineage.members).length > 0;
      const swaying = lineages.filter(
        (lineage) => isWitness(lineage) || (allowedSigners !== null && mayHide(lineage)),
      );
      if (swaying.length > 0) await evidence.verify(swaying, allowedSigners);
      const hasLost = ({ members }: Lineage, index: number): boolean =>
        members.length !== lineages[index]?.members.length;
      if (allowedSigners !== null && counted().some(hasLost)) continue;
      const files = answer.files.map(({ path, status, witnesses: by, reason }) => ({
        path,
        status,
        record: by.at(-1)?.path ?? null,
        reason,
      }));
      const records = [...witnesses]
        .filter(isDecoded)
        .map((member) => this.describe(member, lineages, judgement));
      return { files, records, findings: judgement.findings, answer };
    }
  }

  private describe(
    member: DecodedMember,
    lineages: readonly Lineage[],
    { verdicts }: Judgement,
  ): CheckedRecord {
    const { path, sha256, record } = member;
    const { verdict, overrides } = verdicts.get(member) as Verdict;
    const { status, signer } = this.evidence.signatureOf(sha256);
    const home = lineages.find(({ records }) => records.includes(member)) as Lineage;
    const wasBlocked = (goal: string): boolean => {
      const last = lineages.map(newestOnContent).find((newest) => newest?.record.subject === goal);
      return last !== undefined && verdicts.get(last)?.passes === false;
    };
    return {
      path,
      sha256,
      kind: record.kind,
      goal: record.subject,
      review_ordinal: record.ordinal,
      verdict,
      reviewer: record.reviewer,
      origin: originOf(record),
      unagreed_roles: record.annex?.unagreed_roles ?? [],
      partial: Boolean(record.annex?.request.worktree || record.annex?.request.scope.length),
      signed: status === "good",
      signature: status,
      signer,
      overrides,
      supersedes: [...new Set(supersededBy(home))].map((goal) => ({ goal, blocked: wasBlocked(goal) })),
      rationale: record.kind === "approval" ? record.result.rationale : null,
      validation:
        record.kind === "closeout"
          ? {
              command: record.result.validation.command,
              unreviewed_lines: record.annex.unreviewed_lines ?? null,
            }
          : null,
    };
  }

  /** The changed files that are the tools' own. `proposed` is the change's own settings, and `groups` has the records that come with it. */
  async ownFiles(
    repo: Repository,
    changes: readonly FileChange[],
    groups: readonly RecordGroup[],
    proposed: Settings,
  ): Promise<Set<string>> {
    const lineages = groups.map((group) => this.evidence.lineageOf(group, false));
    const records = lineages.flatMap((lineage) => lineage.records.map(({ record }) => record));
    const rules = {
      agreed: this.settings,
      proposed,
      lists: new Set(records.flatMap(({ envelope }) => envelope.slice(1))),
      handoffs: new Set(records.flatMap(({ annex }) => annex?.request.handoff ?? [])),
      sources: records.flatMap(({ authority }) => authority.source_paths_and_hashes.map(({ path }) => path)),
    };
    const own = await ownFiles(repo, changes, rules);
    for (const { path } of await soundRecordChanges(repo, this.settings, changes, lineages)) own.add(path);
    return own;
  }
}
