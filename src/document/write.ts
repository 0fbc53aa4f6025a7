import { objectId } from "../git/objects.js";
import { dealHeadline, dealPage } from "../kinds/deal/page.js";
import { dealWarnings } from "../kinds/deal/rules.js";
import type { DealReview } from "../kinds/deal/schema.js";
import { foldText } from "../kinds/document-rules.js";
import { productHeadline, productPage } from "../kinds/product/page.js";
import { type Ledger, withLedger } from "../ledger/ledger.js";
import { type Lineage, ofKind } from "../ledger/lineage.js";
import { type DestinationOptions, resolveDestination } from "../ledger/write/destination.js";
import { sha256, subjectLineage } from "../record/identity.js";
import { EMPTY_REQUEST, sealBundle, type TargetRequest } from "../record/snapshot.js";
import { captureRules } from "../settings/layout.js";
import { captureBundle } from "../snapshot/bundle.js";
import { requireContent } from "../snapshot/capture.js";
import type { Envelope } from "../submit/envelope.js";
import { type Outcome, retainOutcome } from "../submit/result-draft.js";
import { allInputs, invalidInput } from "../support/errors.js";
import { shellFlag, shellWord, sortedJson } from "../support/text.js";
import { askTarget, labelProblems, repositoryPath, type TargetOptions } from "../target/asked.js";
import { currentLineage } from "./current-lineage.js";
import type { ResultInput } from "./read.js";
import { readDealReview, readProductReview } from "./read-gate.js";

/** Without `files`, the snapshot is the review itself. */
export interface DocumentWriteOptions
  extends ResultInput,
    DestinationOptions,
    Pick<TargetOptions, "files" | "sources" | "bounds" | "locator"> {
  reviewer?: string;
  /** False saves the record as pending and stops, with the error `report_retention_pending`. */
  retain?: boolean;
  /** The time of the review. Default: now. */
  now?: Date;
}

export interface DealWriteOptions extends DocumentWriteOptions {
  /** Who asked for the review. It must not be the reviewer. */
  requester?: string;
}

type Gate = "product" | "deal";

interface Document extends Pick<Outcome, "subject" | "result" | "headline" | "page" | "warnings"> {
  /** Throws when the lineage's earlier records rule this one out. */
  admit?(lineage: Lineage): void;
}

async function checkPeople({ reviewer, requester }: DealWriteOptions): Promise<void> {
  const problems = labelProblems({ "--reviewer": reviewer, "--requester": requester });
  if (reviewer && requester && foldText(reviewer) === foldText(requester)) {
    const message =
      "is also the --requester; a deal is reviewed by someone other than who asked for the review";
    problems.push({ path: "--reviewer", message });
  }
  if (problems.length > 0) throw invalidInput(problems, "See `review-report write --help`.");
}

async function requestOf(
  { repo }: Ledger,
  gate: Gate,
  options: DocumentWriteOptions,
): Promise<TargetRequest> {
  const { files, sources, bounds, locator, resultFile } = options;
  // With no files, the gate stands in for the goal that a target would otherwise need.
  const { given } = askTarget(repo, {
    files,
    sources,
    bounds,
    locator,
    goal: files?.length ? undefined : gate,
  });
  const excluded = resultFile !== undefined && given.files ? repositoryPath(repo, resultFile) : null;
  return { ...EMPTY_REQUEST, ...given, excluded: excluded ? [excluded] : [] };
}

async function freezeDocument(
  { repo, settings }: Ledger,
  gate: Gate,
  request: TargetRequest,
  { subject, result }: Document,
): Promise<Outcome["snapshot"]> {
  const isOnDisk = request.files.length + request.sources.length > 0;
  const capture = isOnDisk ? await captureBundle(repo, request, captureRules(settings)) : null;
  if (capture && request.files.length > 0) {
    requireContent(capture);
    return capture.snapshot;
  }
  // Sorted JSON, so that the same review is the same snapshot however it was saved.
  const bytes = Buffer.from(sortedJson(result));
  const id = objectId(repo.objects.format, "blob", bytes);
  const locator = request.locator ?? `${gate}:${subject}`;
  return sealBundle(
    locator,
    [{ path: `${gate}-review.json`, sha256: sha256(bytes), id }],
    request.bounds ?? `bounds:v1:${locator}`,
    capture?.snapshot.source_paths_and_hashes ?? [],
  );
}

function retryCommand(gate: Gate, options: DealWriteOptions): string {
  const { files: file, sources: source, bounds, locator, reviewer, requester, remote } = options;
  const flags = Object.entries({ gate, file, source, bounds, locator, reviewer, requester, remote }).flatMap(
    ([name, values]) => [values ?? []].flat().map((value) => shellFlag(`--${name}`, value)),
  );
  const result = shellWord(options.resultFile ?? "-");
  return ["review-report write", result, ...flags, ...(options.push ? ["--push"] : [])].join(" ");
}

function writeDocument(
  gate: Gate,
  options: DealWriteOptions,
  read: () => Promise<Document>,
): Promise<Envelope> {
  return withLedger(options, async (ledger) => {
    const [document, request, destination] = await allInputs([
      read(),
      requestOf(ledger, gate, options),
      resolveDestination(ledger, options),
      checkPeople(options),
    ]);
    const kind = `${gate}-report` as const;
    const snapshot = await freezeDocument(ledger, gate, request, document);
    const lineage = await currentLineage(ledger, subjectLineage(kind, document.subject), destination);
    document.admit?.(lineage);
    const { reviewer = null, requester } = options;
    return retainOutcome(
      ledger,
      lineage,
      { ...document, kind, snapshot, request, reviewer, requester },
      { ...options, retry: retryCommand(gate, options) },
    );
  });
}

/** Validates a product review, retains it in Git, and returns the envelope. Safe to repeat. */
export function writeProductReview(options: DocumentWriteOptions): Promise<Envelope> {
  return writeDocument("product", options, async () => {
    const review = await readProductReview(options);
    return {
      subject: review.review_id,
      result: review,
      headline: productHeadline(review),
      page: productPage(review),
    };
  });
}

function requireCurrentState(review: DealReview, lineage: Lineage): void {
  const newest = ofKind(lineage.records, "deal-report").reduce(
    (highest, { record }) => Math.max(highest, Number(record.result.based_on_state_version) || 0),
    0,
  );
  if (review.based_on_state_version >= newest) return;
  const message = `is ${review.based_on_state_version}, but must be ${newest} or later: a review of state version ${newest} is retained already`;
  throw invalidInput(
    [{ path: "based_on_state_version", message }],
    `Review the current state. \`review-report list --gate deal ${shellFlag("--goal", review.negotiation_id)}\` shows the earlier reviews.`,
  );
}

/** Validates a deal review, retains it in Git, and returns the envelope. Safe to repeat. */
export function writeDealReview(options: DealWriteOptions): Promise<Envelope> {
  return writeDocument("deal", options, async () => {
    const review = await readDealReview(options);
    const isUnchecked = options.requester !== undefined && options.reviewer === undefined;
    return {
      subject: review.negotiation_id,
      result: review,
      headline: dealHeadline(review),
      page: dealPage(review, options.requester),
      warnings: [
        ...dealWarnings(review),
        ...(isUnchecked ? ["No --reviewer was named, so the review's independence was not checked."] : []),
      ],
      admit: (lineage) => requireCurrentState(review, lineage),
    };
  });
}
