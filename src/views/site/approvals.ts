// Asks the gate which approvals a change has and lacks, as that change was last reviewed or approved.

import { Evidence } from "../../gate/evidence/evidence.js";
import { type ExplainedRecord, explainFile } from "../../gate/explain.js";
import { Gate } from "../../gate/gate.js";
import { GitSource } from "../../gate/read/gate-source.js";
import { hasLanded, type LandingBases, landingBases } from "../../gate/read/landed.js";
import { versionIn } from "../../gate/rules/compare.js";
import { isPassing } from "../../gate/rules/file-status.js";
import type { FileVerdict } from "../../gate/rules/file-verdict.js";
import type { GateChange } from "../../gate/rules/relations.js";
import type { Repository } from "../../git/repository.js";
import { TreeReader } from "../../git/tree.js";
import { type Lineage, newestOnContent, type ValidEntry } from "../../ledger/lineage.js";
import type { RecordFile, RecordFileSet } from "../../ledger/read/store.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { isAdvice, reviewedPaths } from "../../ledger/trust.js";
import { snapshotOf } from "../../records/record.js";
import { headCommitOf } from "../../records/snapshot.js";
import { stampToTime } from "../../records/time.js";
import { asOf, type Policy, policyAt } from "../../settings/policy.js";
import { circleWords } from "../../settings/rules.js";
import { groupBy } from "../../util/groups.js";

/** What one rule wants of some files that have the same approvals. */
export interface RuleApprovals {
  rule: string;
  count: number;
  from: string;
  people: string[];
  more: number;
  files: string[];
}

export interface ChangeApprovals {
  rules: RuleApprovals[];
  /** The paths of the approvals that count. */
  counted: Set<string>;
  /** Those of the reviews that they come on top of, and of the approvals that were given to another version. */
  reviews: Set<string>;
  outdated: Set<string>;
  /** The change's other approvals, each with the gate's reason. */
  others: ExplainedRecord[];
  isShort: boolean;
  /** An approval is its newest record, and does not stand in for the review that a rule wants too. */
  lacksReview: boolean;
  /** It is then judged by the rules of the commit that it started from. */
  isMerged: boolean;
}

function wantsApprovals({ rules }: Policy, { record }: ValidEntry): boolean {
  return reviewedPaths(record).some((path) => rules.of(path).approvals.length > 0);
}

function byRule(files: readonly FileVerdict[], { rules }: Policy): RuleApprovals[] {
  const each = files.flatMap(({ path, approved }) =>
    rules.of(path).approvals.map((wanted) => ({
      path,
      said: {
        rule: wanted.rule,
        count: wanted.count,
        from: circleWords(wanted),
        people: approved?.people ?? [],
        more: approved?.missing.find((one) => one.wanted === wanted)?.more ?? 0,
      },
    })),
  );
  return [...groupBy(each, ({ said }) => JSON.stringify(said)).values()].flatMap((alike) =>
    alike.slice(0, 1).map(({ said }) => ({ ...said, files: alike.map(({ path }) => path) })),
  );
}

export class ApprovalReader {
  private readonly bases: LandingBases;
  private evidence: Evidence | undefined;

  /** `policy` is today's, with those before it. */
  constructor(
    private readonly repo: Repository,
    private readonly index: RecordFileSet,
    private readonly policy: Policy,
    private readonly base: Base | undefined,
  ) {
    this.bases = landingBases(repo, base);
  }

  /** Undefined where no rule wants any. */
  async of(lineage: Lineage): Promise<ChangeApprovals | undefined> {
    const { repo, policy: today, base } = this;
    const newest = newestOnContent(lineage);
    const policies = [today, ...(today.earlier ?? []).map(({ policy }) => policy)];
    if (!newest || !base?.commit || isAdvice(lineage) || !policies.some((one) => wantsApprovals(one, newest)))
      return undefined;
    const snapshot = snapshotOf(newest.record);
    if (snapshot.mode !== "delivery") return undefined;

    const { normalized_target: target, manifest: changes } = snapshot;
    // A squash leaves the reviewed commits behind. The report still names each file's two versions.
    const [start, tip] = await Promise.all(
      [target.fixed_point_sha, headCommitOf(target)].map((commit) => repo.objects.resolveCommit(commit)),
    );
    const [from, head] = [start ?? base.commit, tip ?? base.commit];
    const isMerged = await hasLanded(repo, new TreeReader(repo.objects), newest, this.bases);
    const policy = isMerged
      ? asOf(
          start ? await policyAt(repo, start) : (newest.trust?.under ?? today),
          stampToTime(newest.record.reviewedAt),
        )
      : await policyAt(repo, base.commit);
    if (!wantsApprovals(policy, newest)) return undefined;

    const isOwn = ({ lineagePrefix }: RecordFile): boolean => lineagePrefix === newest.lineagePrefix;
    const change: GateChange = {
      from,
      head,
      changes,
      fingerprints: new Set(),
      brings: isOwn,
      isInBase: (file) => !isOwn(file),
      isHeld: () => true,
    };
    const judged = { ...(await this.gate().judge(change, policy)), policy, changes, base, from };
    const files = judged.answer.files.filter(({ approved }) => approved);
    const counted = new Set(files.flatMap(({ approved }) => approved?.records ?? []).map(({ path }) => path));
    const spare = [...judged.lineages, ...judged.advice]
      .flatMap(({ records }) => records)
      .filter((entry) => isOwn(entry) && entry.record.kind === "approval" && !counted.has(entry.path));
    const others = spare.flatMap((entry) => {
      const file = files.find(({ path }) => reviewedPaths(entry.record).includes(path));
      return (file && explainFile(judged, file.path).records.find(({ path }) => path === entry.path)) ?? [];
    });
    const rules = byRule(files, policy);
    const hasVersion = ({ record }: ValidEntry, { path }: FileVerdict): boolean =>
      versionIn(record).byPath.get(path)?.new_id === versionIn(newest.record).byPath.get(path)?.new_id;
    const isUncovered = ({ status, lacksOnlyApprovals }: FileVerdict): boolean =>
      !isPassing(status, false) && !lacksOnlyApprovals;
    return {
      rules,
      counted,
      reviews: new Set(
        files
          .filter((file) => !isUncovered(file))
          .flatMap(({ decidedBy }) => decidedBy.map(({ path }) => path)),
      ),
      outdated: new Set(
        spare.filter((entry) => !files.some((file) => hasVersion(entry, file))).map(({ path }) => path),
      ),
      others,
      isShort: rules.some(({ more }) => more > 0),
      lacksReview: newest.record.kind === "approval" && files.some(isUncovered),
      isMerged,
    };
  }

  /** A new one for each change, so that the records which it reads are not all held at once. */
  private gate(): Gate {
    this.evidence ??= new Evidence(this.index.byLineage());
    const source = new GitSource(this.repo, this.index, this.evidence.goals, {
      revisions: [],
      commitsOf: async () => [],
      formerNames: async () => [],
      basesOf: () => this.bases,
    });
    return new Gate(this.evidence, source);
  }
}
