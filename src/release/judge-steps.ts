import type { CheckedRecord, Gated, MergeGate } from "../facts/merge-gate.js";
import type { FileChange } from "../git/diff.js";
import type { Coverage } from "../judge/coverage.js";
import { isPassing, worst } from "../judge/file-status.js";
import { isOpenBlocker } from "../judge/hearing.js";
import { makesUpFor } from "../judge/whole-files.js";
import type { JudgedCommit } from "../merge-gate/commit-judge.js";
import { LandedHistory } from "../merge-gate/landed-history.js";
import { addTo, groupBy } from "../support/groups.js";
import { someOf } from "../support/text.js";
import { cloneWarnings } from "./clone-warnings.js";
import { type FileHistory, type FileStep, namesIn } from "./file-histories.js";
import type { Release } from "./release.js";
import { blockersOn, type FileBlocker } from "./release-findings.js";

/** The judge's answer on one step of a file. */
export interface JudgedStep extends FileStep {
  answer: Coverage;
  passes: boolean;
  late: boolean;
  /** The records that decide it, the last one foremost. */
  records: CheckedRecord[];
  /** For a step that fails: the answer on the whole of the file's last content, if a standalone review has read that. */
  whole?: Coverage;
  /** For a step that fails: the blockers that were raised on its file. */
  blockers?: FileBlocker[];
}

const NOT_SEEN = { status: "unreviewed", witnesses: [], reason: null } satisfies Partial<Coverage>;

function recordsOf({ witnesses }: Coverage, records: ReadonlyMap<string, CheckedRecord>): CheckedRecord[] {
  return witnesses.flatMap(({ sha256 }) => records.get(sha256) ?? []);
}

function bySha256({ records }: Gated): Map<string, CheckedRecord> {
  return new Map(records.map((record) => [record.sha256, record]));
}

/** Gives each step of one commit its answer. A rename is as good as the worse of its two names. */
function stepsOf(commit: JudgedCommit, strict: boolean): (step: FileStep) => JudgedStep {
  const [files, records] = [new Map(commit.answer.files.map((file) => [file.path, file])), bySha256(commit)];
  return (step) => {
    const names = step.isOmission ? [] : namesIn(step);
    const halves = names.flatMap((path) => files.get(path) ?? []);
    const status = worst(halves.map((half) => half.status));
    const answer = halves.findLast((half) => half.status === status) ?? {
      ...NOT_SEEN,
      path: step.change.path,
    };
    const passes = isPassing(answer.status, strict);
    const late = passes && names.some((path) => commit.late.has(path));
    const { place, change, oldName, isOmission } = step;
    return { place, change, oldName, isOmission, answer, passes, late, records: recordsOf(answer, records) };
  };
}

/** The judge speaks of the step's own content, against which a blocker stays open whatever came after it. */
function afterClosing(answer: Coverage, blockers: readonly FileBlocker[]): Coverage {
  if (answer.status !== "blocked" || blockers.length === 0 || blockers.some(isOpenBlocker)) return answer;
  const ids = someOf(blockers.map(({ id }) => id));
  return { ...answer, reason: `It landed with a blocker that has been closed since: ${ids}.` };
}

/** Asks the judge about the contents that standalone reviews have read. */
class WholeFiles {
  private readonly answers = new WeakMap<MergeGate, Map<string, Gated>>();

  constructor(
    private readonly landed: LandedHistory,
    private readonly head: string,
  ) {}

  async answerOn(gate: MergeGate, change: FileChange): Promise<Gated> {
    const { reviewed, shelf } = this.landed;
    const key = change.new_id + change.path;
    const known = this.answers.get(gate) ?? new Map<string, Gated>();
    this.answers.set(gate, known);
    const answer =
      known.get(key) ??
      (await gate.judge(
        await shelf.take(reviewed.readersOf(change)),
        { from: this.head, head: this.head, changes: [change], bearing: () => "apart" },
        { isOfWholeFiles: true, ownFiles: new Set(), commits: [], isEarlierVersion: () => false },
      ));
    known.set(key, answer);
    return answer;
  }

  /** `gate` has the rules of the step's own day, so that an unreviewed change of the rules cannot let itself off. */
  async close(
    gate: MergeGate,
    step: JudgedStep,
    { steps }: FileHistory,
    blockers: FileBlocker[],
    strict: boolean,
  ): Promise<JudgedStep> {
    const missed = { blob: step.change.new_id, file: step.answer, blockers };
    let whole: Coverage | undefined;
    for (const { change, place } of steps) {
      const isRead = place >= step.place && this.landed.reviewed.readersOf(change).length > 0;
      const gated = isRead ? await this.answerOn(gate, change) : undefined;
      whole = gated?.answer.files[0];
      if (gated && whole && makesUpFor({ blob: change.new_id, file: whole }, missed, strict))
        return {
          ...step,
          answer: whole,
          passes: true,
          late: true,
          records: recordsOf(whole, bySha256(gated)),
        };
    }
    return { ...step, answer: afterClosing(step.answer, blockers), whole, blockers };
  }
}

/** Puts every commit that touched one of these files before the judge, as `check --each` does. */
export async function judgeSteps(
  release: Release,
  histories: readonly FileHistory[],
  strict: boolean,
): Promise<{ stepsOf: Map<FileHistory, JudgedStep[]>; warnings: string[] }> {
  const { found, line } = release;
  const all = histories.flatMap((history) => history.steps.map((step) => ({ history, step })));
  // The glance spares the search for findings most of its reading.
  const landed = await LandedHistory.open(found, line, true);
  const wholeFiles = new WholeFiles(landed, found.head);
  const answered: { history: FileHistory; step: JudgedStep; gate: MergeGate }[] = [];
  const byPlace = groupBy(all, ({ step }) => step.place);
  const places = [...byPlace.keys()].sort((left, right) => left - right);
  await landed.judgeEach(places, strict, (commit, place, gate) => {
    const judge = stepsOf(commit, strict);
    for (const { history, step } of byPlace.get(place) ?? [])
      answered.push({ history, step: judge(step), gate });
  });

  const failing = new Set(answered.filter(({ step }) => !step.passes).map(({ history }) => history));
  const blockers = await blockersOn(release, [...failing]);
  const judged = new Map<FileHistory, JudgedStep[]>();
  const signers = new Set<string>();
  for (const { history, step, gate } of answered) {
    const last = step.passes
      ? step
      : await wholeFiles.close(gate, step, history, blockers.get(history) ?? [], strict);
    if (!last.passes && gate.settings.allowed_signers) signers.add(gate.settings.allowed_signers);
    addTo(judged, history, last);
  }
  const onlySigned = [...signers].map(
    (file) =>
      `Only records signed by a key in ${file} count, as that file was before each commit. A squash or a rebase leaves the signatures in the anchors: fetch those with \`review-report sync --no-push\`.`,
  );
  const unshared = await cloneWarnings(found.ledger, [...judged.values()].flat());
  return { stepsOf: judged, warnings: [...landed.warnings, ...onlySigned, ...unshared] };
}
