// Plans a ledger's reviews, and makes each report with the product's own encoder.
import { goalName, makeFinding, pick, SPEC, sourcePath } from "./content.mjs";
import { product } from "./product.mjs";

export const SOURCE_FILES = 300;
export const START = Date.UTC(2023, 0, 1);
const END = Date.UTC(2026, 0, 1);

/** `count` reviews over 36 months. Most deliveries take one review, some two or three. */
export function planReviews(count) {
  const reviews = [];
  for (let number = 0; reviews.length < count; number++) {
    const rounds = [1, 1, 1, 1, 1, 1, 2, 2, 2, 3][pick(10, "rounds", number)];
    const file = pick(SOURCE_FILES, "file", number);
    const finding = (name, blocking) => makeFinding(`${number} ${name}`, sourcePath(file), blocking);
    for (let ordinal = 1; ordinal <= rounds && reviews.length < count; ordinal++) {
      const isBlocked = ordinal < rounds || pick(20, "blocked", number) === 0;
      const findings = [
        ...(isBlocked ? [finding("blocker", true)] : []),
        ...(pick(3, "debt", number) === 0 ? [finding("debt", false)] : []),
      ];
      const time = START + Math.floor(((END - START) * (reviews.length + 0.5)) / count);
      reviews.push({ goal: goalName(number), ordinal, file, findings, time });
    }
  }
  return reviews;
}

/** The report of a planned review, whose `base`, `head` and `manifest` are known by now. */
export function makeReport(settings, review, previous) {
  const { goal, ordinal, findings } = review;
  const lineage = product.deliveryLineage(goal);
  const snapshot = product.sealDelivery(
    { locator: "repo:.", actual_base_ref: "main", fixed_point_sha: review.base, head_identity: review.head },
    review.manifest,
    `bounds:v1:${goal}`,
    [{ path: "SPEC.md", hash: product.sha256(SPEC) }],
  );
  const kind = "review-report";
  const placement = product.placeRecord(settings, {
    kind,
    subject: goal,
    lineage,
    snapshotHash: snapshot.snapshot_hash,
    now: new Date(review.time),
    taken: [],
  });
  const check = {
    command: "npm test",
    isolation: "proven-no-write",
    before_hash: snapshot.snapshot_hash,
    after_hash: snapshot.snapshot_hash,
    outcome: "passed",
    evidence: "Every test passed, and the files were the same afterwards.",
  };
  const authority = product.reportAuthority(
    { lineage, goal, ordinal, snapshot, findings, validation: [check] },
    placement,
  );
  const annex = {
    format: product.FORMAT,
    subject: goal,
    manifest: review.manifest,
    previous_report_sha256: ordinal === 1 ? null : previous,
    request: { ...product.EMPTY_REQUEST, base: "main" },
    reviewer: "benchmark",
    summary:
      "The change was read against the spec and the code that calls it. Each path through it was followed to its end, the failing ones too, and the tests were run on the frozen files.",
  };
  const page = product.reportPage(authority, annex, snapshot);
  // Sealing reads the bytes back, so a report that the product would refuse stops the build.
  return product.validateEncoded(
    placement.allowedPaths[0],
    product.encodeRecord(kind, placement, authority, page, annex),
  );
}
