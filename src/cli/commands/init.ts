import { type InitOptions, initRepository } from "../../upkeep/init.js";
import type { CommandSpec } from "../command.js";

export const command: CommandSpec<InitOptions> = {
  name: "init",
  summary: "Write the settings, the agent skill and the CI workflow (optional)",
  details:
    "It never overwrites a file, and commits nothing. It also adds its lines to .gitattributes and to any .prettierignore.",
  examples: ["review-report init --pull-requests"],
  configure: (cli) =>
    cli
      .option(
        "--pull-requests",
        "keep no shared index or log, so that parallel pull requests do not conflict",
      )
      .option("--ledger-branch <name>", "keep every record on this branch")
      .option("--preset <name>", "review-phase: the folders and names of the $review-phase workflow"),
  async run(flags, { cwd }) {
    const outcome = await initRepository({ ...flags, cwd });
    const lines = (["created", "updated", "kept"] as const).flatMap((what) =>
      outcome[what].map((path) => `${what.padEnd(7)} ${path}`),
    );
    return {
      json: outcome,
      lines: () => [
        ...lines,
        "Next: commit these files, then run `review-report freeze --goal GOAL` on a branch with a change.",
      ],
    };
  },
};
