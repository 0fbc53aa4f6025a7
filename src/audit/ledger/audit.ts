import { resolve } from "node:path";
import { gitReader, type RepositoryReader } from "../../git/reader.js";
import type { Ref } from "../../git/refs.js";
import { type Repository, requireFolder } from "../../git/repository.js";
import { readAnchors } from "../../ledger/anchors.js";
import { heldBackIn } from "../../ledger/held-back.js";
import { type RepositoryOptions, withRepository } from "../../ledger/ledger.js";
import { isHistoryRef } from "../../ledger/read/locate-in-history.js";
import { passReportWarnings } from "../../ledger/read/pass-reports.js";
import { RecordFileSet, type Tip } from "../../ledger/read/store.js";
import { blindSpots, NOT_FETCHED } from "../../ledger/read/visibility.js";
import { parseSettings, readSettingsFile } from "../../settings/settings.js";
import { readOwnSigners } from "../../settings/signers.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue, withSystemCode } from "../../util/errors.js";
import { compareUtf8 } from "../../util/paths.js";
import { count, someOf } from "../../util/text.js";
import { checkCheckpoint, readCheckpoint, saveCheckpoint } from "./checkpoint.js";
import type { Audit, AuditedRecord } from "./context.js";
import { cannotTell, lackAsProblem, SHALLOW, UNFETCHED } from "./incomplete.js";
import { checkRecords } from "./records.js";
import { checkAnchors, checkReplaceRefs } from "./refs.js";
import { type AuditProblem, type AuditResult, auditResult } from "./result.js";
import { auditPolicy, checkSignatures } from "./signatures.js";
import { History } from "./trails.js";

export interface AuditOptions extends RepositoryOptions {
  /** `isomorphic` reads with isomorphic-git and no Git binary, as a second opinion. */
  reader?: "git" | "isomorphic";
  /** Every record needs a good signature: beside it, or on its anchor or its writer's commit. */
  requireSigned?: boolean;
  /** An SSH allowed-signers file of the auditor's own, in place of the `allowed_signers` setting. */
  allowedSigners?: string;
  /** A file from `saveCheckpoint`, all of whose records must still be here. */
  checkpoint?: string;
  saveCheckpoint?: string;
  onProgress?: (done: number, total: number) => void;
}

/** An audit's result, and what it learnt that the tips and anchors alone cannot tell. */
export interface AuditDetails extends Pick<Audit, "history" | "tampered" | "unfetched"> {
  result: AuditResult;
  /** Every valid record in any ref's history that is not withdrawn. */
  records: AuditedRecord[];
}

/** Checks every record in every ref. It writes nothing to the repository, and runs nothing from it. */
export async function auditLedger(options: AuditOptions = {}): Promise<AuditResult> {
  const { reader = "git" } = options;
  const hint = seeHelp("audit");
  if (reader === "git")
    return withRepository(options, async (repo) => wholeAudit(await gitReader(repo), repo, options));
  if (reader !== "isomorphic")
    throw invalidValue("--reader", `is "${reader}"; allowed: git, isomorphic`, hint);
  const needsGit = "needs Git's own verification, so it works only with the git reader";
  if (options.requireSigned || options.allowedSigners) throw invalidValue("--require-signed", needsGit, hint);
  try {
    const { isomorphicReader } = await import("../../git/isomorphic.js");
    return await wholeAudit(isomorphicReader(requireFolder(options.cwd ?? process.cwd())), null, options);
  } catch (error) {
    throw withSystemCode(error);
  }
}

async function wholeAudit(
  reader: RepositoryReader,
  repo: Repository | null,
  options: AuditOptions,
): Promise<AuditResult> {
  if (reader.layout.shallow) throw cannotTell(SHALLOW);
  const { result, unfetched } = await runAudit(reader, repo, options);
  if (!result.ok && result.problems.every(({ code }) => code === "incomplete_history"))
    throw cannotTell(UNFETCHED, unfetched);
  return result;
}

/** The same, in a repository that is open already. What the clone lacks is a problem in the result, not a refusal. */
export async function auditIn(repo: Repository, options: AuditOptions = {}): Promise<AuditDetails> {
  return runAudit(await gitReader(repo), repo, options);
}

/** The commits that HEAD and every ref of anyone's history stand at. */
async function historyTips(
  reader: RepositoryReader,
  refs: readonly Ref[],
  head: string | null,
): Promise<Tip[]> {
  const named = refs.filter(({ name }) => isHistoryRef(name) && !name.endsWith("/HEAD"));
  if (head) named.unshift({ name: "HEAD", id: head });
  const commits = await reader.commitsOf(named.map(({ id }) => id));
  return named.flatMap(({ name }, index) => (commits[index] ? [{ ref: name, commit: commits[index] }] : []));
}

async function runAudit(
  reader: RepositoryReader,
  repo: Repository | null,
  options: AuditOptions,
): Promise<AuditDetails> {
  const { checkpoint: earlier, saveCheckpoint: later, allowedSigners: signers } = options;
  const fromCwd = (path: string): string => resolve(options.cwd ?? "", path);
  const checkpoint = earlier === undefined ? null : readCheckpoint(fromCwd(earlier), earlier);
  const [refs, head] = await Promise.all([reader.refs(), reader.head()]);
  const index = new RecordFileSet();
  const history = new History(reader, await historyTips(reader, refs, head), index);
  const own = signers === undefined ? undefined : await readOwnSigners(fromCwd("."), signers);
  const [policy, anchors, settings, heldBack] = await Promise.all([
    auditPolicy(reader, repo, head, own),
    readAnchors(reader.objects, refs),
    readSettingsFile(reader, async () => head).then(parseSettings),
    heldBackIn(reader.objects, history.tips),
    history.walk(),
  ]);
  index.addAnchors(anchors);

  const warnings = blindSpots(reader.layout, reader.mayLackAnchors);
  const isPartial = reader.layout.shallow || (warnings.includes(NOT_FETCHED) && anchors.length === 0);
  const problems: AuditProblem[] = [];
  const report: Audit["report"] = (code, path, message) => void problems.push({ code, path, message });
  const unseen = new Map<string, string[]>();
  const found: Pick<Audit, "tampered" | "unfetched"> = { tampered: [], unfetched: [] };
  const audit: Audit = {
    ...found,
    reader,
    settings,
    policy,
    history,
    report,
    warnings,
    unseen,
    isPartial,
    heldBack,
    later: [],
  };
  const groups = [...index.byLineage({ everyVersion: true }).values()];
  const survey = await checkRecords(audit, groups, options.onProgress);

  checkAnchors(audit, anchors, survey);
  checkReplaceRefs(audit, refs, groups);
  if (repo && (options.requireSigned || own)) await checkSignatures(audit, repo, survey.kept);
  warnings.push(...passReportWarnings(reader.layout.root));
  if (checkpoint) checkCheckpoint(audit, checkpoint, survey);
  if (reader.layout.shallow || found.unfetched.length > 0)
    problems.push(lackAsProblem(reader.layout.shallow ? SHALLOW : UNFETCHED));
  // Saving over a checkpoint that has just caught something would lose the evidence.
  if (later !== undefined && problems.length > 0)
    warnings.push("The checkpoint was not saved, since the audit found problems.");
  else if (later !== undefined) saveCheckpoint(audit, fromCwd(later), survey.kept);

  for (const { path, message } of found.unfetched)
    warnings.push(`${path} ${message} in this clone, which is incomplete.`);
  for (const [what, paths] of unseen)
    warnings.push(`For ${count(paths.length, "record")}, ${what}: ${someOf(paths.sort(), 3)}`);
  const order = ({ path, code, message }: AuditProblem): string => path + code + message;
  problems.sort((left, right) => compareUtf8(order(left), order(right)));
  const result = auditResult(survey.records, problems, warnings.sort());
  return { ...found, result, history, records: survey.kept };
}
