import { Option } from "commander";
import { STATE_WORDS } from "../../gate/words.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue } from "../../util/errors.js";
import { unescaped } from "../../util/markdown.js";
import { nameWords } from "../../util/text.js";
import { newestReport } from "../../views/browse/newest.js";
import { type ShownRecord, showRecord } from "../../views/browse/show.js";
import { showLineage } from "../../views/browse/timeline.js";
import { addedRecordViews } from "../added.js";
import { type CommandSpec, replyWith } from "../command.js";
import { lineageLines } from "../views/lineage.js";
import {
  closedLines,
  findingLines,
  indented,
  overrideLines,
  titledLines,
  verdictWords,
} from "../views/shared.js";

function describe(shown: ShownRecord): string[] {
  const detail = shown.headline.replace(new RegExp(`^${shown.verdict}(?:, |$)`), "");
  return [
    `Verdict: ${verdictWords(shown)}${detail && ` (${detail})`}`,
    `Meaning: ${shown.meaning}`,
    `What to do: ${shown.advice}`,
    `By: ${nameWords(shown.reviewer, shown.verified_by)}`,
    ...overrideLines(shown.overrides),
    ...closedLines(shown.closed_findings),
    ...titledLines(
      "Earlier blockers that it does not close:",
      findingLines(shown.open_findings.filter(({ id }) => !shown.findings.some((own) => own.id === id))),
    ),
    ...titledLines(
      "Its findings now:",
      indented(shown.finding_states.map(({ id, state }) => `${id}: ${STATE_WORDS[state]}`)),
    ),
    "",
    "As it was written:",
    "",
    // The `$review-phase` workflow's reports have no page to speak of.
    ...(shown.annex
      ? unescaped(shown.page).replaceAll("\t", "  ").split("\n")
      : findingLines(shown.findings)),
    "",
    `File: ${shown.path}`,
    `SHA-256: ${shown.sha256}`,
  ];
}

function refuse(path: string, message: string): never {
  throw invalidValue(path, message, seeHelp("show"));
}

export const command: CommandSpec<{ goal?: string; lineage?: boolean; [view: string]: unknown }> = {
  name: "show",
  summary: "Open a report or a decision",
  examples: [
    "review-report show",
    "review-report show 3fa9c1",
    "review-report show --goal login-rate-limit",
    ...addedRecordViews.map(({ flag }) => `review-report show 3fa9c1 --${flag}`),
  ],
  configure(cli) {
    cli
      .argument("[record]", "a path, or the start of a SHA-256 (default: the newest report)")
      .option("--goal <id>", "show every review and decision of this change, in order")
      .option("--lineage", "the same, for the change that this report is of");
    for (const { flag, help } of addedRecordViews) cli.option(`--${flag}`, help);
  },
  async run({ goal, lineage, ...flags }, { cwd, args: [named] }) {
    const view = addedRecordViews.find(({ flag }) => flags[new Option(`--${flag}`).attributeName()]);
    if (goal !== undefined && named !== undefined) refuse("--goal", "cannot be given with a report");
    if (view && (lineage || goal !== undefined))
      refuse(`--${view.flag}`, "is of one report, not of a whole change");
    if (goal !== undefined) return replyWith(showLineage({ cwd, goal }), lineageLines);
    const record = named ?? (await newestReport({ cwd }));
    if (lineage) return replyWith(showLineage({ cwd, record }), lineageLines);
    if (view) return replyWith(view.read({ cwd, record }), ({ page }) => page.trimEnd().split("\n"));
    return replyWith(showRecord({ cwd, record }), describe);
  },
};
