/**
 * The gate judges one change under one policy. `check` asks it about a branch; `check --each`, `coverage` and `blame`
 * ask it about commits that have landed. All of them get their records in the same way, here.
 *
 *     evidence = the goals that could bear on the change                evidence/evidence.ts
 *     blockers = each goal's findings, in the order of its records      rules/finding-state.ts
 *     file     = blocked, or the best chain of records to its content   rules/file-verdict.ts
 */

import type { FileChange } from "../git/diff.js";
import type { Signature } from "../git/history.js";
import type { Lineage } from "../ledger/lineage.js";
import type { RecordGroup, StoredRecord } from "../ledger/read/store.js";
import type { GoalSides } from "../ledger/trust.js";
import { sidesOf, withTrust } from "../ledger/trust.js";
import { holderOf } from "../settings/people.js";
import type { Policy } from "../settings/policy.js";
import { namesPeople } from "../settings/rules.js";
import { inBackground } from "../util/errors.js";
import { remember } from "../util/groups.js";
import type { CheckedFile, CheckedRecord } from "./checked.js";
import { checkedFile, checkedRecord } from "./checked.js";
import type { Evidence, NamesOf } from "./evidence/evidence.js";
import type { Texts } from "./evidence/shared-lines.js";
import { Edits } from "./evidence/shared-lines.js";
import { exactMatch } from "./matching/chain.js";
import type { FileVerdict } from "./rules/file-verdict.js";
import type { GateAnswer } from "./rules/gate-answer.js";
import type { Facts, GateQuestion, Inspection, JudgedChange } from "./rules/input.js";
import { judge } from "./rules/judge.js";
import type { JudgedFinding } from "./rules/judged-finding.js";
import type { GateChange } from "./rules/relations.js";
import { Relations } from "./rules/relations.js";

/** What the gate has to read. Nothing behind it decides anything. */
export interface GateSource {
  texts: Texts;
  /** Each goal's records, checked in full. */
  load(goals: Iterable<string>): Promise<RecordGroup[]>;
  /** By SHA-256, the signatures on those records' commits. */
  commitSignatures(records: readonly StoredRecord[], policy: Policy): Promise<ReadonlyMap<string, Signature>>;
  inspect(
    change: GateChange,
    policy: Policy,
    counted: readonly Lineage[],
    groups: readonly RecordGroup[],
  ): Promise<Inspection>;
  /** A file's name, and those that it had before the change. */
  namesOf(change: GateChange, path: string): Promise<string[]>;
  /** Runs the judge until Git has answered all that it asks. */
  settle<T>(change: GateChange, work: (facts: Facts) => T): Promise<T>;
}

export interface GateVerdict {
  files: CheckedFile[];
  records: CheckedRecord[];
  /** The findings of those records' goals, and any other that was raised on the content as it is. */
  findings: JudgedFinding[];
}

export interface GateResult extends GateVerdict {
  answer: GateAnswer;
  /** The goals that were put before the judge. */
  groups: RecordGroup[];
  /** What the policy makes of those: the records that count, and those that do not. */
  lineages: Lineage[];
  advice: Lineage[];
}

type JudgeOptions = Pick<GateQuestion, "strict" | "needsNoReasons">;

/** Another record cannot improve on these. */
function isFinal({ status, blockedBy, late }: FileVerdict): boolean {
  return blockedBy !== undefined || status === "ignored" || (status === "reviewed" && !late);
}

export class Gate {
  private readonly edits: Edits;
  private readonly sorted = new WeakMap<RecordGroup, Map<Policy, Promise<GoalSides>>>();

  constructor(
    readonly evidence: Evidence,
    private readonly source: GateSource,
  ) {
    this.edits = new Edits(source.texts);
  }

  /** Finding the reviews that a merge could carry means reading texts, so that is done only for the files that need it. */
  async judge(
    change: GateChange,
    policy: Policy,
    options: JudgeOptions = { strict: false },
  ): Promise<GateResult> {
    const { evidence, edits, source } = this;
    const relations = new Relations(change, evidence, () => policy.settings.allowed_signers === null || null);
    const namesOf: NamesOf = (path) => source.namesOf(change, path);
    const goals = await evidence.relevantGoals(relations, policy, edits, namesOf);
    const gateResult = await this.judgeBy(goals, { ...options, change }, policy);

    const open = new Set(gateResult.answer.files.filter((file) => !isFinal(file)).map(({ path }) => path));
    if (open.size === 0) return gateResult;
    const files = change.changes.filter(({ path }) => open.has(path));
    const wider = new Set([...goals, ...(await evidence.carrying(relations, files, edits, namesOf))]);
    return wider.size === goals.size ? gateResult : this.judgeBy(wider, { ...options, change }, policy);
  }

  /** The same answer, reached with every goal. It is slow, and is what `judge` is tested against. */
  judgeByAll(change: GateChange, policy: Policy, strict = false): Promise<GateResult> {
    return this.judgeBy(this.evidence.goals.keys(), { change, strict }, policy);
  }

  /** What standalone reviews make of the content that a change leaves, however that came about. */
  judgeWholeFiles(change: GateChange, policy: Policy): Promise<GateResult> {
    const goals = change.changes.flatMap((file) => this.evidence.standaloneGoalsFor(file));
    return this.judgeBy(goals, { change, strict: false, isOfWholeFiles: true }, policy);
  }

  get texts(): Texts {
    return this.source.texts;
  }

  /** Whether one file of a change is an edit, as it is or as Git merges it into other text. */
  carries(change: GateChange, shipped: FileChange, edit: FileChange): Promise<boolean> {
    const links = [{ change: edit, by: null }];
    return this.source.settle(
      change,
      (facts) => (exactMatch(shipped, links) ?? facts.carried(shipped, links).match) !== null,
    );
  }

  /** With signers and no rule that names people, a record with no signature beside it may have one on its commit. */
  private async sidesOf(groups: readonly RecordGroup[], policy: Policy): Promise<GoalSides[]> {
    const { settings, keys } = policy;
    const known = (group: RecordGroup): Map<Policy, Promise<GoalSides>> =>
      remember(this.sorted, group, () => new Map());
    const isUnsigned = ({ signedBy = [] }: StoredRecord): boolean =>
      !signedBy.some(({ key }) => holderOf(keys, key));
    const takesCommits = settings.allowed_signers !== null && !namesPeople(settings);
    const fresh = groups.filter((group) => !known(group).has(policy));
    const ofCommits = takesCommits
      ? inBackground(this.source.commitSignatures(fresh.flat().filter(isUnsigned), policy))
      : undefined;
    const sort = async (group: RecordGroup): Promise<GoalSides> =>
      sidesOf(withTrust(group, policy, await ofCommits).map((stored) => ({ ...stored })));
    await Promise.all([
      ofCommits,
      ...fresh.map((group) => remember(known(group), policy, () => sort(group))),
    ]);
    return Promise.all(groups.map((group) => known(group).get(policy) as Promise<GoalSides>));
  }

  private async judgeBy(
    goals: Iterable<string>,
    { change: asked, ...input }: JudgeOptions & Pick<GateQuestion, "isOfWholeFiles"> & { change: GateChange },
    policy: Policy,
  ): Promise<GateResult> {
    const { source } = this;
    const { from, head, changes, landed } = asked;
    // Of two records that cover a file equally well, the same one is named however they were found.
    const groups = await source.load([...new Set(goals)].sort());
    const sides = await this.sidesOf(groups, policy);
    const [lineages, advice] = (["counted", "advice"] as const).map((side) =>
      sides.map((both) => both[side]).filter(({ entries }) => entries.length > 0),
    ) as [Lineage[], Lineage[]];
    const uncounted = new Set(advice.flatMap(({ entries }) => entries.map(({ blob, path }) => blob + path)));
    const relations = new Relations(asked, this.evidence, ({ blob, path }) => !uncounted.has(blob + path));
    const gate = { ...input, ...(await source.inspect(asked, policy, lineages, groups)), relations, advice };
    const change: JudgedChange = {
      from,
      head,
      changes,
      relationOf({ entries: [first] }) {
        if (input.isOfWholeFiles) return "other_branch";
        return first && relations.isOfThisChange(first) ? "in_change" : "related";
      },
      upcoming: landed && ((paths) => landed.line.upcoming(landed.span[1], paths)),
    };
    const judgement = await source.settle(relations.change, (facts) =>
      judge({ lineages, about: [], policy, facts, change, gate }),
    );

    const answer = judgement.gate as GateAnswer;
    const decidedBy = [...new Set(answer.files.flatMap((file) => file.decidedBy))];
    // With no signers file, Git's own settings may still know whose key signed a commit.
    const signatures = await source.commitSignatures(
      decidedBy.filter(({ trust }) => !trust),
      policy,
    );
    return {
      files: answer.files.map(checkedFile),
      records: decidedBy.map((entry) =>
        checkedRecord(entry, signatures.get(entry.sha256), lineages, judgement),
      ),
      findings: judgement.findings,
      answer,
      groups,
      lineages,
      advice,
    };
  }
}
