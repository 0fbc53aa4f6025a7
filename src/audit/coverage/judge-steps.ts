import type { FileStep, JudgedStep, WholeFile } from "../../gate/history/gaps.js";
import { judgeStep, withWholeFiles } from "../../gate/history/gaps.js";
import type { StepVerdict } from "../../gate/history/search.js";
import { stepVerdicts } from "../../gate/history/search.js";
import { LandedHistory } from "../../gate/read/landed-history.js";
import type { FileChange } from "../../git/diff.js";
import type { Policy } from "../../settings/policy.js";
import { namesPeople } from "../../settings/rules.js";
import type { Settings } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { addTo, groupBy, remember } from "../../util/groups.js";
import { cloneWarnings } from "./clone-warnings.js";
import type { FileHistory } from "./file-histories.js";
import type { Release } from "./release.js";
import { blockersOn } from "./release-findings.js";

/** Asks the gate about the contents that standalone reviews have read, each once for a policy. */
class WholeFiles {
  private readonly verdicts = new Map<Policy, Map<FileChange, StepVerdict | null>>();

  constructor(private readonly landed: LandedHistory) {}

  /** The policy is that of the step's own day, so that an unreviewed change of the rules cannot let itself off. */
  async from(step: FileStep, { steps }: FileHistory): Promise<WholeFile[]> {
    const { gate, line } = this.landed;
    const policy = this.landed.policyBefore(step.place);
    const known = remember(this.verdicts, policy, () => new Map<FileChange, StepVerdict | null>());
    const contents: WholeFile[] = [];
    for (const { change, place } of steps.filter((later) => later.place >= step.place)) {
      if (!known.has(change) && gate.evidence.standaloneGoalsFor(change).length > 0) {
        const gateResult = await gate.judgeWholeFiles(line.changeOver([place, place], change), policy);
        known.set(change, stepVerdicts(gateResult)[0] ?? null);
      }
      contents.push({ blob: change.new_id, verdict: known.get(change) ?? null });
    }
    return contents;
  }
}

function onlySigned(settings: Settings): string {
  const way = namesPeople(settings)
    ? "To count a newer key, give a file of your own with --allowed-signers."
    : `A squash or a rebase leaves a commit's signature in the backup refs: fetch those with ${mention("sync", { "no-push": true })}.`;
  return `Only records signed by a key in ${settings.allowed_signers} count, as that file was before each commit. ${way}`;
}

/** Groups by file the steps that `check --each` groups by commit. */
export async function judgeSteps(
  release: Release,
  histories: readonly FileHistory[],
  strict: boolean,
): Promise<{ stepsOf: Map<FileHistory, JudgedStep[]>; warnings: string[] }> {
  const { found, line } = release;
  const landed = await LandedHistory.open(found, line);
  const stepsOf = new Map(histories.map((history): [FileHistory, JudgedStep[]] => [history, []]));
  const all = histories.flatMap((history) => history.steps.map((step) => ({ history, step })));
  const byPlace = groupBy(all, ({ step }) => step.place);
  const places = [...byPlace.keys()].sort((left, right) => left - right);
  await landed.judgeEach(places, strict, (verdict, place) => {
    const files = new Map(verdict.files.map((file) => [file.path, file]));
    for (const { history, step } of byPlace.get(place) ?? [])
      addTo(stepsOf, history, judgeStep(step, files, strict));
  });

  const failing = histories.filter((history) => stepsOf.get(history)?.some(({ passes }) => !passes));
  const blockers = await blockersOn(release, failing);
  const wholeFiles = new WholeFiles(landed);
  const warnings = new Set<string>();
  for (const history of failing) {
    const steps = stepsOf.get(history) ?? [];
    for (const [at, step] of steps.entries()) {
      if (step.passes) continue;
      const judged = withWholeFiles(
        step,
        await wholeFiles.from(step, history),
        blockers.get(history) ?? [],
        strict,
      );
      const { settings } = landed.policyBefore(step.place);
      if (!judged.passes && settings.allowed_signers && !found.signers) warnings.add(onlySigned(settings));
      steps[at] = judged;
    }
  }

  const unshared = await cloneWarnings(found, [...stepsOf.values()].flat());
  return { stepsOf, warnings: [...landed.warnings, ...warnings, ...unshared] };
}
