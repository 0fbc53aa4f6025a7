import { getStatus } from "../../review/status/status.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addTargetFlags, type TargetFlags, targetOptions } from "../flags.js";
import { statusLines } from "../views/status.js";

export const command: CommandSpec<TargetFlags> = {
  name: "status",
  summary: "Say where a review stands, and what to run next",
  details: "It lists the open findings and the reviews used, and writes nothing.",
  examples: ["review-report status", "review-report status --goal login-rate-limit"],
  configure: addTargetFlags,
  run: (flags, { cwd }) => replyWith(getStatus(targetOptions(flags, cwd)), statusLines),
};
