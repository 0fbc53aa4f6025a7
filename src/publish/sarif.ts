import { recordLabel } from "../browse/timeline.js";
import type { ExportedFinding } from "../kinds/kind.js";
import { LENS_TITLES, LENSES, type Lens, parseLocation } from "../record/findings.js";
import { identityHash } from "../record/identity.js";
import { isRepositoryPath } from "../support/paths.js";
import { shortHash } from "../support/text.js";
import { findingsOf, type PublishedRecord } from "./published.js";
import type { Selected } from "./select.js";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const LEVELS: Record<ExportedFinding["severity"], string> = {
  critical: "error",
  high: "error",
  medium: "warning",
  low: "note",
  blocker: "error",
  warning: "warning",
  info: "note",
};

const RULE_TEXTS: Record<Lens, string> = {
  standards: "The change breaks a standard of this project.",
  skill_adherence: "The change does not follow a skill that was planned or claimed for it.",
  architecture: "The change weakens the structure of the code.",
  simplify: "The change is more complex than its purpose needs.",
  spec: "The change does not do what its specification asks.",
};

/** In a SARIF message a brace starts a placeholder, and `[text](target)` is a link. */
function message(text: string): { text: string } {
  return { text: text.replace(/[{}]/g, "$&$&").replaceAll("](", "] (") };
}

/** A location that names no file of the repository, such as "the whole change", is a logical one. */
function locationOf({ location, file: document }: ExportedFinding, record: PublishedRecord): object {
  const logicalLocations = [{ name: location }];
  if (document) return { physicalLocation: { artifactLocation: artifactAt(document) }, logicalLocations };
  const { file, line } = parseLocation(location);
  const looksLikeFile = (line !== null || /^\S*[./]\S+$/.test(file)) && !/[:\n]/.test(file);
  const isFile = looksLikeFile || record.authority?.normalized_target.inclusive_scope.includes(file);
  if (!isFile || !isRepositoryPath(file)) return { logicalLocations };
  const lastLine = Number(new RegExp(`\\D${line}[-–]L?(\\d+)`).exec(location.slice(file.length))?.[1]);
  const region = isLine(line) && {
    startLine: line,
    endLine: isLine(lastLine) && lastLine > line ? lastLine : undefined,
  };
  return { physicalLocation: { artifactLocation: artifactAt(file), region: region || undefined } };
}

/** Readers hold a line in 32 bits. */
function isLine(line: number | null): line is number {
  return line !== null && line >= 1 && line < 2 ** 31;
}

function artifactAt(file: string): object {
  // Through UTF-8 and back, since a lone surrogate cannot be percent-encoded.
  const uri = Buffer.from(file).toString().split("/").map(encodeURIComponent).join("/");
  return { uri, uriBaseId: "SRCROOT" };
}

function ruleId({ lens }: ExportedFinding, { kind, gate }: PublishedRecord): string {
  return kind === "review-report" ? lens : `${gate}-${lens}`;
}

function rule(id: string): object {
  const lens = LENSES.find((name) => name === id);
  const text = lens ? RULE_TEXTS[lens] : "A critic found a gap in a contract.";
  return {
    id,
    shortDescription: { text: lens ? `${LENS_TITLES[lens]} lens` : id },
    fullDescription: { text },
    help: { text: `${text} The message says what to do about it.` },
  };
}

function resultOf(finding: ExportedFinding, record: PublishedRecord): object {
  const { impact, evidence, action, acceptance, file, ...properties } = finding;
  const { subject, review_ordinal, path: record_path, sha256: record_sha256 } = record;
  const paragraphs = [
    impact,
    ...(evidence ? [`Evidence: ${evidence}`] : []),
    `Action: ${action}`,
    `Finding ${finding.id} in ${recordLabel(record)} of ${record.subject} (${shortHash(record.sha256)}).`,
  ];
  return {
    ruleId: ruleId(finding, record),
    level: LEVELS[finding.severity],
    message: message(paragraphs.join("\n\n")),
    locations: [locationOf(finding, record)],
    partialFingerprints: {
      "reviewReportFinding/v1": identityHash("finding", [record.review_lineage_id ?? "", finding.id]),
    },
    // SARIF wants this list on every result of a run, or on none.
    suppressions: acceptance
      ? [{ kind: "external", status: "accepted", justification: acceptance.reason }]
      : [],
    properties: { ...properties, subject, review_ordinal, record_path, record_sha256 },
  };
}

/** One SARIF 2.1.0 run, with a result for each finding and the verdict of each record. */
export function sarifLog({ records, warnings }: Selected): object {
  const found = records.flatMap((record) => findingsOf(record).map((finding) => [finding, record] as const));
  const rules = [...new Set([...LENSES, ...found.map((pair) => ruleId(...pair))])].map(rule);
  const notifications = warnings.map((warning) => ({ level: "warning", message: message(warning) }));
  const run = {
    tool: { driver: { name: "review-report", version: PACKAGE_VERSION, rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
    originalUriBaseIds: { SRCROOT: { description: { text: "The root of the repository." } } },
    results: found.map((pair) => resultOf(...pair)),
    properties: { records: records.map(({ findings, authority, annex, ...summary }) => summary) },
  };
  return { $schema: SCHEMA, version: "2.1.0", runs: [run] };
}
