import { ledgerFindings } from "../gate/judge-ledger.js";
import type { JudgedFinding } from "../gate/rules/judged-finding.js";
import { goalOf } from "../gate/rules/record-graph.js";
import { byUrgency } from "../records/five-lens/page.js";
import type { ReviewResult } from "../records/five-lens/result.js";
import { concernsAny } from "../records/outline.js";
import type { Annex } from "../records/schema.js";
import { mention } from "../util/commands/spell.js";
import { type Problem, refusal, requireNoProblems } from "../util/errors.js";
import { shorten, someOf } from "../util/text.js";
import { inheritedBlockers } from "./target/inherited.js";
import type { JudgedGoal } from "./target/judged.js";
import { unansweredBlockers } from "./target/unanswered.js";
import type { TargetView } from "./target/view.js";

/** What reviewers are told of earlier findings. */
export interface KnownFindings {
  /** The goal's findings that are still open, from any of its reviews or from a goal that it took over or copied from. */
  open_findings: JudgedFinding[];
  /** Those that a person has decided, with the reason. */
  decided_findings: JudgedFinding[];
  /** Other goals' open findings on the files in scope. */
  other_findings: JudgedFinding[];
  /** The ids of the blockers that a result must raise again or name in `resolved`. */
  must_answer: string[];
}

function byWeight(findings: JudgedFinding[]): JudgedFinding[] {
  return byUrgency(findings, ({ blocking }) => blocking);
}

function isSameAs({ id, goal }: JudgedFinding): (other: JudgedFinding) => boolean {
  return (other) => other.id === id && other.goal === goal;
}

async function otherFindings(view: TargetView, { family }: JudgedGoal): Promise<JudgedFinding[]> {
  if (!view.delivery) return [];
  const scope = new Set(view.delivery.snapshot.normalized_target.inclusive_scope);
  const own = new Set([view.goal, ...family.map(goalOf)]);
  const found = await ledgerFindings(view.ledger, {
    having: (outline) => outline.head !== null && concernsAny(outline, scope),
  });
  return found
    .map(({ finding }) => finding)
    .filter(
      // A reviewer leaves a known finding out, so advice must not be able to make one.
      ({ state, goal, file, not_counted }) =>
        state === "open" && !not_counted && !own.has(goal) && (file === null || scope.has(file)),
    );
}

export async function knownFindings(view: TargetView, judged: JudgedGoal): Promise<KnownFindings> {
  const open = judged.findings.filter(({ state }) => state === "open");
  const unanswered = await unansweredBlockers(view, judged);
  const inherited = await inheritedBlockers(view, judged);
  const reopened = unanswered.filter(({ id }) => !open.some((one) => one.id === id));
  return {
    open_findings: byWeight([...open, ...reopened, ...inherited]),
    decided_findings: judged.findings.filter(({ owner }) => owner !== null),
    other_findings: byWeight(
      (await otherFindings(view, judged)).filter((one) => !inherited.some(isSameAs(one))),
    ),
    must_answer: [...new Set([...unanswered, ...inherited].map(({ id }) => id))],
  };
}

type Answer = Pick<ReviewResult, "resolved"> & { findings: readonly { id?: string | null }[] };

/** Refuses a result that says nothing of one of these blockers. */
export function requireAnswered(blockers: readonly JudgedFinding[], { findings, resolved }: Answer): void {
  const named = new Set([...findings, ...(resolved ?? [])].map(({ id }) => id));
  const problems = blockers
    .filter(({ id }) => !named.has(id))
    .map(({ id, location }) => ({
      path: "findings",
      message: `leaves out the blocker ${id}, at ${shorten(location, 200)}; raise it again under that id, or name it in \`resolved\``,
    }));
  if (problems.length === 0) return;
  const message =
    "Silence closes a blocker only when the reviewer saw its file change in more than white space. No review was used.";
  const hint =
    'Add each that still holds to "findings" under its id. Add each that is mended to "resolved", as {"id": ID, "note": "what shows it"}. Then run the same command again.';
  throw refusal("invalid_input", message, hint, problems);
}

export type ResolvedFinding = NonNullable<Annex["resolved"]>[number];

/** Finds the finding that each entry of a result's `resolved` names: one of `own`, else another goal's debt. */
export function resolutionsIn(
  { resolved, findings }: Answer,
  own: readonly JudgedFinding[],
  others: readonly JudgedFinding[],
): ResolvedFinding[] {
  const debt = others.filter(({ blocking }) => !blocking);
  const raised = new Set(findings.map(({ id }) => id));
  const problems: Problem[] = [];
  const found = (resolved ?? []).flatMap(({ id, note, goal }, index): ResolvedFinding[] => {
    const isNamed = (finding: JudgedFinding): boolean =>
      finding.id === id && (!goal || finding.goal === goal);
    const named = own.some(isNamed) ? own.filter(isNamed).slice(-1) : debt.filter(isNamed);
    const refuse = (message: string): [] => {
      problems.push({ path: `resolved[${index}].id`, message: `"${id}" ${message}` });
      return [];
    };
    const candidates = [...own.filter(({ state }) => state === "open"), ...debt].map((finding) => finding.id);
    if (!named[0])
      return refuse(
        `is no finding of this change, nor an open one in a file that it touches; open are: ${someOf(candidates, 20) || "none"}`,
      );
    if (named.length > 1)
      return refuse(
        `is a finding of several changes; add one of these as \`goal\`: ${someOf(
          named.map((one) => one.goal),
          20,
        )}`,
      );
    if (raised.has(id)) return refuse("is also in `findings`; a finding is either mended or still there");
    return [{ id, note: note.trim(), goal: named[0].goal, record: named[0].record_sha256 }];
  });
  requireNoProblems(
    problems,
    `See the ids with ${mention("findings")}. A finding in a file that was renamed since is closed with ${mention("findings close")}.`,
  );
  return found;
}

export async function readResolutions(
  view: TargetView,
  judged: JudgedGoal,
  inherited: readonly JudgedFinding[],
  result: Answer,
): Promise<ResolvedFinding[]> {
  const own = [...inherited, ...judged.findings];
  const isOwn = ({ id, goal }: NonNullable<ReviewResult["resolved"]>[number]): boolean =>
    own.some((finding) => finding.id === id && (!goal || finding.goal === goal));
  const others = (result.resolved ?? []).every(isOwn) ? [] : await otherFindings(view, judged);
  return resolutionsIn(result, own, others);
}
