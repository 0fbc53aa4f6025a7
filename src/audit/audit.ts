import { resolve } from "node:path";
import { gitReader, type RepositoryReader } from "../git/reader.js";
import { type Repository, requireFolder } from "../git/repository.js";
import { readAnchors } from "../ledger/anchors.js";
import { type Ledger, type RepositoryOptions, withRepository } from "../ledger/ledger.js";
import { isHistoryRef } from "../ledger/read/locate-in-history.js";
import { RecordIndex, type Tip } from "../ledger/read/store.js";
import { blindSpots, NOT_FETCHED } from "../ledger/read/visibility.js";
import { loadSettings } from "../settings/settings.js";
import { invalidInput, withSystemCode } from "../support/errors.js";
import { compareUtf8 } from "../support/paths.js";
import { count, someOf } from "../support/text.js";
import { checkCheckpoint, readCheckpoint, saveCheckpoint } from "./checkpoint.js";
import type { Audit } from "./context.js";
import { checkRecords } from "./records.js";
import { checkAnchors, checkReplaceRefs } from "./refs.js";
import { type AuditResult, auditResult } from "./result.js";
import { allowedSignersAt, checkSignatures } from "./signatures.js";
import { History } from "./trails.js";

export interface AuditOptions extends RepositoryOptions {
  /** `isomorphic` reads with isomorphic-git and no Git binary, as a second opinion. */
  reader?: "git" | "isomorphic";
  /** Every record needs a good signature on its anchor or its writer's commit. */
  requireSigned?: boolean;
  /** An SSH allowed-signers file of the auditor's own, in place of the `allowed_signers` setting. */
  allowedSigners?: string;
  /** A file from `saveCheckpoint`, all of whose records must still be here. */
  checkpoint?: string;
  saveCheckpoint?: string;
  onProgress?: (done: number, total: number) => void;
}

/** Checks every record in every ref. It writes nothing to the repository, and runs nothing from it. */
export async function auditLedger(options: AuditOptions = {}): Promise<AuditResult> {
  const { reader = "git" } = options;
  const hint = "See `review-report audit --help`.";
  if (reader === "git")
    return withRepository(options, async (repo) => runAudit(await gitReader(repo), repo, options));
  if (reader !== "isomorphic")
    throw invalidInput([{ path: "--reader", message: `is "${reader}"; allowed: git, isomorphic` }], hint);
  if (options.requireSigned || options.allowedSigners)
    throw invalidInput(
      [
        {
          path: "--require-signed",
          message: "needs Git's own verification, so it works only with the git reader",
        },
      ],
      hint,
    );
  try {
    const { isomorphicReader } = await import("../git/isomorphic.js");
    return await runAudit(isomorphicReader(requireFolder(options.cwd ?? process.cwd())), null, options);
  } catch (error) {
    throw withSystemCode(error);
  }
}

/** The same, on a ledger that is open already. */
export async function auditIn({ repo }: Ledger, options: AuditOptions): Promise<AuditResult> {
  return runAudit(await gitReader(repo), repo, options);
}

async function runAudit(
  reader: RepositoryReader,
  repo: Repository | null,
  options: AuditOptions,
): Promise<AuditResult> {
  const fromCwd = (path: string): string => resolve(options.cwd ?? "", path);
  const checkpoint =
    options.checkpoint === undefined ? null : readCheckpoint(fromCwd(options.checkpoint), options.checkpoint);
  const [refs, head] = await Promise.all([reader.refs(), reader.head()]);
  const named = [
    ...(head ? [{ name: "HEAD", id: head }] : []),
    ...refs.filter(({ name }) => isHistoryRef(name) && !name.endsWith("/HEAD")),
  ];
  const commits = await reader.commitsOf(named.map(({ id }) => id));
  const tips = named.flatMap(({ name }, index): Tip[] =>
    commits[index] ? [{ ref: name, commit: commits[index] }] : [],
  );

  const index = new RecordIndex();
  const history = new History(reader, tips, index);
  const [anchors, settings] = await Promise.all([
    readAnchors(reader.objects, refs),
    loadSettings(reader, async () => head),
    history.walk(),
  ]);
  index.addAnchors(anchors);
  const warnings = blindSpots(reader.layout, reader.mayLackAnchors);
  const isPartial = reader.layout.shallow || (warnings.includes(NOT_FETCHED) && anchors.length === 0);
  const audit: Audit = {
    reader,
    settings,
    history,
    problems: [],
    warnings,
    unseen: new Map(),
    isPartial,
    later: [],
  };

  const groups = [...index.byLineage({ everyVersion: true }).values()];
  const { records, kept, held, unanchored, excused, withdrawn } = await checkRecords(
    audit,
    groups,
    options.onProgress,
  );
  checkAnchors(audit, anchors, held, unanchored, excused);
  checkReplaceRefs(audit, refs, () => groups.flat());
  if (repo && (options.requireSigned || options.allowedSigners !== undefined)) {
    await checkSignatures(
      audit,
      repo,
      kept,
      options.allowedSigners === undefined
        ? await allowedSignersAt(repo, head, settings)
        : fromCwd(options.allowedSigners),
    );
  }
  if (checkpoint) checkCheckpoint(audit, checkpoint, kept, withdrawn);
  // Saving over a checkpoint that has just caught something would lose the evidence.
  if (options.saveCheckpoint !== undefined && audit.problems.length > 0)
    warnings.push("The checkpoint was not saved, since the audit found problems.");
  else if (options.saveCheckpoint !== undefined) saveCheckpoint(audit, fromCwd(options.saveCheckpoint), kept);

  const unseen = [...audit.unseen].map(
    ([what, paths]) => `For ${count(paths.length, "record")}, ${what}: ${someOf(paths.sort(), 3)}`,
  );
  const problems = audit.problems.sort((left, right) =>
    compareUtf8(left.path + left.code + left.message, right.path + right.code + right.message),
  );
  return auditResult(records, problems, [...warnings, ...unseen].sort());
}
