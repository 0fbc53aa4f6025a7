import { type ShownRecord, showRecord } from "../../browse/show.js";
import { invalidInput } from "../../support/errors.js";
import { unescaped } from "../../support/markdown.js";
import type { CommandSpec, Reply } from "../command.js";
import { findingLines, overrideLines } from "../views.js";

function describe(shown: ShownRecord): string[] {
  const standing = shown.standing === "stands" || shown.standing === "damaged" ? "" : `, ${shown.standing}`;
  const detail = shown.headline.replace(new RegExp(`^${shown.verdict}(?:, |$)`), "");
  // A cycle's page holds its feedback in a code block, as typed.
  const page = shown.kind === "review-cycle" ? shown.page : unescaped(shown.page);
  return [
    shown.path,
    `SHA-256: ${shown.sha256}`,
    `Verdict: ${shown.verdict}${shown.overridden ? ", overridden" : ""}${standing}${detail && ` (${detail})`}`,
    ...overrideLines(shown.overrides),
    "",
    // The `$review-phase` workflow's reports have no page to speak of.
    ...(shown.annex ? page.replaceAll("\t", "  ").split("\n") : findingLines(shown.findings)),
  ];
}

interface ShowFlags {
  goal?: string;
  lineage?: boolean;
  contextPack?: boolean;
}

function refuse(path: string, message: string): never {
  throw invalidInput([{ path, message }], "See `review-report show --help`.");
}

async function showLineage(options: { cwd: string; goal?: string; record?: string }): Promise<Reply> {
  const { lineageReply } = await import("../lineage-view.js");
  return lineageReply(options);
}

async function showContextPack(cwd: string, record: string): Promise<Reply> {
  const { getContextPack } = await import("../../document/context-pack.js");
  const pack = await getContextPack({ cwd, record });
  return { json: pack, lines: () => pack.page.trimEnd().split("\n") };
}

export const command: CommandSpec<ShowFlags> = {
  name: "show",
  summary: "Show a record, with its verdict and any override",
  examples: [
    "review-report show 3fa9c1",
    "review-report show --goal login-rate-limit",
    "review-report show 3fa9c1 --context-pack",
  ],
  configure: (cli) =>
    cli
      .argument("[record]", "a path, or the start of a SHA-256")
      .option("--goal <id>", "show every record of this goal, in order")
      .option("--lineage", "show every record of the record's lineage, in order")
      .option("--context-pack", "print what the implementer needs from a product review that says continue"),
  async run({ goal, lineage, contextPack }, { cwd, args: [record] }) {
    if (goal !== undefined && record !== undefined) refuse("--goal", "cannot be given with a record");
    if (contextPack && (lineage || goal !== undefined))
      refuse("--context-pack", "is of one record, not of a lineage");
    if (goal !== undefined) return showLineage({ cwd, goal });
    if (record === undefined) refuse("record", "is missing; give a path, the start of a SHA-256, or --goal");
    if (lineage) return showLineage({ cwd, record });
    if (contextPack) return showContextPack(cwd, record);
    const shown = await showRecord({ cwd, record });
    return { json: shown, lines: () => describe(shown) };
  },
};
