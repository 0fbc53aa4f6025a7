import { objectId } from "../../git/objects.js";
import { type Ledger, repositoryPath } from "../../ledger/ledger.js";
import { captureBundle } from "../../ledger/snapshot/bundle.js";
import { captureRules, requireContent } from "../../ledger/snapshot/capture.js";
import { sha256, subjectLineage } from "../../records/identity.js";
import { documentKinds, type NamedDocumentKind } from "../../records/registry.js";
import { EMPTY_REQUEST, type Snapshot, sealBundle, type TargetRequest } from "../../records/snapshot.js";
import { seeHelp } from "../../util/commands/hints.js";
import { allInputs, requireNoProblems } from "../../util/errors.js";
import { labelProblems } from "../../util/schema-check.js";
import { foldText, sortedJson } from "../../util/text.js";
import { type ResultInput, readInput } from "../input/read.js";
import { thinPassWarnings } from "../submit/document-reroll.js";
import { type Envelope, envelopeOf } from "../submit/envelope.js";
import { resultDraft } from "../submit/result-draft.js";
import { type SubmitOptions, withSubmission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { askTarget, type TargetOptions } from "../target/asked.js";
import { citedDecisionWarnings } from "./cited-decision.js";

/** Without `files`, the snapshot is the review itself. */
export interface DocumentWriteOptions
  extends ResultInput,
    SubmitOptions,
    Pick<TargetOptions, "files" | "sources" | "bounds" | "locator"> {
  reviewer?: string;
  /** The time of the review. Default: now. */
  now?: Date;
}

type RequestedOptions = DocumentWriteOptions & { requester?: string };

async function checkPeople(name: string, { reviewer, requester }: RequestedOptions): Promise<void> {
  const problems = labelProblems({ "--reviewer": reviewer, "--requester": requester });
  const message = `is also the --requester; a ${name} is reviewed by someone other than who asked for the review`;
  if (reviewer && requester && foldText(reviewer) === foldText(requester))
    problems.push({ path: "--reviewer", message });
  requireNoProblems(problems, seeHelp("write"));
}

async function requestOf(
  { repo }: Ledger,
  name: string,
  options: DocumentWriteOptions,
): Promise<TargetRequest> {
  const { files, sources, bounds, locator, resultFile } = options;
  // With no files, the kind's name stands in for the goal that a target would otherwise need.
  const goal = files?.length ? undefined : name;
  const { given } = askTarget(repo, { files, sources, bounds, locator, goal });
  const excluded = resultFile !== undefined && given.files ? repositoryPath(repo, resultFile) : null;
  return { ...EMPTY_REQUEST, ...given, excluded: excluded ? [excluded] : [] };
}

async function freezeDocument(
  { repo, settings }: Ledger,
  request: TargetRequest,
  { name, subject, result }: { name: string; subject: string; result: object },
): Promise<Snapshot> {
  const isOnDisk = request.files.length + request.sources.length > 0;
  const capture = isOnDisk ? await captureBundle(repo, request, captureRules(settings)) : null;
  if (capture && request.files.length > 0) {
    requireContent(capture);
    return capture.snapshot;
  }
  // Sorted JSON, so that the same review is the same snapshot however it was saved.
  const bytes = Buffer.from(sortedJson(result));
  const file = {
    path: `${name}-review.json`,
    sha256: sha256(bytes),
    id: objectId(repo.objects.format, "blob", bytes),
  };
  const locator = request.locator ?? `${name}:${subject}`;
  const sources = capture?.snapshot.source_paths_and_hashes ?? [];
  return sealBundle(locator, [file], request.bounds, sources);
}

/** Validates a review of any kind that is one document, and retains it. */
export function writeDocument(name: string, options: RequestedOptions): Promise<Envelope> {
  return withSubmission(options, async (submission) => {
    const { ledger } = submission;
    const { kind, rules } = documentKinds().get(name) as NamedDocumentKind;
    const [{ value: result, warnings: remarks }, request] = await allInputs([
      readInput(name, rules, options),
      requestOf(ledger, name, options),
      submission.destination,
      checkPeople(name, options),
    ]);
    const { reviewer = null, requester, now } = options;
    const { subject, passes } = rules.conclude(result);
    const snapshot = await freezeDocument(ledger, request, { name, subject, result });
    const lineage = await submission.find(subjectLineage(kind, subject), "standalone");
    const warnings = [
      ...remarks,
      ...(rules.warnings?.(result) ?? []),
      ...thinPassWarnings(lineage, { kind, result, snapshot, request }, passes),
    ];
    if (requester !== undefined && reviewer === null)
      warnings.push("No --reviewer was named, so the review's independence was not checked.");
    const words = { headline: rules.headline(result), page: rules.page(result, requester), warnings };
    const content = { kind, subject, snapshot, request, result, reviewer, requester, now, ...words };
    const uncited = await citedDecisionWarnings(ledger, lineage, rules.citedDecision?.(result));
    const submitted = await submit(submission, resultDraft(ledger, lineage, content));
    return envelopeOf(submitted, { warnings: [...remarks, ...uncited] });
  });
}
