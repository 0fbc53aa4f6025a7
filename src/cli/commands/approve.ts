import { type ApproveOptions, approveTarget } from "../../review/decisions/approve.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addDecisionFlags, addRecordFlags, type TargetFlags, targetOptions } from "../flags.js";
import { envelopeLines } from "../views/receipt.js";

export const command: CommandSpec<TargetFlags & ApproveOptions> = {
  name: "approve",
  summary: "Let a change pass on a person's word, in place of a review",
  details:
    "It is meant for a small edit that needs no review, and uses none of the three. It also accepts any open blocker, which the gate then shows.",
  examples: [
    'review-report approve --goal login-rate-limit --owner "Team lead" --rationale "Only a comment changed."',
  ],
  configure: (cli) => addRecordFlags(addDecisionFlags(cli)),
  run: (flags, { cwd }) => replyWith(approveTarget(targetOptions(flags, cwd)), envelopeLines),
};
