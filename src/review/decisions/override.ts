import { type JudgedLineage, judgeLineage } from "../../gate/judge-ledger.js";
import { readObjects } from "../../git/objects.js";
import { ABSENT_MODE, FILE_MODE } from "../../git/tree.js";
import type { Ledger, RepositoryOptions } from "../../ledger/ledger.js";
import { isValid, type LedgerEntry } from "../../ledger/lineage.js";
import { baseTips, indexLedger, ledgerTips, sideWith } from "../../ledger/read/find.js";
import { type Located, locateRecord, recordNotFound } from "../../ledger/read/locate.js";
import { locateInHistory } from "../../ledger/read/locate-in-history.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { overridePage } from "../../records/decisions/pages.js";
import type { DecidedState, Override } from "../../records/decisions/schema.js";
import { defaultBounds, deliveryRun } from "../../records/identity.js";
import { reportFindings, snapshotOf } from "../../records/record.js";
import { addressOf, layoutOf } from "../../records/registry.js";
import type { Grant } from "../../records/schema.js";
import { EMPTY_REQUEST, type Snapshot, sealDelivery } from "../../records/snapshot.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention, spell } from "../../util/commands/spell.js";
import { invalidInput, type Problem } from "../../util/errors.js";
import { fileName } from "../../util/paths.js";
import { placeholderProblems } from "../../util/schema-check.js";
import { shortHash, words } from "../../util/text.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { resultDraft } from "../submit/result-draft.js";
import { type Submission, withSubmission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { authorsOfRecord } from "../target/authors.js";
import type { Decider, DeciderOptions } from "./decider.js";
import { deciderOf } from "./decider.js";
import { decisionProblems, readHumanDecision } from "./human-decision.js";

export interface OverrideOptions extends RepositoryOptions, DestinationOptions, DeciderOptions {
  /** The record to override: its path, or the start of its SHA-256. */
  record: string;
  rationale?: string;
  /** What would undo the decision. At least one is needed, except to withdraw with `onBehalfOf`. */
  reverseIf?: readonly string[];
  evidence?: readonly string[];
  /** Accept only these blocking findings. Default: all of them. */
  findings?: readonly string[];
  /** End a fork in this report's favour. */
  stands?: boolean;
  /** Take a forged, damaged or leaking record out of the evidence. */
  withdraw?: boolean;
  /** A human-decision or verdict-override document that gives the owner, the rationale and the reversal conditions. */
  from?: string;
}

const HINT = seeHelp("override");

/** Retains a person's decision about a record. The record never changes, and no review is granted. */
export function overrideRecord(options: OverrideOptions): Promise<Envelope> {
  return withSubmission(options, async (submission) => {
    const { ledger } = submission;
    // One side of a fork may be in the base alone.
    const tips = [...(await ledgerTips(ledger)), ...(await baseTips(ledger))];
    const located =
      (await locateRecord(ledger, options.record, await indexLedger(ledger, { tips }))) ??
      (options.withdraw ? await locateInHistory(ledger, options.record) : null);
    if (!located)
      throw recordNotFound(options.record, "is neither the path of a record nor the start of one's SHA-256");
    const { entry } = located;
    const { from, findings: only = [] } = options;
    const decision =
      from === undefined ? null : await readHumanDecision(ledger.repo.layout.cwd, from, entry.record);
    const decider = await deciderOf(ledger, { ...options, owner: options.owner ?? decision?.owner });
    const { owner } = decider;
    const rationale = options.rationale ?? decision?.rationale;
    const reverseIf = [...(decision?.reverseIf ?? []), ...(options.reverseIf ?? [])];
    const evidence = [...(decision?.evidence ?? []), ...(options.evidence ?? [])];
    const form = options.withdraw ? "withdraw" : options.stands ? "stands" : "accept";

    const judged = await judgeLineage(ledger, located.lineage);
    // Of these decisions, a host's button makes only a withdrawal.
    const onBehalfOf = form === "withdraw" ? options.onBehalfOf : undefined;
    const problems = [
      ...decisionProblems({ owner, rationale, onBehalfOf }),
      ...formProblems(judged, entry, form, options),
    ];
    if (decision?.grant && form !== "accept")
      problems.push({
        path: "--from",
        message: `is a verdict-override document, which cannot go with --${form}`,
      });
    if (reverseIf.length === 0 && !onBehalfOf)
      problems.push({ path: "--reverse-if", message: "is missing; say what would undo this decision" });
    for (const [path, texts] of Object.entries({ "--reverse-if": reverseIf, "--evidence": evidence })) {
      if (texts.some((text) => text.trim() === "")) problems.push({ path, message: "must not be blank" });
      problems.push(...texts.flatMap((text) => placeholderProblems(path, text)));
    }
    if (problems.length > 0 || !owner || rationale === undefined) throw invalidInput(problems, HINT);

    const blocking = blockingIds(judged, entry).filter((id) => only.length === 0 || only.includes(id));
    return retainOverride(submission, judged, entry, {
      form,
      findings: form === "accept" ? blocking : [],
      owner: owner.trim(),
      rationale: rationale.trim(),
      reverse_if: reverseIf.map((text) => text.trim()),
      evidence: evidence.map((text) => text.trim()),
      grant: decision?.grant,
      decider,
    });
  });
}

/** What a person says in an override. `decision` is what an acceptance means for its findings. */
export type Decided = Pick<
  Override,
  "form" | "findings" | "owner" | "rationale" | "reverse_if" | "evidence"
> & { decision?: DecidedState; grant?: Grant; replaces?: string; decider: Decider };

export async function retainOverride(
  submission: Submission,
  judged: JudgedLineage,
  entry: LedgerEntry,
  { decision, grant, replaces, decider, form, ...said }: Decided,
): Promise<Envelope> {
  const { ledger } = submission;
  const { lineageId, ordinal, subject, snapshot } = await placeOf(ledger, {
    entry,
    lineage: judged.lineage,
  });
  const about = {
    record_sha256: entry.sha256,
    record_name: fileName(entry.path),
    verdict: judged.verdictOf(entry).verdict,
  };
  const result: Override = { form, ...about, review_ordinal: ordinal, ...said };
  const outcome = decision
    ? words(decision)
    : { accept: "accepted", stands: "stands", withdraw: "withdrawn" }[form];
  const request = entry.record?.terms.request ?? EMPTY_REQUEST;
  const told = {
    reviewer: result.owner,
    headline: `${outcome}, decided by ${result.owner}`,
    page: overridePage(subject, result, { decision, grant }),
  };
  const content = {
    kind: "override",
    subject,
    snapshot,
    request,
    result,
    notes: { decision, grant, replaces, ...decider.notes(await authorsOfRecord(ledger, entry.record)) },
    ...told,
  } as const;
  const draft = resultDraft(
    ledger,
    sideWith(await submission.find(lineageId, "standalone"), entry.sha256),
    content,
  );
  // Two lineages can hold shared files of the same bytes, which only the address tells apart.
  const name =
    layoutOf(entry.path).isShared && form === "accept" ? addressOf(entry.path) : shortHash(entry.sha256);
  const isAtGate = entry.record?.authority.mode === "delivery";
  const next = isAtGate ? spell("check") : spell("show", name);
  return envelopeOf(await submit(submission, draft), { next });
}

function blockingIds(judged: JudgedLineage, entry: LedgerEntry): string[] {
  return reportFindings(entry.record)
    .filter(judged.blocksIn(entry))
    .map(({ id }) => id);
}

function formProblems(
  judged: JudgedLineage,
  entry: LedgerEntry,
  form: Override["form"],
  options: OverrideOptions,
): Problem[] {
  const { lineage } = judged;
  const problems: Problem[] = [];
  const refuse = (path: string, message: string): void => void problems.push({ path, message });
  if ([options.stands, options.withdraw, options.findings?.length].filter(Boolean).length > 1)
    refuse("usage", "give only one of --finding, --stands and --withdraw");
  const originals = lineage.entries.filter(({ standing }) => standing !== "outranked");
  const sameName = originals.filter(({ path }) => fileName(path) === fileName(options.record));
  const hashes = sameName.map(({ sha256 }) => shortHash(sha256)).join(", ");
  if (sameName.length > 1)
    refuse(options.record, `is the name of ${sameName.length} records; give one of ${hashes}`);
  if (form === "withdraw") return problems;

  const { passes, overridden, damage, verdict, open_findings: open } = judged.verdictOf(entry);
  const rivals = originals.filter(({ record }) => record?.runId === entry.record?.runId);
  if (damage) refuse(options.record, `is damaged (${damage}); only --withdraw applies to it`);
  else if (form === "stands") {
    if (rivals.length < 2 || entry.standing === "withdrawn")
      refuse("--stands", "ends a fork, and this record is in none");
  } else if (entry.standing !== "stands")
    refuse(options.record, `is ${entry.standing}, so accepting it would have no effect`);
  else if (passes && !overridden) refuse(options.record, `has the verdict ${verdict}, which blocks nothing`);
  else if (open[0] && verdict !== "blocked")
    refuse(
      options.record,
      `is held back by the earlier finding ${open[0].id}; decide that with ${mention("findings accept", open[0].id)}`,
    );
  else {
    const blocking = blockingIds(judged, entry);
    for (const id of options.findings?.filter((named) => !blocking.includes(named)) ?? []) {
      const message = `"${id}" is not a blocking finding of this record; those are: ${blocking.join(", ") || "none"}`;
      refuse("--finding", message);
    }
  }
  return problems;
}

interface Place {
  lineageId: string;
  ordinal: number | null;
  subject: string;
  snapshot: Snapshot;
}

/** An override shares its record's lineage and target. Of a damaged record it takes what can still be told. */
async function placeOf({ repo }: Ledger, { entry, lineage }: Located): Promise<Place> {
  const { record, path, blob } = entry;
  if (record?.annex) {
    const { lineage: lineageId, ordinal, subject } = record;
    return { lineageId, ordinal, subject, snapshot: snapshotOf(record) };
  }

  const kin = record ?? lineage.entries.find(isValid)?.record;
  const text = (await readObjects(repo.objects, [entry.blob]))[0]?.bytes?.toString("latin1", 0, 4096) ?? "";
  const lineageId =
    kin?.lineage ??
    text.match(/\b[0-9a-f]{64}\b/g)?.find((id) => id.startsWith(entry.lineagePrefix)) ??
    entry.lineagePrefix.padEnd(64, "0");
  const claims = (ordinal: number): boolean =>
    text.includes(deliveryRun(lineageId, ordinal)) ||
    entry.anchors.some(({ slot }) => slot.endsWith(`/${ordinal}`));
  // With no manifest to borrow, the target is the record's own file.
  const zero = "0".repeat(entry.blob.length);
  const file = { path, old_mode: ABSENT_MODE, new_mode: FILE_MODE, old_id: zero, new_id: blob };
  const locator = `record:${entry.sha256}`;
  const origin = { locator, actual_base_ref: "none", fixed_point_sha: zero, head_identity: zero };
  return {
    lineageId,
    ordinal: record ? record.ordinal : ([1, 2, 3].find(claims) ?? null),
    subject: kin?.subject ?? fileName(entry.path),
    snapshot: sealDelivery(origin, [file], defaultBounds(locator), []),
  };
}
