import { type Initialized, type InitOptions, initRepository } from "../../upkeep/init.js";
import { type CommandSpec, replyWith } from "../command.js";

function describe(done: Initialized): string[] {
  const fates = ["created", "updated", "kept"] as const;
  const next =
    "Next: commit these files, then run `review-report freeze --goal GOAL` on a branch with a change.";
  return [...fates.flatMap((fate) => done[fate].map((path) => `${fate.padEnd(7)} ${path}`)), next];
}

export const command: CommandSpec<InitOptions> = {
  name: "init",
  summary: "Write the settings, the agent skill and the CI workflow (optional)",
  details:
    "It never overwrites a file, and commits nothing. It also adds its lines to .gitattributes and to any .prettierignore.",
  examples: ["review-report init --pull-requests"],
  configure: (cli) =>
    cli
      .option("--pull-requests", "keep no shared index or log, on which pull requests would conflict")
      .option("--ledger-branch <name>", "keep every record on this branch")
      .option("--preset <name>", "review-phase: the folders and names of the $review-phase workflow"),
  run: (flags, { cwd }) => replyWith(initRepository({ ...flags, cwd }), describe),
};
