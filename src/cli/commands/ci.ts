import { type CiOptions, runCi } from "../../ci/ci.js";
import { logText } from "../check/annotations.js";
import { type CommandSpec, replyWith } from "../command.js";

export const command: CommandSpec<Omit<CiOptions, "cwd">> = {
  name: "ci",
  summary: "Do one job of the review in CI, on GitHub or GitLab",
  details:
    "The workflows of `init --team --with AGENT` call it, and it reads the host's event. For a pull request it records people's decisions, publishes the gate's verdict, and asks the next job for a review if one is due. It also judges a merge queue, and proves a push to the default branch.",
  examples: ["review-report ci", "review-report ci --review answer", "review-report ci --record answer"],
  configure: (cli) =>
    cli
      .option(
        "--review <file>",
        "have the agent make the review that is due, and save its encrypted answer here",
      )
      .option("--record <file>", "sign and publish that answer first"),
  run: (flags, { cwd }) => replyWith(runCi({ ...flags, cwd }), ({ lines }) => lines.map(logText)),
};
