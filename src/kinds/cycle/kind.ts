import template from "../../../templates/pages/cycle.md?raw";
import { type Explanation, type ReviewKind, VERDICT_ONLY } from "../../records/kind.js";
import { fieldList, markdownSection } from "../../records/page-parts.js";
import type { CycleRecord } from "../../records/record.js";
import { mention } from "../../util/commands/spell.js";
import { bullets, code, codeBlock, fillTemplate, inline } from "../../util/markdown.js";
import { describeAffected } from "./encode.js";
import { cycleAddress } from "./name.js";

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

export const cycleKind: ReviewKind<CycleRecord> = {
  ...VERDICT_ONLY,
  judge: ({ result: { verdict } }) => ({ verdict, passes: verdict === "approved" }),
  explain: explainCycle,
  page: cyclePage,
};
