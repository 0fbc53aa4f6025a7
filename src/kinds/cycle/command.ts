import { type CommandSpec, replyWith } from "../../cli/command.js";
import { addDestinationFlags, repeated, standardInput } from "../../cli/flags.js";
import { columns } from "../../cli/output.js";
import { whereaboutsLines } from "../../cli/views/receipt.js";
import type { AffectedFile } from "./content.js";
import type { CycleWriteOptions } from "./input.js";
import { type CycleStatus, type CycleStatusOptions, getCycleStatus } from "./status.js";
import { type CycleEnvelope, writeCycle } from "./write.js";

interface WriteFlags extends Omit<CycleWriteOptions, "feedback" | "feedbackFile" | "affectedFiles"> {
  feedback: string;
  affectedFile?: string[];
}

function affectedFile(typed: string): AffectedFile {
  const lines = /:(\d[\d-]*)$/.exec(typed);
  return lines ? { path: typed.slice(0, lines.index), line_range: lines[1] } : { path: typed };
}

function cycleLines(envelope: CycleEnvelope): string[] {
  const { report_commit, verified_ref, address } = envelope;
  const details =
    report_commit && verified_ref
      ? ["", ...whereaboutsLines({ ...envelope, report_commit, verified_ref })]
      : [`Only the file is written: ${envelope.report_path}`];
  return [
    `Cycle ${envelope.cycle_number}, ${envelope.verdict}: ${address}`,
    `Next: ${envelope.next}`,
    ...details,
  ];
}

const WRITE_EXAMPLE =
  "review-report cycle write --mission checkout --wp WP03 --wp-slug WP03-rate-limit --feedback feedback.md";
const STATUS_EXAMPLE = "review-report cycle status --mission checkout";

const write: CommandSpec<WriteFlags> = {
  name: "write",
  summary: "Commit a work package's next review cycle",
  details:
    "Repeating the command that wrote the newest cycle returns that cycle. A rejection is still exit 0.",
  examples: [WRITE_EXAMPLE],
  configure: (cli) =>
    addDestinationFlags(cli)
      .option("--mission <slug>", "the mission's folder (required)")
      .option("--wp <id>", "the work package's id (required)")
      .option("--wp-slug <slug>", "the work package's folder (required)")
      .option("--feedback <file>", "the reviewer's words, or - for standard input (required)")
      .option("--verdict <word>", "approved or rejected (default: rejected)")
      .option("--reviewer <name>", "who reviewed; an approval needs one")
      .option(
        "--affected-file <path[:lines]>",
        "what it is about, such as src/a.ts:14-20 (repeats)",
        repeated,
      )
      .option("--reproduction-command <command>", "shows the problem; it is recorded, never run")
      .option("--again", "record the words of an earlier cycle anew")
      .option("--no-commit", "only write the file"),
  async run({ feedback: file, affectedFile: typed = [], ...flags }, { cwd, terminal }) {
    const words =
      file === "-"
        ? { feedback: await standardInput(terminal), feedbackFile: "standard input" }
        : { feedbackFile: file };
    return replyWith(
      writeCycle({ ...flags, ...words, cwd, affectedFiles: typed.map(affectedFile) }),
      cycleLines,
    );
  },
};

function packageLines({ packages }: CycleStatus): string[] {
  const rows = packages.map((one) => {
    const { mission, wp_slug, cycles, latest, verdict, cause, source } = one;
    const remarks = [
      cause ? `${verdict} (${cause})` : verdict,
      one.overridden && "overridden",
      cycles > 0 && !one.committed && "not committed",
      source !== one.path && `from ${source}`,
    ];
    return [
      mission,
      wp_slug,
      String(cycles),
      latest > 0 ? String(latest) : "-",
      remarks.filter(Boolean).join(", "),
    ];
  });
  const header = ["MISSION", "WORK PACKAGE", "CYCLES", "LATEST", "VERDICT"];
  return rows.length === 0 ? ["No cycle was found here."] : columns([header, ...rows]);
}

const status: CommandSpec<CycleStatusOptions> = {
  name: "status",
  summary: "Give the newest verdict for each work package",
  details: "A verdict is from the newest cycle, or from the mission's status.events.jsonl.",
  examples: [STATUS_EXAMPLE, `${STATUS_EXAMPLE} --wp WP03`],
  configure: (cli) =>
    cli
      .option("--mission <slug>", "only this mission")
      .option("--wp <id>", "only this work package")
      .option("--wp-slug <slug>", "the same, by its folder"),
  run: (flags, { cwd }) => replyWith(getCycleStatus({ ...flags, cwd }), packageLines),
};

export const command: CommandSpec = {
  name: "cycle",
  summary: "Write and read the review rounds of Spec Kitty's work packages",
  examples: [WRITE_EXAMPLE, STATUS_EXAMPLE],
  subcommands: [write, status],
};
