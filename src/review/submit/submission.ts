import { anchorFolder } from "../../ledger/anchors.js";
import type { Ledger, RepositoryOptions } from "../../ledger/ledger.js";
import { type FindLineage, findLineage } from "../../ledger/read/find.js";
import {
  type Destination,
  type DestinationOptions,
  resolveDestination,
} from "../../ledger/write/destination.js";
import { fetchLedger } from "../../ledger/write/exchange.js";
import { withRecoveredLedger } from "../../ledger/write/recovery.js";
import { inBackground, unlessFailing } from "../../util/errors.js";

export interface SubmitOptions extends RepositoryOptions, DestinationOptions {
  /** False saves the record as pending and stops, with the error `report_retention_pending`. */
  retain?: boolean;
}

/** A command that may retain records: its ledger, and where it was asked to put them. */
export interface Submission {
  ledger: Ledger;
  options: SubmitOptions;
  /** It rejects on a bad flag. Await it beside the other input, so that all problems are reported together. */
  destination: Promise<Destination>;
  /** With a push, fetches a lineage's anchors, so that the count is the remote's. Gives the ref that was asked for. */
  fetch(lineage: string): Promise<string | null>;
  /** A lineage, once it is fetched. */
  find: FindLineage;
}

export function withSubmission<T>(
  options: SubmitOptions,
  work: (submission: Submission) => Promise<T>,
): Promise<T> {
  return withRecoveredLedger(options, (ledger) => {
    const destination = inBackground(resolveDestination(ledger, options));
    const fetch = async (lineage: string): Promise<string | null> => {
      const { ref = null, remote } = (await destination.catch(() => null)) ?? {};
      const { ref: kept } = ledger.settings;
      const plan = { anchors: anchorFolder(lineage), branches: kept && kept !== ledger.branch ? [kept] : [] };
      // If the fetch fails, so will the push, with the record saved by then.
      if (remote) await unlessFailing("remote_failed", fetchLedger(ledger, remote, plan), null);
      return ref;
    };
    const find: FindLineage = async (id, mode) => findLineage(ledger, id, mode, await fetch(id));
    return work({ ledger, options, destination, fetch, find });
  });
}
