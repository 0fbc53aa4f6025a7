import { count } from "../../support/text.js";
import { type SyncOptions, syncLedger } from "../../upkeep/sync.js";
import { type CommandSpec, replyWith } from "../command.js";

export const command: CommandSpec<SyncOptions> = {
  name: "sync",
  summary: "Fetch and push the reviews that plain Git leaves behind",
  details:
    "Each record is also kept under a ref of its own, its anchor, which a plain push or clone does not carry. This exchanges the anchors and the branches that hold only records, and never pushes a commit of yours. If two clones wrote different reports for one review, it keeps both and exits 7.",
  examples: ["review-report sync", "review-report sync --no-push --remote upstream"],
  configure: (cli) =>
    cli
      .option("--remote <name>", "the remote (default: the `remote` setting, or Git's own choice)")
      .option("--no-push", "only fetch"),
  run: (flags, { cwd }) =>
    replyWith(syncLedger({ ...flags, cwd }), ({ remote, fetched, pushed }) => [
      `Fetched ${count(fetched.length, "anchor")} from ${remote}, and pushed ${count(pushed.length, "ref")}.`,
    ]),
};
