import {
  citedLines,
  type FindingPlace,
  LENS_TITLES,
  LENSES,
  type Lens,
  parseLocation,
  pathsMeantBy,
} from "../../records/findings.js";
import { identityHash } from "../../records/identity.js";
import type { ExportedFinding } from "../../records/kind.js";
import { allKinds, kindName } from "../../records/registry.js";
import { isRepositoryPath } from "../../util/paths.js";
import { SELF_REPORTED, shortHash } from "../../util/text.js";
import { recordLabel } from "../browse/timeline.js";
import type { PublishedRecord } from "./published.js";
import type { Selected } from "./select.js";

type Region = Omit<FindingPlace, "lines">;

const MOST_RESULTS_SCANNED = 25_000;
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

/** The file and the lines as the review cited them. Null for a place such as "the whole change". */
function citedPlace({ location }: ExportedFinding, record: PublishedRecord): Region | null {
  const { file, line } = parseLocation(location);
  const scope = record.authority?.normalized_target.inclusive_scope ?? [];
  const looksLikeFile = (line !== null || /^\S*[./]\S+$/.test(file)) && !/[:\n]/.test(file);
  const path = pathsMeantBy(location).find((one) => scope.includes(one)) ?? (looksLikeFile ? file : null);
  if (path === null || !isRepositoryPath(path)) return null;
  const lines = path === file ? citedLines(location) : null;
  return { path, line: lines?.first ?? null, end_line: lines?.last ?? null };
}

/** Code scanning refuses a result that has no file, so a finding that names none is put on its report. */
function locationOf(finding: ExportedFinding, record: PublishedRecord): object {
  const { location, file: document, place = citedPlace(finding, record) } = finding;
  const region = document ? null : place;
  const startLine = region?.line ?? 1;
  return {
    physicalLocation: {
      artifactLocation: artifactAt(document ?? region?.path ?? record.path),
      region: { startLine, endLine: (region?.end_line ?? 0) > startLine ? region?.end_line : undefined },
    },
    logicalLocations: region ? undefined : [{ name: location }],
  };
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
  const kind = allKinds().find(({ name }) => id.startsWith(`${kindName(name)}-`));
  const text = lens ? RULE_TEXTS[lens] : (kind?.findings?.description ?? id);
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
  const identity = identityHash("finding", [record.review_lineage_id ?? "", finding.id]);
  const isOffItsLine = finding.place !== undefined && !finding.place?.line;
  const paragraphs = [
    impact,
    ...(isOffItsLine ? [`Where, in the review: ${finding.location}`] : []),
    ...(evidence ? [`Evidence: ${evidence}`] : []),
    `Action: ${action}`,
    `Finding ${finding.id} in ${recordLabel(record)} of ${record.subject} (${shortHash(record.sha256)}).`,
  ];
  return {
    ruleId: ruleId(finding, record),
    level: LEVELS[finding.severity],
    message: message(paragraphs.join("\n\n")),
    locations: [locationOf(finding, record)],
    // GitHub's upload action adds `primaryLocationLineHash` itself, and warns of each one that is given.
    partialFingerprints: { "reviewReportFinding/v1": identity },
    // SARIF wants this list on every result of a run, or on none.
    suppressions: acceptance
      ? [{ kind: "external", status: "accepted", justification: acceptance.reason }]
      : [],
    properties: {
      ...properties,
      subject,
      review_ordinal,
      record_path,
      record_sha256,
      verified_by: record.verified_by ?? SELF_REPORTED,
      not_counted: record.not_counted,
    },
  };
}

/** One SARIF 2.1.0 run, with a result for each finding and the verdict of each record. */
export function sarifLog({ records, findings, warnings }: Selected): object {
  const found = findings.map(({ finding, record }) => [finding, record] as const);
  const rules = [...new Set([...LENSES, ...found.map((pair) => ruleId(...pair))])].map(rule);
  const notifications = warnings.map((warning) => ({ level: "warning", message: message(warning) }));
  const run = {
    tool: { driver: { name: "review-report", version: PACKAGE_VERSION, rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
    originalUriBaseIds: { SRCROOT: { description: { text: "The root of the repository." } } },
    results: found.map((pair) => resultOf(...pair)),
    properties: { records: records.map(({ findings: _, authority, annex, ...summary }) => summary) },
  };
  return { $schema: SCHEMA, version: "2.1.0", runs: [run] };
}

export function codeScanningWarnings({ findings }: Selected): string[] {
  const warning = `GitHub code scanning refuses more than ${MOST_RESULTS_SCANNED} results, and this log has ${findings.length}. Narrow it with --open or --since.`;
  return findings.length > MOST_RESULTS_SCANNED ? [warning] : [];
}
