import type { Raised } from "../../kinds/five-lens/answers.js";
import type { Candidate } from "../../record/evidence.js";
import type { Snapshot } from "../../record/snapshot.js";
import { AnswerCache } from "../../runner/answer-cache.js";
import type { TargetView } from "../../target/view.js";

interface Entries {
  /** Every candidate of the run, which `write` must settle. */
  candidates: Candidate[];
  /** A reviewer changed the shared checkout, so each gets its own from now on. */
  apart: true;
  [answer: `answer-${string}`]: Raised;
}

/** What `run` has finished for one snapshot. */
export class KeptWork extends AnswerCache<Entries> {
  constructor({ ledger, runKey }: TargetView, snapshot: Snapshot) {
    super(ledger.repo, runKey, [
      snapshot.snapshot_hash,
      snapshot.source_set_hash,
      snapshot.accepted_bounds_hash,
    ]);
  }
}
