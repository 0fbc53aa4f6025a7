import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { describeProblems } from "../util/errors.js";
import { checkSchema } from "../util/schema-check.js";
import { isObject, jsonIn, shorten } from "../util/text.js";
import { inconsistencies } from "./consistency.js";
import { ownWordsIn } from "./decisions/own-words.js";
import { approvalSchema, closeoutSchema, overrideSchema } from "./decisions/schema.js";
import { ANNEX_FENCE, AUTHORITY_FENCE } from "./encode.js";
import { FOLD_END } from "./folds.js";
import { frontmatterMismatch } from "./frontmatter.js";
import type { RecordName } from "./name.js";
import { parseRecordName } from "./name.js";
import {
  type Fault,
  type LedgerRecord,
  type RecordHead,
  type RecordKind,
  type ReportRecord,
  type ResultRecord,
  type WorkflowFacts,
  workflowOf,
} from "./record.js";
import { findKind, layoutOf } from "./registry.js";
import type { ReportAuthority, ResultAuthority } from "./schema.js";
import {
  type Annex,
  annexSchema,
  FORMAT,
  reportAuthoritySchema,
  resultAuthoritySchema,
  type SharedAuthority,
  unknownKeyOf,
} from "./schema.js";
import { LEDGER_FILES } from "./storage.js";
import { termsOf } from "./terms.js";
import { readWorkflowReport, UNNAMED } from "./workflow-versions.js";

export type Decoded = { record: LedgerRecord; fault: null } | { record: null; fault: Fault };

class Undecodable extends Error {
  constructor(
    message: string,
    readonly code: Fault["code"] = "record_malformed",
  ) {
    super(message);
  }
}

function otherVersion({ version }: WorkflowFacts): Undecodable {
  const message = `it is of another version of the $review-phase workflow (${version}), which this tool cannot read; upgrade review-report`;
  return new Undecodable(message, "record_too_new");
}

/** The one reader of record bytes: a record that recomputes in full, or the reason why not. It never throws on bad bytes. */
export function decodeRecord(path: string, bytes: Buffer): Decoded {
  try {
    return { record: decodeOrThrow(path, bytes), fault: null };
  } catch (error) {
    if (error instanceof RangeError)
      return { record: null, fault: { code: "record_malformed", message: "its JSON is nested too deeply" } };
    if (!(error instanceof Undecodable)) throw error;
    return { record: null, fault: { code: error.code, message: error.message } };
  }
}

type LedgerNamed = ReportRecord | ResultRecord;

function isLedgerNamed(kind: string): kind is LedgerNamed["kind"] {
  return findKind(kind)?.storage.files === LEDGER_FILES;
}

function decodeOrThrow(path: string, bytes: Buffer): LedgerRecord {
  const inOwnFormat = layoutOf(path).decode?.(path, bytes);
  if (inOwnFormat) return inOwnFormat;
  const name = parseRecordName(path);
  if (!name) throw new Undecodable("the file name is not that of a report or a decision");
  const { kind } = name;
  if (!isLedgerNamed(kind)) {
    const message = `it is of the kind ${kind}, which is newer than this tool; upgrade review-report`;
    throw new Undecodable(message, "record_too_new");
  }
  if (!isUtf8(bytes)) throw new Undecodable("it is not UTF-8");
  // The format comes first: a later one may lay everything else out differently.
  const annex = readAnnex(bytes);
  const { frontmatter, authority } = splitBlocks(bytes);
  const record = assemble(kind, parseJson(authority, FIRST_BLOCK), annex);

  const faults = inconsistencies(record, path, name);
  const mismatch = frontmatterMismatch(frontmatter, { kind, slug: name.slug, authority: record.authority });
  if (mismatch) faults.push({ code: "identity_mismatch", message: mismatch });
  const lead = faults.find(({ code }) => code === "fourth_review") ?? faults[0];
  // Another version may compute its identities in another way.
  const workflow = workflowOf(record);
  if (lead && workflow?.isKnown === false && workflow.version !== UNNAMED) throw otherVersion(workflow);
  const causes = faults.map(({ message }) => message).join("; ");
  if (lead) throw new Undecodable(`it was edited or is damaged: ${causes}`, lead.code);
  return record;
}

const START = Buffer.from("---\n");
const AUTHORITY_OPENING = Buffer.from(`\n---\n\n${AUTHORITY_FENCE}\n`);
const AUTHORITY_TAG = Buffer.from(AUTHORITY_FENCE);
const ANNEX_OPENING = Buffer.from(`\n${ANNEX_FENCE}\n`);
/** The annex ends the file, in a fold or, in older records, bare. */
const ENDINGS = ["", "\n", FOLD_END, `${FOLD_END}\n`].map((text) => Buffer.from(text));
const FIRST_BLOCK = "its first JSON block";
const LAST_BLOCK = "its last JSON block";
const RULE = Buffer.from("\n---\n");

/** The single line of a fence that opens just before `start`, and where the fence ends. */
function fencedLine(bytes: Buffer, start: number, what: string): { line: string; end: number } {
  const lineEnd = bytes.indexOf(10, start);
  if (lineEnd < 0 || !/^```\n?$/.test(bytes.toString("latin1", lineEnd + 1, lineEnd + 5)))
    throw new Undecodable(`${what} is not one line of JSON in a closed fence`);
  return { line: bytes.toString("utf8", start, lineEnd), end: lineEnd + 4 };
}

function splitBlocks(bytes: Buffer): { frontmatter: string; authority: string } {
  if (!bytes.subarray(0, START.length).equals(START)) {
    const isCrlf = bytes.includes("---\r\n");
    throw new Undecodable(
      isCrlf ? "it has CRLF line ends, and a record has LF" : "it does not start with frontmatter",
    );
  }
  const opening = bytes.indexOf(AUTHORITY_OPENING);
  if (opening < 0) throw new Undecodable("no JSON block follows the frontmatter");
  const { line, end } = fencedLine(bytes, opening + AUTHORITY_OPENING.length, FIRST_BLOCK);
  if (bytes.includes(AUTHORITY_TAG, end) || bytes.includes(RULE, end))
    throw new Undecodable("it has its first JSON block or its frontmatter twice");
  return { frontmatter: bytes.toString("utf8", START.length, opening), authority: line };
}

function readAnnex(bytes: Buffer): Annex | null {
  const opening = bytes.indexOf(ANNEX_OPENING);
  if (opening < 0) return null;
  const { line, end } = fencedLine(bytes, opening + ANNEX_OPENING.length, LAST_BLOCK);
  const annex = parseJson(line, LAST_BLOCK);
  if (isObject(annex) && typeof annex.format === "number" && annex.format > FORMAT) {
    const message = `it has format ${annex.format} and is newer than this tool, which reads format ${FORMAT}; upgrade review-report`;
    throw new Undecodable(message, "record_too_new");
  }
  if (!ENDINGS.some((ending) => ending.equals(bytes.subarray(end))))
    throw new Undecodable("there is text after its last JSON block");
  const parsed = shaped(annexSchema, annex, LAST_BLOCK);
  // Format 1 let a reader skip what it did not know, which could be an expiry.
  const unknown = parsed.format === 1 ? undefined : unknownKeyOf(annex, parsed);
  if (unknown === undefined) return parsed;
  const message = `it has the key "${shorten(unknown, 80)}", which is newer than this tool and may change its verdict; upgrade review-report`;
  throw new Undecodable(message, "record_too_new");
}

/** A record's authority block and annex, with no check of one against the other. Null when it has not both. */
export function blocksIn(bytes: Buffer): { authority: unknown; annex: Annex } | null {
  try {
    const annex = readAnnex(bytes);
    return annex && { annex, authority: parseJson(splitBlocks(bytes).authority, FIRST_BLOCK) };
  } catch (error) {
    if (error instanceof Undecodable || error instanceof RangeError) return null;
    throw error;
  }
}

function parseJson(line: string, what: string): unknown {
  const value = jsonIn(line);
  if (value === undefined) throw new Undecodable(`${what} is not valid JSON`);
  return value;
}

// Compiling a schema costs about as much as interpreting it a few dozen times.
const COMPILE_AFTER = 40;
const uses = new Map<z.ZodType, { count: number; compiled?: z.ZodType }>();

export function compiledOnceHot<T>(schema: z.ZodType<T>): z.ZodType<T> {
  const use = uses.get(schema) ?? { count: 0 };
  uses.set(schema, use);
  use.count++;
  if (use.count === COMPILE_AFTER) use.compiled = z.compile(schema);
  return (use.compiled as z.ZodType<T> | undefined) ?? schema;
}

function shaped<T>(schema: z.ZodType<T>, input: unknown, what: string): T {
  const { value, problems } = checkSchema(compiledOnceHot(schema), input, "it");
  if (value !== undefined) return value;
  throw new Undecodable(`${what} is not well formed: ${describeProblems(problems, 3)}`);
}

function headOf(
  authority: SharedAuthority,
  annex: Annex | null,
  subject: string,
): Omit<RecordHead, "ordinal"> {
  return {
    lineage: authority.review_lineage_id,
    runId: authority.review_run_id,
    previous: annex?.previous_report_sha256 ?? null,
    reviewedAt: authority.reviewed_at,
    subject,
    reviewer: annex?.reviewer ?? null,
    allowedPaths: authority.excluded_envelope,
    terms: termsOf(annex),
  };
}

/** The results that the ledger itself acts on. Any other is its kind's to judge. */
const RESULT_SCHEMAS: Partial<Record<RecordKind, z.ZodType>> = {
  closeout: closeoutSchema,
  approval: approvalSchema,
  override: overrideSchema,
};

function assemble(kind: LedgerNamed["kind"], json: unknown, annex: Annex | null): LedgerNamed {
  if (kind === "review-report") {
    const theirs = annex ? null : readWorkflowReport(json);
    if (theirs && !theirs.authority) throw otherVersion(theirs.workflow);
    const authority = theirs?.authority ?? shaped(reportAuthoritySchema, json, FIRST_BLOCK);
    const report = reportOf(authority, annex);
    return theirs ? { ...report, workflow: theirs.workflow } : report;
  }
  if (!annex) throw new Undecodable(`${LAST_BLOCK} is missing`);
  const authority = shaped(resultAuthoritySchema, json, FIRST_BLOCK);
  const schema = RESULT_SCHEMAS[kind];
  if (schema) shaped(schema, authority.result, "its result");
  return resultOf(kind, authority, annex);
}

/** The record with these blocks, which `decodeRecord` has accepted under this name before. */
export function checkedEarlier(path: string, blocks: unknown, annex: Annex): LedgerRecord {
  const { kind } = parseRecordName(path) as RecordName;
  if (kind === "review-report") return reportOf(blocks as ReportAuthority, annex);
  return resultOf(kind, blocks as ResultAuthority, annex);
}

function resultOf(kind: string, authority: ResultAuthority, annex: Annex): ResultRecord {
  const head = headOf(authority, annex, annex.subject);
  const result = ownWordsIn(authority.result, annex);
  return { ...head, kind, ordinal: null, authority, annex, result } as ResultRecord;
}

function reportOf(authority: ReportAuthority, annex: Annex | null): ReportRecord {
  const head = headOf(
    authority,
    annex,
    authority.delivery_goal_identity ?? authority.normalized_target.locator,
  );
  return Object.assign(head, {
    kind: "review-report" as const,
    ordinal: authority.review_ordinal,
    authority,
    annex,
  });
}
