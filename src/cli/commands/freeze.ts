import { LENSES, ROUTES, SEVERITIES } from "../../record/findings.js";
import type { DeliveryTarget } from "../../record/snapshot.js";
import { type Frozen, freezeTarget } from "../../review/freeze.js";
import { MAX_REVIEWS } from "../../support/limits.js";
import { count, shortHash } from "../../support/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addTargetFlags, repeated, SUPERSEDES_HELP, type TargetFlags, targetOptions } from "../flags.js";
import { findingLines, indented, jsonLines, titledLines } from "../views.js";

const FINDING_SHAPE = [
  "Each finding is an object with:",
  `  lens          ${LENSES.join(" | ")}`,
  `  severity      ${SEVERITIES.join(" | ")}`,
  `  return_route  ${ROUTES.join(" | ")} (the first two block)`,
  "  location, impact, evidence, action   as text",
];

function baseLine(target: Omit<DeliveryTarget, "inclusive_scope">): string {
  const { actual_base_ref: base, fixed_point_sha: from, head_identity: head } = target;
  const range = `${from === base ? from : shortHash(from)}${head.startsWith("worktree:") ? "" : " HEAD"}`;
  return `Base: ${base}; see the change with \`git diff ${range}\``;
}

function describe(frozen: Frozen): string[] {
  const { target, review_ordinal: ordinal, computed_findings: computed } = frozen;
  const review = ordinal === null ? "a standalone review" : `review ${ordinal} of ${MAX_REVIEWS}`;
  const claims = frozen.skill_claims.map(
    ({ task, skill, status, how, reason }) => `${task} ${skill} (${status}): ${reason ?? how}`,
  );
  const toFill = [
    `Fill in this result, and save it as ${frozen.result_file}:`,
    ...jsonLines(frozen.result_skeleton),
  ];
  const reused = `This content already has ${review} (${frozen.state}), so no run was opened.`;
  return [
    frozen.reused ? reused : `Frozen for ${review}.`,
    `Snapshot: ${frozen.snapshot_hash}`,
    ...(target.kind === "delivery-git-diff" ? [baseLine(target)] : []),
    ...titledLines(`${count(frozen.files.length, "file")}:`, indented(frozen.files)),
    ...titledLines("Sources:", indented(frozen.sources.map(({ path }) => path))),
    ...titledLines("Skill claims to verify:", indented(claims)),
    ...titledLines("Findings that `write` will add, unless you mend them first:", findingLines(computed)),
    ...titledLines("Findings of the last review:", findingLines(frozen.previous_findings)),
    ...titledLines("Changed since then:", indented(frozen.changed_since_previous ?? [])),
    ...(frozen.reused ? [] : [...toFill, ...FINDING_SHAPE]),
    `Next: ${frozen.next}`,
  ];
}

export const command: CommandSpec<TargetFlags & { supersedes?: string[]; exclude?: string[] }> = {
  name: "freeze",
  summary: "Open a run: fix the snapshot that is to be reviewed",
  details:
    "It prints the files, the sources, the last review's findings and a result to fill in. It uses no review.",
  examples: ["review-report freeze --goal login-rate-limit", "review-report freeze --file docs/design.md"],
  configure: (cli) =>
    addTargetFlags(cli)
      .option("--supersedes <goal>", SUPERSEDES_HELP, repeated)
      .option(
        "--exclude <file>",
        "with --worktree, leave out this result or candidate file (repeats)",
        repeated,
      ),
  run: (flags, { cwd }) => replyWith(freezeTarget(targetOptions(flags, cwd)), describe),
};
