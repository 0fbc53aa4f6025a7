import { STATUS_WORDS } from "../browse/finding-trace.js";
import {
  type LineageOptions,
  type LineageView,
  recordLabel,
  reviewHeadings,
  showLineage,
} from "../browse/timeline.js";
import { isBlocking } from "../record/findings.js";
import { count, shorten } from "../support/text.js";
import type { Reply } from "./command.js";
import { columns } from "./output.js";
import { overrideLines } from "./views.js";

function timelineLines({ records }: LineageView): string[] {
  const rows = columns(
    records.map((record) => [
      `  ${record.sha256.slice(0, 12)}`,
      record.reviewed_at.slice(0, 16).replace("T", " ") || "undated",
      recordLabel(record),
      [
        record.verdict,
        ...(record.overridden ? ["overridden"] : []),
        ...(["stands", "damaged"].includes(record.standing) ? [] : [record.standing]),
      ].join(", "),
      record.headline === record.verdict ? "" : shorten(record.headline, 100),
    ]),
  );
  return records.flatMap((record, index) => [
    rows[index] ?? "",
    ...overrideLines(record.overrides).map((line) => `    ${line}`),
  ]);
}

function findingTable(view: LineageView): string[] {
  if (view.reviews.length === 0) return [];
  if (view.findings.length === 0) return ["", "No review has a finding."];
  const [header = "", ...rows] = columns([
    [...reviewHeadings(view).map((heading) => heading.toUpperCase()), "SEVERITY", "FINDING"],
    ...view.findings.map((finding) => [
      ...finding.history.map((status) => (status ? STATUS_WORDS[status] : "-")),
      `${finding.severity}${isBlocking(finding) ? ", blocking" : ""}`,
      `${finding.id} at ${shorten(finding.location, 200)}`,
    ]),
  ]);
  const indent = " ".repeat(header.indexOf("FINDING"));
  return [
    "",
    header,
    ...view.findings.flatMap(({ impact }, index) => [rows[index] ?? "", indent + shorten(impact, 300)]),
  ];
}

export async function lineageReply(options: LineageOptions): Promise<Reply> {
  const view = await showLineage(options);
  const gone = view.findings.filter(({ status }) => status === "gone").length;
  const tally =
    view.reviews.length === 0
      ? count(view.records.length, "record")
      : `${count(view.review_count, "review")}, ${count(view.findings.length, "finding")}, ${gone} gone`;
  return {
    json: view,
    lines: () => [
      `${view.subject ?? "Unreadable lineage"}: ${tally}`,
      ...timelineLines(view),
      ...findingTable(view),
    ],
  };
}
