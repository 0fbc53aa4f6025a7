import { updateRefs } from "../../git/ref-transaction.js";
import { deleteRefs, listRefs, type Ref, shortRefName } from "../../git/refs.js";
import { type Push, pushRefs } from "../../git/remote.js";
import { remoteTips } from "../../git/remote-tips.js";
import { wildcardsFor } from "../../git/wildcards.js";
import { labelOf } from "../../records/record.js";
import { ledgerBranchOf } from "../../settings/settings.js";
import { DECISION_FLAGS, seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { hasCode, invalidValue, type Problem, type ReviewReportError, refusal } from "../../util/errors.js";
import { shortHash } from "../../util/text.js";
import { ANCHORS, type Anchor, fetchedRef, isAnchorRef, pushEnvironment } from "../anchors.js";
import type { Ledger, RepositoryOptions } from "../ledger.js";
import type { LedgerEntry } from "../lineage.js";
import { forEachLineage, indexLedger, REVIEW_BRANCHES } from "../read/find.js";
import { locateRecord, recordNotFound } from "../read/locate.js";
import { markAnchorsFetched } from "../read/visibility.js";
import { isAdvice } from "../trust.js";
import { loadsOf } from "../write/branch-load.js";
import { chooseRemote } from "../write/destination.js";
import { fetchLedger, type RemoteState } from "../write/exchange.js";
import { mayLeave, type OutgoingRecord, outgoingRecord, publishCommand } from "../write/leaving.js";
import { tipToPublish } from "../write/publishing.js";
import { withRecoveredLedger } from "../write/recovery.js";
import { updateBranchesAndListAhead } from "./record-branches.js";
import { forgetFormerAddress } from "./remote-address.js";

export interface SyncOptions extends RepositoryOptions {
  /** Default: the `remote` setting, else the one that Git itself would use. */
  remote?: string;
  /** False only fetches. */
  push?: boolean;
  /** Records to publish even if the remote lacks what they review: paths, or starts of a SHA-256. */
  records?: string[];
  /** The same for every record of these goals, or of the documents with these ids. */
  goals?: string[];
}

/** A record that stays in this clone, since the remote lacks what it reviews. */
export interface HeldBack {
  path: string;
  sha256: string;
  /** Such as "review 2", or "closeout". */
  label: string;
  subject: string;
  /** The command that publishes it all the same. */
  command: string;
}

export interface Synced {
  remote: string;
  /** The refs that were new here, and those that were new there. */
  fetched: string[];
  pushed: string[];
  /** Empty when only fetching. */
  held_back: HeldBack[];
  warnings: string[];
}

const TRIES = 4;
const MOST_NAMED = 100;
const PUSHED_MEANWHILE =
  /stale info|fetch first|non-fast-forward|cannot lock ref|already exists|failed to update ref/;

/**
 * Exchanges anchors and retained review refs with a remote. A record goes only where what it reviews is, unless it
 * is named. It never pushes a commit that holds anything but records.
 */
export function syncLedger(options: SyncOptions = {}): Promise<Synced> {
  return withRecoveredLedger(options, async (ledger) =>
    syncWith(ledger, await chooseRemote(ledger, options.remote), options),
  );
}

/** The records and goals that `--record` and `--goal` name. */
interface Named {
  hashes: Set<string>;
  goals: readonly string[];
}

async function namedIn(ledger: Ledger, { records = [], goals = [], push }: SyncOptions): Promise<Named> {
  if (push === false && records.length + goals.length > 0)
    throw invalidValue("--no-push", "only fetches, so it cannot go with --record or --goal", seeHelp("sync"));
  const index = records.length > 0 ? await indexLedger(ledger) : undefined;
  const hashes = new Set<string>();
  for (const name of records) {
    const found = await locateRecord(ledger, name, index);
    if (!found) throw recordNotFound(name, "is neither the path of a record nor the start of one's SHA-256");
    hashes.add(found.entry.sha256);
  }
  return { hashes, goals };
}

/** `options.remote` only says whether the commands that are printed name the remote. */
export async function syncWith(
  ledger: Ledger,
  remote: string,
  options: SyncOptions & { isInHook?: boolean },
): Promise<Synced> {
  const { repo, settings } = ledger;
  const named = await namedIn(ledger, options);
  const own = new Set((await listRefs(repo, [`${ANCHORS}/`])).map(({ name }) => name));
  const plan = { anchors: `${ANCHORS}/`, branches: [`${REVIEW_BRANCHES}/*`, ledgerBranchOf(settings)] };
  await forgetFormerAddress(ledger, remote);

  for (let tries = 1; ; tries++) {
    const theirs = await fetchLedger(ledger, remote, plan);
    markAnchorsFetched(repo);
    const survey = await surveyLedger(ledger, remote, theirs, named);
    const { warnings } = survey;
    // A withdrawn record that was purged here must not come back.
    const withdrawn = survey.withdrawn.flatMap(({ anchors }) => anchors);
    const unwanted = new Set(
      withdrawn.filter(({ slot }) => !own.has(`${ANCHORS}/${slot}`)).map(({ ref }) => ref),
    );
    await deleteRefs(repo, [...unwanted]);
    const ahead = await updateBranchesAndListAhead(ledger, remote, theirs, warnings);
    const { pushes, held } =
      options.push === false ? NOTHING : await choose(ledger, remote, survey, ahead, theirs);
    try {
      await pushRefs(repo, remote, await byPattern(ledger, pushes), {
        env: pushEnvironment([]),
        skip: options.isInHook,
      });
    } catch (error) {
      const isRace = hasCode(error, "remote_failed") && PUSHED_MEANWHILE.test(error.message);
      if (isRace && tries < TRIES) continue;
      throw error;
    }
    const sent = pushes.filter(({ name }) => isAnchorRef(name));
    await updateRefs(
      repo,
      sent.map(({ name, id }) => ({ name: fetchedRef(remote, name), to: id, from: null })),
    );
    // Loose anchors slow every fetch and push down. No ref changes, yet Git would run a hook for each.
    await repo.git.run(["-c", "core.hooksPath=/dev/null", "pack-refs", "--all"], { accept: "any" });
    if (survey.forks.length > 0) throw forkError(survey.forks);
    const anchors = [...theirs.keys()].filter((name) => name.startsWith(`${ANCHORS}/`));
    const fetched = anchors.filter((name) => !own.has(name) && !unwanted.has(name));
    const held_back = held.map(({ path, sha256, label, subject }) => {
      return { path, sha256, label, subject, command: publishCommand([{ sha256 }], options.remote) };
    });
    return { remote, fetched, pushed: pushes.map(({ name }) => name), held_back, warnings };
  }
}

/**
 * Git compares each ref that a push names with every ref that it has, so many anchors go by pattern. No pattern
 * matches any other anchor. None can replace one there either, as an anchor's commit has no parent.
 */
async function byPattern({ repo }: Ledger, pushes: Push[]): Promise<Push[]> {
  if (pushes.length <= MOST_NAMED) return pushes;
  const wanted = new Map(pushes.map(({ name, id }) => [name, id]));
  const own = await listRefs(repo, [`${ANCHORS}/`]);
  const going = new Set(own.filter(({ name, id }) => wanted.get(name) === id).map(({ name }) => name));
  const staying = own.map(({ name }) => name).filter((name) => !going.has(name));
  const patterns = wildcardsFor(`${ANCHORS}/`, [...going], staying);
  return [
    ...patterns.map((name) => ({ name, id: wanted.get(name) ?? name, createOnly: true })),
    ...pushes.filter(({ name }) => !going.has(name)),
  ];
}

function forkError(forks: readonly LedgerEntry[]): ReviewReportError {
  const where = ({ anchors }: LedgerEntry): string => anchors.map(({ ref }) => ref).join(", ") || "a branch";
  const problems: Problem[] = forks.map((entry) => ({
    path: entry.path,
    message: `is one of the two, kept in ${where(entry)} (SHA-256 ${shortHash(entry.sha256)})`,
  }));
  const message =
    "Two clones wrote different reports for the same review. Both are kept, and everything else is in step.";
  const hint = `A person decides which stands, for example with ${mention("override", shortHash(forks[0]?.sha256 ?? ""), { stands: true }, DECISION_FLAGS)}; then run ${mention("sync")} again.`;
  return refusal("same_run_conflict", message, hint, problems);
}

/** Where the remote can take an anchor that it lacks. The other side of a fork goes beside the slot, once a person has decided. */
function anchorPush(entry: LedgerEntry, { ref, commit }: Anchor, theirs: RemoteState): Push[] {
  const isThere = entry.anchors.some((anchor) => theirs.get(`${ANCHORS}/${anchor.slot}`) === anchor.commit);
  if (isThere || (theirs.has(ref) && entry.standing === "forked")) return [];
  return [
    { name: theirs.has(ref) ? `${ref}-${shortHash(entry.sha256)}` : ref, id: commit, createOnly: true },
  ];
}

interface Surveyed extends OutgoingRecord, Pick<HeldBack, "label" | "subject"> {
  /** Its anchor, if the remote lacks that. */
  pushes: Push[];
}

interface SyncSurvey {
  records: Surveyed[];
  forks: LedgerEntry[];
  withdrawn: LedgerEntry[];
  warnings: string[];
}

async function surveyLedger(
  ledger: Ledger,
  remote: string,
  theirs: RemoteState,
  { hashes, goals }: Named,
): Promise<SyncSurvey> {
  const survey: SyncSurvey = { records: [], forks: [], withdrawn: [], warnings: [] };
  await forEachLineage(ledger, (lineage) => {
    for (const entry of lineage.entries) {
      const { record, standing, sha256, path } = entry;
      const anchor = entry.anchors.find((one) => one.remote === null);
      if (standing === "forked" && !isAdvice(lineage)) survey.forks.push(entry);
      if (standing === "withdrawn") survey.withdrawn.push(entry);
      if (standing === "withdrawn" && hashes.has(sha256))
        survey.warnings.push(`${path} is withdrawn, so only its withdrawal is published.`);
      const isNamed = hashes.has(sha256) || (record !== null && goals.includes(record.subject));
      survey.records.push(
        Object.assign(outgoingRecord(entry, remote, isNamed), {
          label: record ? labelOf(record) : "damaged record",
          subject: record?.subject ?? path,
          pushes: record && anchor && standing !== "withdrawn" ? anchorPush(entry, anchor, theirs) : [],
        }),
      );
    }
  });
  const unknown = goals.find((goal) => !survey.records.some(({ subject }) => subject === goal));
  if (unknown !== undefined) throw recordNotFound(unknown, "has no record here", "a subject");
  return survey;
}

interface Chosen {
  pushes: Push[];
  held: Surveyed[];
}

const NOTHING: Chosen = { pushes: [], held: [] };

/** Of all that the remote lacks, what goes and what stays. */
async function choose(
  ledger: Ledger,
  remote: string,
  { records, withdrawn, warnings }: SyncSurvey,
  ahead: readonly Ref[],
  theirs: RemoteState,
): Promise<Chosen> {
  if (ahead.length === 0 && records.every(({ pushes }) => pushes.length === 0)) return NOTHING;
  const tips = await remoteTips(ledger.repo, remote);
  const secret = new Set(withdrawn.map(({ blob }) => blob));
  const leaving = await mayLeave(ledger, records, tips);
  const going = records.filter((one) => leaving.has(one) && !secret.has(one.blob));
  const held = records.filter((one) => !leaving.has(one) && !secret.has(one.blob));
  const blobs = new Set(going.map(({ blob }) => blob));
  const pushes = going.flatMap((record) => record.pushes);
  const branches = await loadsOf(ledger, ahead, tips);
  for (const branch of branches) {
    const { name, isOurs } = branch;
    const isLedger = name === ledgerBranchOf(ledger.settings);
    const publishing = {
      theirs: theirs.get(name) ?? null,
      tips,
      going,
      held: new Set(held.map(({ sha256 }) => sha256)),
    };
    const isWhole = isOurs && branch.records.every((blob) => blobs.has(blob));
    const id = isLedger ? await tipToPublish(ledger, branch, publishing) : isWhole && branch.id;
    if (id) pushes.push({ name, id, createOnly: false });
    if (!isOurs || (!isLedger && branch.records.some((blob) => secret.has(blob))))
      warnings.push(
        isLedger
          ? `${shortRefName(name)} has commits of yours. Only its records are published.`
          : `${shortRefName(name)} was not pushed: it has unpublished commits of yours, or a withdrawn record. Push it yourself with \`git push\` if you mean to.`,
      );
  }
  const onBranches = new Set(branches.flatMap((branch) => branch.records));
  return { pushes, held: held.filter((one) => one.pushes.length > 0 || onBranches.has(one.blob)) };
}
