import { type Synced, type SyncOptions, syncLedger } from "../../ledger/sync/sync.js";
import { count, shorten } from "../../util/text.js";
import { type CommandSpec, replyWith } from "../command.js";
import { repeated } from "../flags.js";
import { columns } from "../output.js";

const MOST_LISTED = 50;

function describe({ remote, fetched, pushed, held_back: held }: Synced): string[] {
  const done = `Exchanged the ledger with ${remote}: ${count(fetched.length, "Git ref")} fetched, and ${pushed.length} pushed.`;
  if (held.length === 0) return [done];
  const rows = held
    .slice(0, MOST_LISTED)
    .map(({ label, subject, command }) => [`  ${label} of ${shorten(subject, 50)}`, command]);
  return [
    done,
    `Held back ${count(held.length, "record")}, since ${remote} lacks what was reviewed. Push that and sync again, or name a record that may go without it:`,
    ...columns(rows),
    ...(held.length > rows.length ? [`  and ${held.length - rows.length} more; --json lists them all`] : []),
  ];
}

export const command: CommandSpec<
  Pick<SyncOptions, "remote" | "push"> & { record?: string[]; goal?: string[] }
> = {
  name: "sync",
  summary: "Fetch and push the reviews that plain Git leaves behind",
  details:
    "Each record in the ledger, which is a report or a decision, also has a backup ref that a plain push or clone does not carry. This exchanges those refs and the branches that hold only records, and never pushes a commit of yours. A record goes only if the remote has it or all that it reviews, or if you name it; the rest are listed. A review that `write --gate` took from a document goes only if you name it. If two clones wrote different reports for one review, it keeps both and exits 7.",
  examples: [
    "review-report sync",
    "review-report sync --record 3fa9c1",
    "review-report sync --no-push --remote upstream",
  ],
  configure: (cli) =>
    cli
      .option("--remote <name>", "the remote (default: the `remote` setting, or Git's own choice)")
      .option(
        "--record <record>",
        "publish this record whatever the remote has: a path, or the start of a SHA-256 (repeats)",
        repeated,
      )
      .option(
        "--goal <id>",
        "the same for every record of the change or document with this name (repeats)",
        repeated,
      )
      .option("--no-push", "only fetch"),
  run: ({ record: records, goal: goals, ...flags }, { cwd }) =>
    replyWith(syncLedger({ ...flags, records, goals, cwd }), describe),
};
