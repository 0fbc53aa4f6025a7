import { type BlameOptions, blameFile } from "../../audit/blame.js";
import { type CommandSpec, replyWith } from "../command.js";
import { addReleaseFlags, repeated } from "../flags.js";
import { blameLines } from "../views/blame.js";

export const command: CommandSpec<BlameOptions> = {
  name: "blame",
  summary: "Show the commit that landed each line of a file, and the review that saw it",
  details:
    "A line has the status that `check --each` gives its commit's change to the file, or is unchanged since --since. Open and accepted findings are shown at their lines.",
  examples: ["review-report blame src/limit.js", "review-report blame src/limit.js -L 10,20 --at v2.0.0"],
  configure: (cli) =>
    addReleaseFlags(
      cli
        .argument("<path>", "the file")
        .option("-L, --lines <range>", "only these lines: A,B or A,+N (repeats)", repeated),
    ),
  run: (flags, { cwd, args: [path = ""] }) => replyWith(blameFile({ ...flags, cwd, path }), blameLines),
};
