// A Code Quality report for GitLab.

import type { PlacedFinding } from "../../gate/findings/place.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import type { Severity } from "../../records/findings.js";
import { identityHash } from "../../records/identity.js";
import { printableLines, shorten } from "../../util/text.js";
import { stateWords } from "../../views/browse/finding-words.js";
import { type GateDigest, reasonFor, remarksOn, UNSEEN, whoReviewed } from "./digest.js";

const DEBT_SEVERITIES: Record<Severity, string> = {
  critical: "critical",
  high: "major",
  medium: "minor",
  low: "info",
};

interface Entry {
  check: string;
  /** What tells it from the other entries of its check. GitLab shows one entry for each fingerprint. */
  identity: string[];
  severity: string;
  description: string;
  path: string;
  line?: number | null;
}

function ofFinding(finding: PlacedFinding): Entry {
  const { id, goal, lens, severity, location, impact, action, place, record } = finding;
  const where = place?.lines === "same" ? "" : `${shorten(location, 200)}: `;
  return {
    check: lens,
    identity: [goal, id],
    severity: isOpenBlocker(finding) ? "blocker" : DEBT_SEVERITIES[severity],
    description: `${where}${shorten(impact, 500)} Action: ${shorten(action, 500)} (${severity}, ${id})`,
    // Every entry needs a file, so one about the whole change is put on its report.
    path: place?.path ?? record,
    line: place?.line,
  };
}

function ofClosed(finding: PlacedFinding): Entry {
  const { id, blocking, impact } = finding;
  const description = `The ${blocking ? "blocker" : "finding"} ${id} is ${stateWords(finding)}. ${shorten(impact, 500)}`;
  return { ...ofFinding(finding), check: "closed", severity: "info", description };
}

export function codeQualityReport(digest: GateDigest): string {
  const { checked, blockers, uncovered, debt, closed, rulings, passing, uncommitted } = digest;
  const failure = (check: string, path: string, description: string): Entry => ({
    check,
    identity: [path],
    severity: "major",
    description,
    path,
  });
  const note = (check: string, path: string, description: string): Entry => ({
    ...failure(check, path, shorten(description, 1_000)),
    severity: "info",
  });
  const entries = [
    ...blockers.map(ofFinding),
    ...checked.problems.map(({ code, path, message }) => failure(code, path, `This file ${message}.`)),
    ...uncovered.map((file) => failure(file.status, file.path, reasonFor(file))),
    ...debt.map(ofFinding),
    ...closed.map(ofClosed),
    ...rulings.map(({ text, record }) => note("decision", record, text)),
    ...passing.filter(({ status }) => status === "unseen").map(({ path }) => note("unseen", path, UNSEEN)),
    ...checked.records.map((one) =>
      note("record", one.path, [whoReviewed(one), ...remarksOn(one)].join(" ")),
    ),
    ...uncommitted.map((text) => note("uncommitted", checked.uncommitted[0] ?? "", text)),
  ].map(({ check, identity, severity, description, path, line }) => ({
    description,
    check_name: `review-report/${check}`,
    fingerprint: identityHash("finding", [check, ...identity]),
    severity,
    location: { path, lines: { begin: line ?? 1 } },
  }));
  return `${printableLines(JSON.stringify(entries, null, 2))}\n`;
}
