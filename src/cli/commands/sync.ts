import { count } from "../../support/text.js";
import { type SyncOptions, syncLedger } from "../../upkeep/sync.js";
import { type CommandSpec, replyWith } from "../command.js";

export const command: CommandSpec<SyncOptions> = {
  name: "sync",
  summary: "Exchange anchors and review branches with a remote",
  details:
    "A plain push or clone carries no anchors. This never pushes a commit of yours, and exits 7 when it finds a fork, keeping both sides.",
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
