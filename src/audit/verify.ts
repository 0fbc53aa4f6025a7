import * as z from "zod";
import { resolveVerdict } from "../gate/rules/record-verdict.js";
import { readBytes } from "../git/objects.js";
import { isValidRefName } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import { fileAt, parseCommit } from "../git/tree.js";
import { type RepositoryOptions, withLedger } from "../ledger/ledger.js";
import { indexLedger } from "../ledger/read/find.js";
import { forgoIndex } from "../ledger/read/index-table.js";
import { looseRecord } from "../ledger/read/locate.js";
import type { OpenedRecord } from "../ledger/read/open-record.js";
import { type RecordOptions, withRecord } from "../ledger/read/open-record.js";
import { readBack } from "../ledger/read/read-back.js";
import { objectIdField, sha256Field } from "../records/fields.js";
import { sha256 } from "../records/identity.js";
import { receiptFields } from "../records/record.js";
import { layoutOf } from "../records/registry.js";
import { mention } from "../util/commands/spell.js";
import { type DocumentInput, parseDocument } from "../util/document.js";
import { readInputFile } from "../util/input.js";
import { fileName, isRepositoryPath } from "../util/paths.js";
import { requireSchema } from "../util/schema-check.js";
import { auditIn } from "./ledger/audit.js";
import { cannotTell, SHALLOW } from "./ledger/incomplete.js";
import { type AuditProblem, type AuditResult, auditResult } from "./ledger/result.js";

const NO_ANNEX = "has no list of reviewed files, so those and its place among the reviews cannot be checked.";

/** With no anchor, only history says what was first written. */
async function changesInHistory(repo: Repository, path: string): Promise<AuditProblem[]> {
  if (repo.layout.shallow) throw cannotTell(SHALLOW);
  const { problems } = (await auditIn(repo)).result;
  // A record's name outlives a move of its folder, but that of a shared file is not unique.
  const nameOf = layoutOf(path).isShared ? String : fileName;
  return problems.filter((one) => one.code === "record_modified" && nameOf(one.path) === nameOf(path));
}

/** Recomputes one record from its bytes, and compares it with its anchor, or else its history, and its copy on disk. */
export function verifyRecord(options: RecordOptions): Promise<AuditResult> {
  return withRecord(options, verifyOpened, (ledger) => {
    forgoIndex(ledger.repo);
    return indexLedger(ledger);
  });
}

async function verifyOpened({ entry, lineage, ledger, onDisk }: OpenedRecord): Promise<AuditResult> {
  const { path } = entry;
  const problems: AuditProblem[] = [];
  // Another tool's file may be edited in place, and may be stored with either kind of line end.
  const isForeign = layoutOf(path).isShared && entry.anchors.length === 0;
  const { damage } = resolveVerdict(entry, lineage);
  if (damage) problems.push({ code: entry.fault?.code ?? "record_modified", path, message: damage });
  if (entry.standing === "forked")
    problems.push({
      code: "same_run_conflict",
      path,
      message: "there is a different report for the same review",
    });
  const outranked = lineage.entries.filter((other) => other !== entry && other.standing === "outranked");
  if (outranked.some((other) => fileName(other.path) === fileName(path)))
    problems.push({
      code: "record_modified",
      path,
      message: "a branch holds an edited copy of it",
    });
  else if (ledger && onDisk && !isForeign && sha256(onDisk) !== entry.sha256)
    problems.push({
      code: "record_modified",
      path,
      message: "the file on disk differs from the one in the ledger",
    });
  if (ledger && entry.anchors.length === 0 && problems.length === 0)
    problems.push(...(await changesInHistory(ledger.repo, path)));
  const warnings = [
    ...(ledger ? [] : [`${path} is in no ledger here, so only its bytes were checked.`]),
    ...(entry.record && !entry.record.annex ? [`${path} ${NO_ANNEX}`] : []),
  ];
  return auditResult(1, problems, warnings);
}

export interface EnvelopeOptions extends RepositoryOptions {
  /** What `write --json` printed, as text, bytes or a value. */
  envelope?: DocumentInput;
  /** A file that holds it. */
  envelopeFile?: string;
}

const envelopeSchema = z.object({
  report_path: z.string().refine(isRepositoryPath, "must be a path inside the repository"),
  report_sha256: sha256Field,
  report_commit: objectIdField,
  verified_ref: z.string().refine(isValidRefName, "must be a ref name"),
  changed_paths: z.array(z.string()).optional(),
  review_lineage_id: z.string().optional(),
  review_run_id: z.string().optional(),
  review_ordinal: z.number().nullish(),
  snapshot_hash: z.string().optional(),
  finding_ids: z.array(z.string()).optional(),
  routing: z.object({ primary: z.string(), secondary_architecture_follow_up: z.boolean() }).nullish(),
});

/** What a commit changed can be told only beside its parent. */
async function hasWithParent({ objects }: Repository, commit: string): Promise<boolean> {
  if (!(await objects.resolveCommit(commit))) return false;
  const [parent] = parseCommit(await readBytes(objects, commit)).parents;
  return parent === undefined || (await objects.resolveCommit(parent)) !== null;
}

const ENVELOPE_HINT = `Give what ${mention("write", { json: true })} printed.`;

/** Checks a saved envelope against the repository: the ref contains the commit, and the commit holds those bytes. */
export function verifyEnvelope(options: EnvelopeOptions): Promise<AuditResult> {
  return withLedger(options, async ({ repo, remotes }) => {
    const label = options.envelopeFile ?? "envelope";
    const input = options.envelope ?? (await readInputFile(repo.layout.cwd, label, ENVELOPE_HINT));
    const document = await parseDocument(input, label, ENVELOPE_HINT);
    const claim = requireSchema(envelopeSchema, document, label, ENVELOPE_HINT);
    const { report_path: path, report_commit: commit } = claim;
    if (repo.layout.shallow && !(await hasWithParent(repo, commit))) throw cannotTell(SHALLOW);
    if (!(await repo.objects.resolveCommit(commit))) {
      const why = "is not in this repository: history was rewritten or not fetched";
      return auditResult(0, [{ code: "commit_missing", path, message: `commit ${commit} ${why}` }], []);
    }

    const bytes = await fileAt(repo.objects, commit, path);
    const entry = bytes && looseRecord(path, bytes).entry;
    const record = entry?.record;
    // Another clone has the branch only as a remote-tracking one.
    const { verified_ref: own, report_sha256: sha256 } = claim;
    const refs = [own, ...remotes.map((remote) => own.replace("refs/heads/", `refs/remotes/${remote}/`))];
    const allowedPaths = record?.allowedPaths ?? claim.changed_paths ?? [];
    const backs = await Promise.all(
      refs.map((ref) => readBack(repo, { ref, commit, path, sha256, allowedPaths })),
    );
    const back = backs.find(({ faults }) => faults.length === 0) ?? backs[0];
    const problems: AuditProblem[] = back?.faults.map((fault) => ({ ...fault, path })) ?? [];
    if (entry?.fault) problems.push({ ...entry.fault, path });
    if (!record) return auditResult(bytes ? 1 : 0, problems, []);

    const actual = { ...receiptFields(record), changed_paths: back?.changedPaths };
    for (const key of Object.keys(actual) as (keyof typeof actual)[]) {
      if (claim[key] === undefined || JSON.stringify(claim[key]) === JSON.stringify(actual[key])) continue;
      const message = `the receipt's ${key} is not the record's`;
      problems.push({ code: "envelope_mismatch", path, message });
    }
    return auditResult(1, problems, []);
  });
}
