import { type OverrideOptions, overrideRecord } from "../../review/decisions/override.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addDecisionFlags, addDestinationFlags, repeated } from "../flags.js";
import { envelopeLines } from "../views/receipt.js";

export const command: CommandSpec<OverrideOptions & { finding?: string[] }> = {
  name: "override",
  summary: "Decide against a report's verdict, or withdraw a report, in a person's name",
  details:
    "By default it accepts a failing verdict or all blockers. The report itself never changes, and no fourth review is granted.",
  examples: [
    'review-report override 3fa9c1 --owner "Team lead" --rationale "The path is unreachable." --reverse-if "It becomes reachable."',
  ],
  configure: (cli) =>
    addDestinationFlags(
      addDecisionFlags(cli.argument("<record>", "a path, or the start of a SHA-256"))
        .option("--reverse-if <condition>", "what would undo this decision (required; repeats)", repeated)
        .option("--evidence <text>", "new evidence (repeats)", repeated)
        .option("--finding <id>", "accept only this blocker (repeats)", repeated)
        .option("--stands", "of two reports that claim to be the same review, count this one")
        .option("--withdraw", "stop counting a forged, damaged or leaking report, or reverse a decision")
        .option("--from <file>", "take the decision from a human-decision or verdict-override document"),
    ),
  run: ({ finding, ...flags }, { cwd, args: [record = ""] }) =>
    replyWith(overrideRecord({ ...flags, cwd, record, findings: finding }), envelopeLines),
};
