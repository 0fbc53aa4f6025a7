import { LENSES, ROUTES, SEVERITIES } from "../../records/findings.js";
import { describeCandidate } from "../../review/candidates/candidates.js";
import type { Dropped } from "../../review/drop-freeze.js";
import { dropFreeze } from "../../review/drop-freeze.js";
import { type FreezeOptions, type Frozen, freezeTarget } from "../../review/freeze.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { capitalised, count, someOf, words } from "../../util/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import {
  addTargetFlags,
  FOLLOW_UP_HELP,
  repeated,
  SUPERSEDES_HELP,
  type TargetFlags,
  targetOptions,
} from "../flags.js";
import { findingLines, indented, jsonLines, judgedLines, nextLines, titledLines } from "../views/shared.js";

const FINDING_SHAPE = [
  "Each finding is an object with:",
  `  lens          ${LENSES.join(" | ")}`,
  `  severity      ${SEVERITIES.join(" | ")}`,
  `  return_route  ${ROUTES.join(" | ")} (the first two block)`,
  "  location, impact, evidence, action   as text",
];

function diffLines({ target, diff_command: whole, diff_since_command: since }: Frozen): string[] {
  const base =
    target.kind === "delivery-git-diff"
      ? [`Base: ${target.actual_base_ref}; see the change with \`${whole}\``]
      : [];
  return [...base, ...(since ? [`See what changed since the last review with \`${since}\``] : [])];
}

function knownLines({
  open_findings: open,
  decided_findings: decided,
  other_findings: others,
  must_answer: due,
}: Frozen): string[] {
  const lines = [
    ...titledLines("Open findings:", judgedLines(open)),
    ...titledLines("Decided by a person:", judgedLines(decided)),
    ...titledLines("Open findings of other changes to these files:", judgedLines(others)),
  ];
  const advice =
    'Reuse a listed id only for that same finding. Name one that is mended in "resolved": [{"id": ID, "note": WHY}].';
  const demand = `The result must raise again, or name in "resolved": ${due.join(", ")}.`;
  return lines.length > 0 ? [...lines, advice, ...(due.length > 0 ? [demand] : [])] : [];
}

function describe(frozen: Frozen): string[] {
  const { goal, supersedes, review_ordinal: ordinal, computed_findings: computed } = frozen;
  const review = ordinal === null ? "a file review" : `review ${ordinal} of ${MAX_REVIEWS}`;
  const claims = frozen.skill_claims.map(
    ({ task, skill, status, how, reason }) =>
      `${task} ${skill} (${words(status ?? "no row")}): ${reason ?? how}`,
  );
  const toFill = [
    `Fill in this result, and save it as ${frozen.result_file}:`,
    ...jsonLines(frozen.result_skeleton),
  ];
  const reused = `This content has had ${review}, so no new one has begun.`;
  const begun = `${capitalised(review)} has begun. Read what is under review, and fill in the result below.`;
  return [
    frozen.reused ? reused : begun,
    ...nextLines(frozen),
    "",
    ...(goal === null
      ? []
      : [`Change: ${goal}${supersedes.length > 0 ? `, which takes over from ${someOf(supersedes)}` : ""}`]),
    ...diffLines(frozen),
    ...titledLines(`${count(frozen.files.length, "file")}:`, indented(frozen.files)),
    ...titledLines("Documents to judge by:", indented(frozen.sources.map(({ path }) => path))),
    ...titledLines("Skill claims to verify:", indented(claims)),
    ...titledLines("Findings that `write` will add, unless you mend them first:", findingLines(computed)),
    ...knownLines(frozen),
    ...titledLines(
      "Raised by reviews that do not count, for you to judge:",
      indented((frozen.advice_candidates ?? []).map((one) => `${one.id} (${describeCandidate(one)})`)),
    ),
    ...titledLines("Changed since the last review:", indented(frozen.changed_since_previous ?? [])),
    ...(frozen.reused ? [] : [...toFill, ...FINDING_SHAPE]),
  ];
}

function describeDropped({ dropped }: Dropped): string[] {
  return [
    dropped.length > 0
      ? `Dropped the unfinished review of ${someOf(dropped)}. No review was used.`
      : "No review is under way here.",
  ];
}

export const command: CommandSpec<TargetFlags & FreezeOptions & { drop?: boolean }> = {
  name: "freeze",
  summary: "Begin a review by hand: note the exact content that is to be read",
  details:
    "It prints the files, the documents to judge them by, the earlier findings and a result to fill in. It locks nothing, and uses none of the three reviews. With no --goal or --file it takes this branch's change.",
  examples: [
    "review-report freeze",
    "review-report freeze --goal login-rate-limit --follow-up",
    "review-report freeze --file docs/design.md",
  ],
  configure: (cli) =>
    addTargetFlags(cli)
      .option("--supersedes <goal>", SUPERSEDES_HELP, repeated)
      .option("--follow-up", FOLLOW_UP_HELP)
      .option("--drop", "drop a review that was begun, and that nobody will finish")
      .option(
        "--exclude <file>",
        "with --worktree, leave out this result or candidate file (repeats)",
        repeated,
      ),
  run({ drop, ...flags }, { cwd }) {
    const options = targetOptions(flags, cwd);
    return drop
      ? replyWith(dropFreeze(options), describeDropped)
      : replyWith(freezeTarget(options), describe);
  },
};
