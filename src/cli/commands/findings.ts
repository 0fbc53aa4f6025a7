import { FINDING_STATES } from "../../gate/rules/finding-state.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import type { DecidedState } from "../../records/decisions/schema.js";
import { LENSES, SEVERITIES } from "../../records/findings.js";
import { type DecideFindingOptions, decideFinding } from "../../review/decisions/decide-finding.js";
import { count } from "../../util/text.js";
import { locationNow } from "../../views/browse/finding-words.js";
import { type FindingList, type FindingsOptions, listFindings } from "../../views/browse/findings.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addDestinationFlags, OWNER_HELP } from "../flags.js";
import { verdictLine, whereaboutsLines } from "../views/receipt.js";
import { judgedLines, nextLines } from "../views/shared.js";

function describe({ findings }: FindingList): string[] {
  const blockers = findings.filter(isOpenBlocker).length;
  return [
    `${count(findings.length, "finding")}, ${blockers || "none"} blocking`,
    ...judgedLines(findings.map((finding) => ({ ...finding, location: locationNow(finding) }))),
  ];
}

function decide(
  name: string,
  decision: DecidedState,
  summary: string,
  reason: string,
): CommandSpec<DecideFindingOptions> {
  return {
    name,
    summary,
    details:
      "It is a person's decision. The ledger keeps it, and it holds for later reviews while the cited lines are unchanged.",
    examples: [`review-report findings ${name} spec-3fa9c1d2 --owner "Team lead" --reason "${reason}"`],
    configure: (cli) =>
      addDestinationFlags(
        cli
          .argument("<id>", "the finding's id")
          .option("--owner <name>", OWNER_HELP)
          .option("--reason <text>", "why (required)")
          .option("--goal <id>", "the name of its change, when several have a finding of that id")
          .option("--record <sha256>", "the report that raised it, when --goal does not tell"),
      ),
    run: (flags, { cwd, args: [id = ""] }) =>
      replyWith(decideFinding({ ...flags, cwd, id, decision }), (decided) => [
        verdictLine(decided),
        ...nextLines(decided),
        ...judgedLines([decided.finding]),
        ...whereaboutsLines(decided),
      ]),
  };
}

export const command: CommandSpec<FindingsOptions> = {
  name: "findings",
  summary: "List the findings, or dismiss or accept one",
  examples: ["review-report findings", "review-report findings --state all --goal login-rate-limit"],
  configure: (cli) =>
    cli
      .option("--state <state>", `${FINDING_STATES.join(", ")} or all (default: open)`)
      .option("--goal <id>", "only those of the change with this name, and those that it inherits")
      .option("--file <path>", "only those in this file, by its name then or now, or in this folder")
      .option("--severity <word>", `only this one: ${SEVERITIES.join(", ")}`)
      .option("--lens <name>", `only this one: ${LENSES.join(", ")}`)
      .option("--reviewer <name>", "only those that this reviewer raised"),
  run: (flags, { cwd }) => replyWith(listFindings({ ...flags, cwd }), describe),
  subcommands: [
    decide("dismiss", "false_positive", "Record that a finding is wrong", "Row zero is the header."),
    decide(
      "accept",
      "accepted",
      "Record that a finding is true, and that the work ships with it",
      "The path is internal.",
    ),
    decide("close", "closed", "Record that a finding no longer applies", "That feature is gone."),
  ],
};
