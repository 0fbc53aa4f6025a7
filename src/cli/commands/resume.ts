import { type Resumed, type ResumeOptions, resumeReview } from "../../review/resume/resume.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addRecordFlags, type TargetFlags, targetOptions } from "../flags.js";
import { statusLines } from "../views/status.js";

const describe = (resumed: Resumed): string[] => [
  ...statusLines(resumed),
  ...resumed.retained.map((path) => `Committed just now: ${path}`),
];

export const command: CommandSpec<TargetFlags & ResumeOptions> = {
  name: "resume",
  summary: "Finish an interrupted write, and say what to run next",
  details:
    "It also puts back a report that the branch has lost or deleted, and never starts a review. An unfinished decision, or a review of another kind, goes by its id as --goal, or by --record; with neither, all of those are finished.",
  examples: ["review-report resume --handoff HANDOFF.md", "review-report resume --goal login-rate-limit"],
  configure: (cli) =>
    addRecordFlags(cli).option("--record <sha256>", "finish this record, as a hint names it"),
  run: (flags, { cwd }) => replyWith(resumeReview(targetOptions(flags, cwd)), describe),
};
