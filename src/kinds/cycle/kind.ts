import template from "../../../templates/pages/cycle.md?raw";
import { registerCommand } from "../../cli/added.js";
import type { Explanation } from "../../records/kind.js";
import { fieldList, markdownSection } from "../../records/page-parts.js";
import { registerKind } from "../../records/registry.js";
import type { FileLayout } from "../../records/storage.js";
import { DOCUMENT_STORAGE } from "../../records/storage.js";
import { pathSchema, registerSetting } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { bullets, code, codeBlock, fillTemplate, inline } from "../../util/markdown.js";
import { isInFolder } from "../../util/paths.js";
import { parsesAsCycle } from "./content.js";
import type { CycleRecord } from "./decode.js";
import { decodeCycle } from "./decode.js";
import { describeAffected } from "./encode.js";
import type { CycleName } from "./name.js";
import { CYCLE_KIND, cycleAddress, cycleLineage, parseCycleName } from "./name.js";

declare module "../../records/record.js" {
  interface OtherRecords {
    "review-cycle": CycleRecord;
  }
}

declare module "../../settings/settings.js" {
  interface Settings {
    cycles_dir: string;
  }
}

declare module "../../util/commands/spell.js" {
  interface AddedCommands {
    cycle: `cycle ${"status" | "write"}`;
  }
}

const CYCLE_FILES: FileLayout = {
  folderSetting: "cycles_dir",
  glob: "review-cycle-*.md",
  liesIn: (path, folder) => isInFolder(path, folder) && path.slice(folder.length + 1).split("/").length === 4,
  namePart: () => "review-cycle-",
  read(path) {
    const name = parseCycleName(path);
    return name && { kind: CYCLE_KIND, lineagePrefix: cycleLineage(name), number: name.number };
  },
  address: (path) => cycleAddress(parseCycleName(path) as CycleName),
  decode: (path, bytes) => decodeCycle(path, parseCycleName(path) as CycleName, bytes),
  isIndexed: false,
  isShared: true,
};

/** A cycle file holds no page of its own, so one is made when it is shown. */
function cyclePage({ cycle, subject, result }: CycleRecord): string {
  const files = result.affected_files.map(describeAffected).map(code);
  return fillTemplate(template, {
    number: String(cycle.number),
    subject: inline(subject),
    verdict: result.verdict + (result.cause ? `, as ${inline(result.cause)}` : ""),
    facts: fieldList({
      address: cycleAddress(cycle),
      work_package: result.wp_id,
      reviewer: result.reviewer_agent,
      time: result.reviewed_at,
    }),
    files: markdownSection("Affected files", files.length > 0 && bullets(files)),
    reproduction: markdownSection(
      "Reproduction",
      result.reproduction_command && codeBlock(result.reproduction_command),
    ),
    feedback: result.feedback === "" ? "None." : codeBlock(result.feedback),
  }).trim();
}

function explainCycle({ result: { verdict, cause } }: CycleRecord): Explanation {
  return {
    approved: { meaning: "The reviewer accepts this work package.", advice: "Move the work package on." },
    rejected: {
      meaning: "The reviewer sent this work package back.",
      advice: "Act on the feedback, then have the package reviewed in a new cycle.",
    },
    unknown: {
      meaning: `The file gives no verdict, as ${cause}. It does not count as an approval.`,
      advice: `See whether the mission's log has the verdict, with ${mention("cycle status")}. If not, have the reviewer give one in a new cycle.`,
    },
  }[verdict];
}

registerKind<CycleRecord>({
  name: CYCLE_KIND,
  storage: {
    ...DOCUMENT_STORAGE,
    files: CYCLE_FILES,
    isNumbered: true,
    isChained: false,
    staysOnBranch: true,
  },
  conclude: ({ result: { verdict } }) => ({ verdict, passes: verdict === "approved" }),
  explain: explainCycle,
  verdicts: { unknown: { words: "no verdict" } },
  page: cyclePage,
  feedback: ({ result }) => result.feedback,
  overrideWithin: ({ result: { override, reviewed_at } }) =>
    override && {
      owner: override.actor,
      rationale: override.reason,
      decided_at: override.at ?? reviewed_at ?? "",
    },
  workFileTest: (path, isWhereRecordsGo) => (isWhereRecordsGo && parseCycleName(path) ? parsesAsCycle : null),
});

registerSetting("cycles_dir", pathSchema, "kitty-specs");

registerCommand("cycle", () => import("./command.js"));
