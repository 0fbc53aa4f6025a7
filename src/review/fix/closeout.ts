import { isOpenBlocker, type JudgedFinding } from "../../gate/rules/judged-finding.js";
import { repositoryPath } from "../../ledger/ledger.js";
import { lastReportSha256 } from "../../ledger/lineage.js";
import { closeoutPage } from "../../records/decisions/pages.js";
import type { Validation } from "../../records/findings.js";
import { snapshotOf } from "../../records/record.js";
import type { Annex } from "../../records/schema.js";
import { commandsOf } from "../../settings/settings.js";
import { APPROVAL_FLAGS, seeHelp } from "../../util/commands/hints.js";
import { invalidValue, type Problem, refusal, requireNoProblems } from "../../util/errors.js";
import { commandLine, shorten, someOf } from "../../util/text.js";
import { linesSince } from "../diff.js";
import { encodeResult, type ResultContent } from "../submit/result-draft.js";
import { annexNotes } from "../target/annex-notes.js";
import { driftedPaths } from "../target/freshness.js";
import { type JudgedGoal, judgeGoal, policyFor } from "../target/judged.js";
import { commandFor, decideCommand } from "../target/next-command.js";
import { unansweredBlockers } from "../target/unanswered.js";
import type { TargetView } from "../target/view.js";
import { beyondFix, unreviewedDefinitions } from "./closeout-scope.js";

export function closeoutContent(
  { lineage, capture, subject }: TargetView,
  validation: Validation,
  notes: Partial<Annex>,
): ResultContent {
  const result = { report_sha256: lastReportSha256(lineage) ?? "", validation };
  const page = closeoutPage(subject, result, notes);
  return {
    kind: "closeout",
    subject,
    ...capture,
    result,
    notes,
    reviewer: null,
    headline: "validated",
    page,
  };
}

function readFixes(
  view: TargetView,
  typed: readonly string[],
  blockers: readonly JudgedFinding[],
  changed: readonly string[],
): NonNullable<Annex["fixed"]> {
  const problems: Problem[] = [];
  const fixes = typed.map((text) => {
    const [, name = "", file = ""] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
    const [id, path] = [name.trim().toLowerCase(), repositoryPath(view.ledger.repo, file) ?? file];
    const refuse = (message: string): number => problems.push({ path: "--fixed", message });
    if (!file) refuse(`"${text}" is not ID=PATH`);
    else if (!blockers.some((blocker) => blocker.id === id))
      refuse(
        `"${id}" is no open blocker of this change; those are: ${
          someOf(
            blockers.map((blocker) => blocker.id),
            20,
          ) || "none"
        }`,
      );
    else if (!changed.includes(path))
      refuse(`${path} has not changed since the last review; these have: ${someOf(changed, 20) || "none"}`);
    return { id, path };
  });
  requireNoProblems(problems, seeHelp("validate"));
  return fixes;
}

/** It is a dry run: the judge is given a closeout whose validation is assumed to pass. */
async function blockersLeft(
  view: TargetView,
  judged: JudgedGoal,
  notes: Partial<Annex>,
): Promise<JudgedFinding[]> {
  const { ledger, lineage, capture } = view;
  const hash = capture.snapshot.snapshot_hash;
  const [allowed = ["true"]] = commandsOf((await policyFor(view)).settings);
  const trial: Validation = {
    command: commandLine(allowed),
    isolation: "proven-no-write",
    before_hash: hash,
    after_hash: hash,
    outcome: "passed",
    evidence: "-",
  };
  const added = encodeResult(ledger, lineage, closeoutContent(view, trial, notes));
  const open = (await judgeGoal(view, { added })).findings.filter(isOpenBlocker);
  // The judge takes any edit of a blocker's file for its fix. An edit of white space alone is no fix, unless `--fixed` names the blocker.
  const isClaimed = ({ id }: JudgedFinding): boolean =>
    [...open, ...(notes.fixed ?? [])].some((one) => one.id === id);
  return [...open, ...(await unansweredBlockers(view, judged)).filter((one) => !isClaimed(one))];
}

function blockedFiles({ findings }: JudgedGoal): string[] {
  return findings.flatMap(({ blocking, file }) => (blocking && file ? [file] : []));
}

const MOST_FILES_TRIED = 10;

/** The changed files with which, named in `--fixed` where a blocker needs that, a closeout would leave none open. */
export async function filesThatClose(
  view: TargetView,
  judged: JudgedGoal,
  changed: readonly string[],
  [command]: readonly string[][],
): Promise<string[]> {
  const last = view.lineage.reports.at(-1)?.record;
  if (last && command && (await unreviewedDefinitions(view, last, command, blockedFiles(judged))).length > 0)
    return [];
  const notes = await annexNotes(view, judged.family);
  const unchanged = judged.findings.filter((one) => isOpenBlocker(one) && one.file_unchanged);
  const closing: string[] = [];
  for (const path of changed.slice(0, unchanged.length > 0 ? MOST_FILES_TRIED : 1)) {
    const fixed = unchanged.map(({ id }) => ({ id, path }));
    if ((await blockersLeft(view, judged, { ...notes, fixed })).length === 0) closing.push(path);
  }
  return closing;
}

/** What a closeout of this content would keep in its annex. It is refused, before any command runs, if it would leave a blocker open. */
export async function closeoutNotes(
  view: TargetView,
  typed: readonly string[],
  focused: boolean,
  argv: readonly string[],
): Promise<Partial<Annex>> {
  const { lineage } = view;
  if (!focused && typed.length > 0)
    throw invalidValue("--fixed", "is only for the fix that follows a blocked review 3", seeHelp("validate"));
  if (!focused) return {};
  const judged = await judgeGoal(view);
  const last = lineage.reports.at(-1)?.record;
  const changed = last ? driftedPaths(await view.driftSince(snapshotOf(last))) : [];
  const fixed = readFixes(view, typed, judged.findings.filter(isOpenBlocker), changed);
  const rewritten = last ? await unreviewedDefinitions(view, last, argv, blockedFiles(judged)) : [];
  if (rewritten.length > 0) {
    const message = `No reviewer has seen what \`${commandLine(argv)}\` now runs, so it proves nothing, and was not run.`;
    const hint = `Take those edits out until the fix has passed its tests; a follow-up review can then cover them. Or a person can approve the change, with \`${commandFor(view, "approve", APPROVAL_FLAGS)}\`.`;
    throw refusal(
      "wrong_state",
      message,
      hint,
      rewritten.map((path) => ({ path, message: "has changed since the last review" })),
    );
  }
  const leftOut = last
    ? await beyondFix(
        view,
        last,
        fixed.map(({ path }) => path),
      )
    : [];
  const notes = {
    ...(await annexNotes(view, judged.family)),
    fixed,
    left_out: leftOut.length > 0 ? leftOut : undefined,
    unreviewed_lines: last && (await linesSince(view, last)),
  };

  const open = await blockersLeft(view, judged, notes);
  if (!open[0]) return notes;
  const problems = open.map(({ id, file, impact }) => ({
    path: id,
    message: `${file ?? "what was reviewed"} has no change, beyond white space, that could fix it: ${shorten(impact, 200)}`,
  }));
  const [closing] = await filesThatClose(view, judged, changed, [[...argv]]);
  const elsewhere =
    closing &&
    ` If the fix is in another file, name it, as in \`${commandFor(view, "validate", { fixed: `${open[0].id}=${closing}` }, "--", ...argv)}\`.`;
  const hint = `Fix it and commit that.${elsewhere ?? ""} If the finding is wrong, a person can say so with \`${decideCommand(open[0], view.goal)}\`.`;
  throw refusal(
    "wrong_state",
    "A blocker would stay open even if the command passed, so it was not run.",
    hint,
    problems,
  );
}
