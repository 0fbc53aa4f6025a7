import { judgeLineage, ledgerFindings } from "../../gate/judge-ledger.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { isOfGoal } from "../../gate/rules/judged-finding.js";
import { STATE_WORDS } from "../../gate/words.js";
import type { Ledger, RepositoryOptions } from "../../ledger/ledger.js";
import { type Located, locateRecord, recordNotFound } from "../../ledger/read/locate.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { DECIDED_STATES, type DecidedState } from "../../records/decisions/schema.js";
import { reportFindings } from "../../records/record.js";
import { FINDING_FLAGS, seeHelp } from "../../util/commands/hints.js";
import { mention, spell } from "../../util/commands/spell.js";
import { refusal, requireNoProblems } from "../../util/errors.js";
import { keyword, requireSchema } from "../../util/schema-check.js";
import { foldText, shorten, shortHash } from "../../util/text.js";
import type { Envelope } from "../submit/envelope.js";
import { withSubmission } from "../submit/submission.js";
import type { DeciderOptions } from "./decider.js";
import { deciderOf } from "./decider.js";
import { decisionProblems } from "./human-decision.js";
import { retainOverride } from "./override.js";

export interface DecideFindingOptions extends RepositoryOptions, DestinationOptions, DeciderOptions {
  id: string;
  decision: DecidedState;
  reason: string;
  /** Needed when several goals have a finding of that id. */
  goal?: string;
  /** The report that raised it, by path or SHA-256. Default: the one that speaks for the finding now. */
  record?: string;
}

/** The envelope of the override that holds the decision, and the finding as it stands now. */
export interface DecidedFinding extends Envelope {
  finding: JudgedFinding;
}

/** One report's findings as it raised them, though a later review may have repeated some. */
async function findingsOfReport(ledger: Ledger, name: string): Promise<JudgedFinding[]> {
  const located = await locateRecord(ledger, name);
  if (!located) throw recordNotFound(name, "is neither the path of a record nor the start of one's SHA-256");
  const { entry, lineage } = located;
  const judged = await judgeLineage(ledger, lineage);
  return reportFindings(entry.record)
    .flatMap(({ id }) => judged.findingIn(entry, id) ?? [])
    .map((finding) => ({
      ...finding,
      goal: entry.record?.subject ?? finding.goal,
      record: entry.path,
      record_sha256: entry.sha256,
    }));
}

function pickFinding(all: readonly JudgedFinding[], id: string, goal: string | undefined): JudgedFinding {
  const ofGoal = all.filter((finding) => goal === undefined || isOfGoal(finding, goal));
  const withId = ofGoal.filter((finding) => finding.id === id);
  // Anyone can write advice with the same id.
  const named = withId.some(({ not_counted }) => !not_counted)
    ? withId.filter(({ not_counted }) => !not_counted)
    : withId;
  const open = named.filter(({ state }) => state === "open");
  const [only, another] = open.length === 1 ? open : named;
  if (only && !another) return only;
  const candidates = only ? named : ofGoal.filter(({ state }) => state === "open");
  const problems = candidates.map((one) => ({
    path: one.id,
    message: `of ${one.goal}, ${STATE_WORDS[one.state]}, at ${shorten(one.location, 100)}: ${shorten(one.impact, 100)} (report ${shortHash(one.record_sha256)})`,
  }));
  if (!only) {
    const message = `No finding${goal === undefined ? "" : ` of "${goal}"`} has the id "${id}". ${problems.length > 0 ? "These are open:" : "None is open."}`;
    throw refusal(
      "record_not_found",
      message,
      `See them all with ${mention("findings", { state: "all" })}.`,
      problems,
    );
  }
  const isOneGoal = named.every((one) => one.goal === only.goal);
  const which = isOneGoal ? { record: shortHash(only.record_sha256) } : { goal: only.goal };
  const hint = `Say which, as in ${mention("findings dismiss", id, which, FINDING_FLAGS)}. See them with ${mention("findings", { state: "all" })}.`;
  throw refusal("record_not_found", `${named.length} findings have the id "${id}".`, hint, problems);
}

/** Records a person's decision about one finding, as an override of the report that raised it. */
export function decideFinding(options: DecideFindingOptions): Promise<DecidedFinding> {
  return withSubmission(options, async (submission) => {
    const { ledger } = submission;
    const { reason, goal, record } = options;
    const decider = await deciderOf(ledger, options);
    const { owner = "" } = decider;
    const problems = decisionProblems({ owner: decider.owner, rationale: reason }, "--reason");
    requireNoProblems(problems, seeHelp("findings"));
    const decision = requireSchema(
      keyword(DECIDED_STATES),
      options.decision,
      "decision",
      seeHelp("findings"),
    );
    const id = foldText(String(options.id));
    const known =
      record === undefined
        ? ledgerFindings(ledger).then((all) => all.map(({ finding }) => finding))
        : findingsOfReport(ledger, record);
    const before = pickFinding(await known, id, goal);
    const { entry, lineage } = (await locateRecord(ledger, before.record_sha256)) as Located;
    // Going back to an earlier decision must be a record of its own, and saying the same again must not.
    const last = lineage.overrides.find(({ path }) => path === before.closed_by);
    const replaces = before.state === decision ? last?.record.annex.replaces : last?.sha256;
    const envelope = await retainOverride(submission, await judgeLineage(ledger, lineage), entry, {
      form: "accept",
      findings: [id],
      owner: owner.trim(),
      rationale: reason.trim(),
      reverse_if: [],
      evidence: [],
      replaces,
      decision,
      decider,
    });
    const decided = {
      ...before,
      verified_owner: envelope.verified_by,
      state: decision,
      closed_by: envelope.report_path,
      owner: owner.trim(),
      reason: reason.trim(),
    };
    const finding = envelope.not_counted && !before.not_counted ? before : decided;
    const isAtGate = before.blocking && before.review_ordinal !== null;
    return { ...envelope, finding, next: isAtGate ? spell("check") : spell("findings") };
  });
}
