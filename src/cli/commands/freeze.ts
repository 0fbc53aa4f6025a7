import { LENSES, ROUTES, SEVERITIES } from "../../record/findings.js";
import { type Frozen, freezeTarget } from "../../review/freeze.js";
import { MAX_REVIEWS } from "../../support/limits.js";
import { count } from "../../support/text.js";
import type { CommandSpec } from "../command.js";
import { addTargetFlags, repeated, type TargetFlags, targetOptions } from "../flags.js";
import { findingLines } from "../views.js";

const FINDING_SHAPE = [
  "Each finding is an object with:",
  `  lens          ${LENSES.join(" | ")}`,
  `  severity      ${SEVERITIES.join(" | ")}`,
  `  return_route  ${ROUTES.join(" | ")} (the first two block)`,
  "  location, impact, evidence, action   as text",
];

function describe(frozen: Frozen): string[] {
  const { target, review_ordinal: ordinal } = frozen;
  const review = ordinal === null ? "a standalone review" : `review ${ordinal} of ${MAX_REVIEWS}`;
  const section = (title: string, items: readonly string[]): string[] =>
    items.length > 0 ? [title, ...items] : [];
  const indented = (items: readonly string[]): string[] => items.map((item) => `  ${item}`);
  return [
    frozen.reused
      ? `This content already has ${review} (${frozen.state}), so no run was opened.`
      : `Frozen for ${review}.`,
    `Snapshot: ${frozen.snapshot_hash}`,
    ...(target.kind === "delivery-git-diff"
      ? [
          `Base: ${target.actual_base_ref}; see the change with \`git diff ${target.fixed_point_sha.slice(0, target.fixed_point_sha === target.actual_base_ref ? undefined : 12)}${target.head_identity.startsWith("worktree:") ? "" : " HEAD"}\``,
        ]
      : []),
    ...section(`${count(frozen.files.length, "file")}:`, indented(frozen.files)),
    ...section("Sources:", indented(frozen.sources.map(({ path }) => path))),
    ...section(
      "Skill claims to verify:",
      indented(
        frozen.skill_claims.map(
          ({ task, skill, status, how, reason }) => `${task} ${skill} (${status}): ${reason ?? how}`,
        ),
      ),
    ),
    ...section(
      "Findings that `write` will add, unless you mend them first:",
      findingLines(frozen.computed_findings),
    ),
    ...section("Findings of the last review:", findingLines(frozen.previous_findings)),
    ...section("Changed since then:", indented(frozen.changed_since_previous ?? [])),
    ...(frozen.reused
      ? []
      : [
          `Fill in this result, and save it as ${frozen.result_file}:`,
          ...JSON.stringify(frozen.result_skeleton, null, 2).split("\n"),
          ...FINDING_SHAPE,
        ]),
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
      .option(
        "--supersedes <goal>",
        "take over the files of this blocked or exhausted goal (repeats)",
        repeated,
      )
      .option(
        "--exclude <file>",
        "with --worktree, leave out this untracked result or candidate file (repeats)",
        repeated,
      ),
  async run(flags, { cwd }) {
    const frozen = await freezeTarget(targetOptions(flags, cwd));
    return { json: frozen, lines: () => describe(frozen) };
  },
};
