import { join } from "node:path";
import type { CheckedAdvice } from "../../gate/checked.js";
import { checkedAdvice } from "../../gate/checked.js";
import type { Explained } from "../../gate/explain.js";
import { explainFile } from "../../gate/explain.js";
import { FindingPlacer, type PlacedFinding } from "../../gate/findings/place.js";
import type { GateVerdict } from "../../gate/gate.js";
import { type JudgedProposal, judgeProposal, recordsAround } from "../../gate/judge-branch.js";
import type { BeforeNext, NextBy } from "../../gate/next/actions.js";
import { findWorkBase } from "../../gate/read/work-base.js";
import type { BlockerHistory } from "../../gate/rules/blocker-history.js";
import { gatePasses } from "../../gate/rules/gate-answer.js";
import type { LedgerProblem } from "../../gate/rules/ledger-problems.js";
import { contains, currentBranch, fullRefName } from "../../git/refs.js";
import type { Repository } from "../../git/repository.js";
import { fileAt } from "../../git/tree.js";
import { uncommittedWork } from "../../git/uncommitted.js";
import { committedPath, openLedger, type RepositoryOptions, withRepository } from "../../ledger/ledger.js";
import type { Lineage } from "../../ledger/lineage.js";
import { ledgerWarnings } from "../../ledger/read/find.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import type { SigningKey } from "../../ledger/signing-key.js";
import { namedKey } from "../../ledger/signing-key.js";
import { type Base, fixedPoint, requireCommit, resolveBase } from "../../ledger/snapshot/base.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { nearerBaseWarnings } from "../../ledger/snapshot/nearer-base.js";
import { defaultBasePolicy } from "../../ledger/team-policy.js";
import { policyAt, readableSettingsAt } from "../../settings/policy.js";
import { namesPeople } from "../../settings/rules.js";
import { readableSettings, SETTINGS_FILE, type Settings } from "../../settings/settings.js";
import { signAgainCommand } from "../../util/commands/git-commands.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { hasCode, invalidValue, requireNoProblems } from "../../util/errors.js";
import { readIfPresent } from "../../util/files.js";
import { unpushedWarnings } from "../status/warnings.js";
import { requireNoneTooNew } from "../target/refusals.js";
import { LAST_COMMIT_ONLY } from "../target/warnings.js";
import { nextAtGate } from "./next.js";

export interface CheckOptions extends RepositoryOptions {
  /** What the change merges into. The settings are read from there. */
  base?: string;
  /** Default: HEAD. */
  head?: string;
  /** Fail `reverted`, `unseen`, `validated` and `overridden` too. */
  strict?: boolean;
  /** A file, for which the answer gets `explained`. */
  explain?: string;
}

export interface Checked extends GateVerdict, BlockerHistory, BeforeNext {
  ok: boolean;
  findings: PlacedFinding[];
  base: string;
  merge_base: string;
  head: string;
  /** The files of the work tree that are not as the head has them. The answer is not about those edits. */
  uncommitted: string[];
  /** The records of this work that do not count. */
  advice: CheckedAdvice[];
  explained?: Explained;
  /** Faults of the records that fail the change whatever its files' statuses are. */
  problems: LedgerProblem[];
  warnings: string[];
  /** The command to run next, and who runs it. Both are null when nothing is left to do but merge. */
  next: string | null;
  next_by: NextBy | null;
}

/** The base that every command picks. The change's own setting must name a branch that the change is not yet in. */
async function usualBase(repo: Repository, options: CheckOptions, head: string): Promise<Base> {
  const root = options.head === undefined && repo.layout.root;
  const file = root
    ? readIfPresent(join(root, SETTINGS_FILE))
    : await fileAt(repo.objects, head, SETTINGS_FILE);
  const { settings: agreed } = await defaultBasePolicy(repo, null);
  const own = namesPeople(agreed) ? null : (await readableSettings(file)).base;
  const base = await resolveBase(repo, await findDefaultBase(repo, own));
  if (own === null || (base.isBranch && !(base.commit && (await contains(repo, base.commit, head)))))
    return base;
  return (await findDefaultBase(repo, null)).defaultBase ?? base;
}

/** The base that is named, else where the checkout's work ends: a release branch that it was cut from, or the usual base. */
async function chooseBase(
  repo: Repository,
  options: CheckOptions,
  head: string,
): Promise<{ base: Base; isGuess?: boolean }> {
  if (options.base !== undefined)
    return { base: await resolveBase(repo, { given: options.base, configured: null }) };
  const base = await usualBase(repo, options, head);
  const branch = await currentBranch(repo);
  if (repo.layout.root === null || (options.head !== undefined && fullRefName(options.head) !== branch))
    return { base };
  const { gate = base, isGuess } = await findWorkBase(
    await openLedger(repo, readableSettingsAt(repo, base.commit)),
    base,
  );
  return { base: gate, isGuess };
}

/** A change cannot mend the settings that judge it, so the refusal must say whose they are. */
async function settingsOf(repo: Repository, { name, commit }: Base): Promise<Settings> {
  const { settings, problems } = await policyAt(repo, commit);
  requireNoProblems(
    problems.map(({ path, message }) => ({ path, message: `${message}, in ${name}` })),
    `The gate goes by the base's settings, so mend them on ${name} itself. ${mention("schema", "settings")} lists the keys.`,
  );
  return settings;
}

async function placed(repo: Repository, judged: JudgedProposal, head: string): Promise<PlacedFinding[]> {
  const placer = new FindingPlacer(repo, head, judged.from);
  const records = new Map(judged.groups.flat().map(({ sha256, record }) => [sha256, record]));
  const cited = judged.findings.flatMap((finding) => {
    const record = records.get(finding.record_sha256);
    return record ? [{ finding, record }] : [];
  });
  const places = await placer.placesOf(cited);
  return judged.findings.map((finding) => ({ ...finding, place: places.get(finding) ?? null }));
}

async function fileToExplain(repo: Repository, typed: string, head: string): Promise<string> {
  const path = committedPath(repo, typed);
  const [found] =
    path === null || path.includes("\n") ? [] : await repo.objects.describe([`${head}:${path}`]);
  if (path !== null && path !== "." && found?.type !== "tree") return path;
  throw invalidValue(
    "--explain",
    `"${typed}" is not the path of a file inside the repository`,
    seeHelp("check"),
  );
}

/** The key only decides whose step comes next, so a wrong one is no reason to withhold the verdict. */
function ownKeyIfAny(repo: Repository): SigningKey | null {
  try {
    return namedKey(repo, {});
  } catch (error) {
    if (hasCode(error, "invalid_input")) return null;
    throw error;
  }
}

/** The merge gate: gives each file changed between the merge base and the head one status. It writes nothing. */
export function checkChange(options: CheckOptions = {}): Promise<Checked> {
  return withRepository(options, async (repo) => {
    const head = await requireCommit(repo, "--head", options.head);
    const explain = options.explain === undefined ? null : await fileToExplain(repo, options.explain, head);
    const { base, isGuess } = await chooseBase(repo, options, head);
    const [ledger, mergeBase] = await Promise.all([
      openLedger(repo, settingsOf(repo, base), ownKeyIfAny(repo)),
      fixedPoint(repo, base, head),
    ]);
    const named = options.head ?? "HEAD";
    const isCheckedOut = repo.layout.root !== null && head === (await repo.objects.resolveCommit("HEAD"));
    const branch = isCheckedOut ? ledger.branch : fullRefName(named);
    const found = recordsAround(ledger, base.commit, head);
    const [judged, uncommitted] = await Promise.all([
      judgeProposal(ledger, { base, from: mergeBase, head, branch }, found),
      isCheckedOut && options.head === undefined ? uncommittedWork(repo) : [],
    ]);
    const { files, records, answer } = judged;
    const ok = gatePasses(answer, options.strict);

    const isRestedOn = ({ entries }: Lineage): boolean =>
      entries.some(({ sha256 }) => records.some((one) => one.sha256 === sha256));
    const goals = ok ? judged.lineages.filter(isRestedOn) : [];
    requireNoneTooNew(
      goals.flatMap(({ entries }) => entries.filter(({ standing }) => standing === "damaged")),
    );
    const warnings =
      options.base === undefined && base.isBranch
        ? await nearerBaseWarnings(ledger, base, mergeBase, head)
        : [];
    if (isGuess) warnings.push(LAST_COMMIT_ONLY);
    if (files.length === 0)
      warnings.push(
        `No commit here differs from ${base.name}, so nothing was checked. Commit your work, or name another --base or --head.`,
      );
    const onlySigned = `Only reviews signed by a key in ${ledger.settings.allowed_signers} count here. Fetch others' reviews with ${mention("sync")}, or sign your own unsigned ones with \`${signAgainCommand(base.name)}\`.`;
    if (ledger.settings.allowed_signers !== null && !namesPeople(ledger.settings) && !ok)
      warnings.push(onlySigned);
    // Records from elsewhere are worth fetching when none here speaks of the change.
    const unseen = unseenWarnings(ledger, ok || records.length > 0);
    warnings.push(
      ...(await ledgerWarnings(ledger, (await found).index)),
      ...unseen,
      ...unpushedWarnings(answer),
    );
    const next = await nextAtGate(
      ledger,
      { ...judged, isUncommitted: false },
      { strict: options.strict ?? false, isCheckedOut },
    );
    return {
      ok,
      base: base.name,
      merge_base: mergeBase,
      head,
      files,
      records,
      findings: await placed(repo, judged, head),
      closed_blockers: answer.closed_blockers,
      decisions: answer.decisions,
      uncommitted,
      advice: answer.advice.map(checkedAdvice),
      ...(explain !== null && { explained: explainFile(judged, explain) }),
      problems: answer.obstacles,
      warnings,
      ...next,
    };
  });
}
