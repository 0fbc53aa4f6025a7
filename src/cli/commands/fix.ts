import { finishFix, startFix } from "../../review/fix/fix.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addTargetFlags, type TargetFlags, targetOptions } from "../flags.js";
import { statusLines } from "../views/status.js";

function mark(name: string, summary: string, apply: typeof startFix): CommandSpec<TargetFlags> {
  return {
    name,
    summary,
    examples: [`review-report fix ${name} --goal login-rate-limit`],
    configure: addTargetFlags,
    run: (flags, { cwd }) => replyWith(apply(targetOptions(flags, cwd)), statusLines),
  };
}

export const command: CommandSpec = {
  name: "fix",
  summary: "Mark the start or the end of a fix made by hand (optional)",
  details: "The marks tell whoever takes over that a fix is under way. They use none of the three reviews.",
  examples: ["review-report fix start --goal login-rate-limit"],
  subcommands: [
    mark("start", "Mark that a fix has begun", startFix),
    mark("done", "Mark that the fix is over", finishFix),
  ],
};
