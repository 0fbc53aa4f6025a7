import type { FileChange } from "../git/diff.js";
import type { Repository } from "../git/repository.js";
import type { OverrideSummary } from "../judge/verdict.js";
import type { Lineage } from "../ledger/lineage.js";
import type { LedgerRecord } from "../record/record.js";
import type { Settings } from "../settings/settings.js";
import type { Reviewed } from "../snapshot/match.js";
import {
  type Coverage,
  coverageOf,
  entriesByPath,
  type FileStatus,
  isPassing,
  type Timing,
  type Witness,
} from "./coverage.js";
import { exemptionMatcher } from "./exemptions.js";
import type { GateRecords } from "./gate-records.js";
import { isBookkeeping, isCoveringHandoff, soundRecordChanges } from "./ignored.js";

export interface CheckedFile {
  path: string;
  status: FileStatus;
  /** The path of the record that decides the status. */
  record: string | null;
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
  /** Its target was narrowed by `--scope`, or taken from a work tree. The goal remembers that. */
  partial: boolean;
  /** True only for a signature that Git verified. */
  signed: boolean;
  signature: "good" | "unverified" | "none";
  signer: string | null;
  overrides: OverrideSummary[];
}

export interface GateVerdict {
  files: CheckedFile[];
  records: CheckedRecord[];
}

/** The rules of one base commit, applied to the evidence. */
export class MergeGate {
  private lineages: Lineage[] = [];
  private entries = new Map<string, Reviewed<Witness>[]>();
  private readonly isExempt: (path: string) => boolean;

  constructor(
    private readonly repo: Repository,
    private readonly evidence: GateRecords,
    private readonly rules: { settings: Settings; allowedSigners: string | null; paths: ReadonlySet<string> },
  ) {
    this.isExempt = exemptionMatcher(rules.settings);
    this.reload();
  }

  private reload(): void {
    this.lineages = this.evidence.lineages(this.rules.allowedSigners !== null);
    this.entries = entriesByPath(this.lineages, this.rules.settings, this.rules.paths);
  }

  /** Gives each change its status. Signatures are costly, so only those that could sway the outcome are verified. */
  async judge(changes: readonly FileChange[], timing: Timing): Promise<GateVerdict> {
    const { allowedSigners } = this.rules;
    for (;;) {
      const coverage = await this.cover(changes, timing);
      const witnesses = coverage.flatMap((covered) => covered.witnesses);
      // Where a lineage has a blocker, an override or a rival copy, an unsigned record could be hiding something.
      const mayHide = (lineage: Lineage): boolean =>
        lineage.overrides.length > 0 || lineage.members.some(({ standing }) => standing !== "stands");
      const blockers = changes
        .flatMap(({ path }) => this.entries.get(path) ?? [])
        .filter(({ by }) => by.status === "blocked" && !timing.isSpent(by.lineage));
      const doubtful = [...this.lineages.filter(mayHide), ...blockers.map(({ by }) => by.lineage)];
      const swaying = [
        ...witnesses.map(({ lineage }) => lineage),
        ...(allowedSigners === null ? [] : doubtful),
      ];
      const learned = await this.evidence.verify(swaying, allowedSigners);
      if (learned && allowedSigners !== null) {
        this.reload();
        continue;
      }
      const files = changes.map(({ path }, index) => ({
        path,
        status: coverage[index]?.status ?? "unreviewed",
        record: coverage[index]?.witnesses.at(-1)?.member.path ?? null,
      }));
      return { files, records: [...new Set(witnesses)].map((witness) => this.describe(witness)) };
    }
  }

  private async cover(changes: readonly FileChange[], timing: Timing): Promise<Coverage[]> {
    const { repo } = this;
    const { settings } = this.rules;
    const records = await soundRecordChanges(repo, settings, changes, this.lineages);
    const coverage: Coverage[] = [];
    for (const change of changes) {
      const isIgnored = records.has(change) || isBookkeeping(settings, change) || this.isExempt(change.path);
      const entries = this.entries.get(change.path) ?? [];
      let covered: Coverage = isIgnored
        ? { status: "ignored", witnesses: [] }
        : await coverageOf(repo, change, entries, timing);
      for (const wider of isPassing(covered.status, false) ? [] : (timing.widen?.(change) ?? [])) {
        const whole = await coverageOf(repo, wider, entries, { ...timing, isSpent: () => true });
        if (isPassing(whole.status, false)) covered = whole;
      }
      coverage.push(covered);
    }
    const covering = coverage.flatMap(({ witnesses }) => witnesses);
    for (const [index, change] of changes.entries()) {
      if (coverage[index]?.status === "unreviewed" && (await isCoveringHandoff(repo, change, covering)))
        coverage[index] = { status: "ignored", witnesses: [] };
    }
    return coverage;
  }

  private describe({ member: { path, sha256, record }, verdict }: Witness): CheckedRecord {
    const { status, signer } = this.evidence.signatureOf(sha256);
    return {
      path,
      sha256,
      kind: record.kind,
      goal: record.subject,
      review_ordinal: record.ordinal,
      verdict: verdict.verdict,
      reviewer: record.reviewer,
      partial: Boolean(record.annex?.request.worktree || record.annex?.request.scope.length),
      signed: status === "good",
      signature: status,
      signer,
      overrides: verdict.overrides,
    };
  }
}
