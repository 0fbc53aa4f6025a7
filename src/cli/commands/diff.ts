import { type DiffOptions, getDiff } from "../../review/diff.js";
import { printableLines } from "../../util/text.js";
import type { CommandSpec } from "../command.js";
import { addTargetFlags, repeated, type TargetFlags, targetOptions } from "../flags.js";

export const command: CommandSpec<TargetFlags & DiffOptions> = {
  name: "diff",
  summary: "Print the change that a reviewer must read",
  details: "New files are included, also untracked ones with --worktree. It writes nothing.",
  examples: [
    "review-report diff",
    "review-report diff --only src/limit.js",
    "review-report diff --goal login-rate-limit --since-review",
  ],
  configure: (cli) =>
    addTargetFlags(cli)
      .option(
        "--since-review",
        "only what the author has changed since the last review, less what came from the base",
      )
      .option(
        "--only <path>",
        "show just this file or folder of the change, which stays as it is (repeats)",
        repeated,
      ),
  async run(flags, { cwd }) {
    const diff = await getDiff(targetOptions(flags, cwd));
    // A file's own line ends are kept. Nothing else that a terminal would obey is.
    return {
      json: diff,
      lines: () => [],
      document: () => diff.patch.split("\r\n").map(printableLines).join("\r\n"),
    };
  },
};
