// How `run --fix` ends: what was found, what was changed, what is left, and what it cost.

import { verdictWord } from "../../gate/words.js";
import { describeEffort } from "../../records/five-lens/evidence-page.js";
import type { FixCommit, FixedRun, LoopReview } from "../../review/loop/outcome.js";
import { count, shorten, shortHash, someOf } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import { problemLines } from "../output.js";
import { linesInFull, MOST_IN_FULL, openAmong, tallyOf } from "./findings-in-full.js";
import { indented, nextLines, titledLines } from "./shared.js";
import { proseIn, type Style } from "./style.js";

/** Each finding stands under the first review that raised it. */
function foundLines({ reviews, findings }: FixedRun): string[] {
  const firstToRaise = (id: string): LoopReview | undefined =>
    reviews.find(({ finding_ids }) => finding_ids.includes(id));
  const again = (review: LoopReview): string => {
    const ids = review.finding_ids.filter((id) => firstToRaise(id) !== review);
    return ids.length > 0 ? `, and again ${someOf(ids)}` : "";
  };
  const ofReview = (review: LoopReview): string[] => [
    `Review ${review.review_ordinal}: ${verdictWord(review.verdict)}${again(review)}`,
    ...findings
      .filter(({ id }) => firstToRaise(id) === review)
      .slice(0, MOST_IN_FULL)
      .flatMap((one) => [
        `  ${one.id} at ${shorten(one.location, 200)}, now ${stateWords({ ...one, reason: null })}`,
        `    ${shorten(one.impact, 300)}`,
      ]),
  ];
  return reviews.length > 0 ? reviews.flatMap(ofReview) : ["Nothing: there is no review."];
}

function fixLines({ review_ordinal, commit, files, summary, attempts, tests }: FixCommit): string[] {
  const tries = attempts > 1 ? `, at attempt ${attempts}` : "";
  return [
    `Fix ${review_ordinal}: commit ${shortHash(commit)} changes ${someOf(files)}. It passed ${tests.join(", ")}${tries}.`,
    ...(summary ? [`  The fixer said: ${shorten(summary, 600)}`] : []),
  ];
}

function costLine({ answered_by, cut_short }: FixedRun): string {
  const { reviewer, effort } = describeEffort(answered_by);
  const unknown =
    cut_short > 0
      ? ` A kill cut ${count(cut_short, "further call")} short, at a cost that is not known.`
      : "";
  return `Cost: ${answered_by.length > 0 ? `${effort}, with ${reviewer}` : "no call ended"}.${unknown}`;
}

export function fixedText(run: FixedRun, style: Style): string {
  const { paint, wrap } = style;
  const prose = (lines: readonly string[]): string[] => proseIn(style, lines);
  const asTheyAre = (lines: readonly string[]): string[] => lines.map((line) => paint(line));
  const testOutput = run.test_output?.split(/\r?\n/).slice(-30) ?? [];
  const open = openAmong(run.findings);
  const lines = [
    ...wrap(
      "",
      `${run.ok ? paint("Done.", "green", "bold") : paint("Stopped.", "red", "bold")} ${paint(run.reason)}`,
    ),
    ...asTheyAre(run.error ? [...problemLines(run.error.problems), run.error.hint] : []),
    ...run.disputed.flatMap(({ id, reason, command }) => [
      ...prose([`  ${id}: ${shorten(reason, 2000)}`]),
      paint(`    If you agree: ${command}`),
    ]),
    ...asTheyAre([...nextLines(run), ...run.alternatives.map((command) => `Or: ${command}`)]),
    "",
    ...asTheyAre(titledLines("The end of the tests' output:", indented(testOutput))),
    ...prose(titledLines("Found:", indented(foundLines(run)))),
    ...prose(
      run.fixes.length > 0 ? ["Changed:", ...indented(run.fixes.flatMap(fixLines))] : ["Changed: nothing."],
    ),
    `Left: ${open.length === 0 ? "no open finding." : tallyOf(open)}`,
    ...linesInFull(open, {}, style),
    "",
    ...prose([costLine(run)]),
  ];
  return `${lines.join("\n")}\n`;
}
