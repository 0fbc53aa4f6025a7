// What a command says once it has added to the ledger: the verdict, and then where the file is.

import { shortRefName } from "../../git/refs.js";
import { publishCommand } from "../../ledger/write/leaving.js";
import { labelOf } from "../../records/record.js";
import type { Envelope } from "../../review/submit/envelope.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { commandLine, count, shortHash, words } from "../../util/text.js";
import { columns } from "../output.js";
import { nextLines } from "./shared.js";

const isDecision = ({ kind }: Envelope): boolean => kind === "approval" || kind === "override";

function reviewVerdict({ verdict, passes, review_ordinal: ordinal, finding_ids: ids }: Envelope): string {
  const review = ordinal === null ? "the review" : `review ${ordinal} of ${MAX_REVIEWS}`;
  const found = `${review} ${ids.length === 0 ? "found nothing" : `raised ${count(ids.length, "finding")}`}`;
  if (verdict === "blocked") return `${passes ? "Passed by a decision" : "Blocked"}: ${found}.`;
  if (!passes) return `Blocked: ${found}, but an earlier blocker is open.`;
  return `Passed: ${found}${ids.length > 0 ? ", and no blocker" : ""}.`;
}

export function verdictLine(envelope: Envelope): string {
  const { kind, routing, verdict, passes, reused, not_counted } = envelope;
  const isLast = envelope.review_ordinal === MAX_REVIEWS;
  const saved = `The ${labelOf({ kind, ordinal: null })} is in the ledger`;
  return [
    routing
      ? reviewVerdict(envelope)
      : isDecision(envelope)
        ? `${saved}.`
        : `Verdict: ${words(verdict)}. ${saved}.`,
    ...(isLast && !passes ? ["That was the last review, so your tests must confirm the fix."] : []),
    ...(not_counted ? ["The gate does not count it."] : []),
    ...(reused ? ["It was saved before, so nothing is new."] : []),
  ].join(" ");
}

export function whereaboutsLines(envelope: Envelope): string[] {
  const { report_path: path, report_sha256: sha256, verified_by: signer, pushed_to: remote } = envelope;
  const branch = shortRefName(envelope.verified_ref);
  // A push publishes a change's reports along with it.
  const toShare =
    envelope.in_checkout || envelope.mode === "delivery"
      ? []
      : [
          [
            "  Share it",
            `${publishCommand([{ sha256 }])}, and then review-report sync in the reader's clone`,
          ],
          [
            "  Copy it",
            `${commandLine(["git", "show", `${branch}:${path}`])} > report-${shortHash(sha256)}.md`,
          ],
        ];
  return [
    `Saved on the branch ${branch}${signer ? `, signed by ${signer}` : ""}${remote ? `, and pushed to ${remote}` : ""}.`,
    ...columns([
      ["  Open it", `review-report show ${shortHash(sha256)}`],
      ...toShare,
      // Whoever decides may have nothing to push.
      ...(isDecision(envelope) && !envelope.in_checkout && !remote && toShare.length === 0
        ? [["  Share it", "review-report sync, if you have a remote"]]
        : []),
      ...(envelope.in_checkout ? [["  File", path]] : []),
    ]),
  ];
}

export function envelopeLines(envelope: Envelope): string[] {
  return [verdictLine(envelope), ...nextLines(envelope), "", ...whereaboutsLines(envelope)];
}
