import { STATE_WORDS } from "../../gate/words.js";
import { isoToMinute } from "../../records/time.js";
import { count, shorten, shortHash, words } from "../../util/text.js";
import { type LineageView, recordLabel, reviewHeadings } from "../../views/browse/timeline.js";
import { columns } from "../output.js";
import { indented, overrideLines, verdictWords } from "./shared.js";

function timelineLines({ records }: LineageView): string[] {
  const rows = records.map((record) => [
    isoToMinute(record.reviewed_at) || "undated",
    recordLabel(record),
    verdictWords(record),
    record.headline === record.verdict ? "" : shorten(record.headline, 100),
    shortHash(record.sha256),
  ]);
  return indented(
    columns(rows).flatMap((row, at) => [row, ...indented(overrideLines(records[at]?.overrides ?? []))]),
  );
}

function findingTable(view: LineageView): string[] {
  if (view.reviews.length === 0) return [];
  if (view.findings.length === 0) return ["", "No review has a finding."];
  const [header = "", ...rows] = columns([
    [...reviewHeadings(view).map((heading) => heading.toUpperCase()), "STATE", "SEVERITY", "FINDING"],
    ...view.findings.map((finding) => [
      ...finding.history.map((status) => (status ? words(status) : "-")),
      STATE_WORDS[finding.state],
      `${finding.severity}${finding.blocking ? ", blocking" : ""}`,
      `${finding.id} at ${shorten(finding.location, 200)}`,
    ]),
  ]);
  const indent = " ".repeat(header.indexOf("FINDING"));
  const impacts = view.findings.map(({ impact }) => indent + shorten(impact, 300));
  return ["", header, ...rows.flatMap((row, index) => [row, impacts[index] ?? ""])];
}

export function lineageLines(view: LineageView): string[] {
  const gone = view.findings.filter(({ status }) => status === "gone").length;
  const reviews = `${count(view.review_count, "review")}, ${count(view.findings.length, "finding")}, ${gone} gone`;
  const tally = view.reviews.length === 0 ? count(view.records.length, "record") : reviews;
  return [`${view.subject ?? "Unreadable"}: ${tally}`, ...timelineLines(view), ...findingTable(view)];
}
