// The findings that are open in one checkout. Code scanning shows all that it is given, so no other may reach it.

import { findingsHere, type LedgerFinding } from "../../gate/findings/in-checkout.js";
import type { JudgedLineage } from "../../gate/judge-ledger.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { Repository } from "../../git/repository.js";
import { isValid, newestOnContent, type ValidEntry } from "../../ledger/lineage.js";
import type { RecordSummary } from "../browse/summary.js";
import type { TimelineItem } from "../browse/timeline.js";
import { findingsOf, type Publishable, type PublishedRecord, publishRecord } from "./published.js";

export interface OpenRecord {
  entry: ValidEntry;
  judged: JudgedLineage;
  published: PublishedRecord;
}

/** A record with only the open findings that no later review repeats. None when it has no such finding. */
export function withOpenFindings(
  item: TimelineItem,
  judged: Publishable,
  isWanted: (summary: RecordSummary) => boolean,
): OpenRecord[] {
  const { entry, summary } = item;
  const whole = publishRecord(item, judged);
  const findings = whole.findings.filter(
    ({ id, state, first_raised_at }) =>
      state === "open" &&
      judged.findingIn(entry, id)?.record_sha256 === entry.sha256 &&
      // A period is about the day that a finding was first raised, as in `stats`.
      isWanted({ ...summary, reviewed_at: first_raised_at }),
  );
  const published = { ...whole, findings };
  const isOpen = findingsOf(published).some(({ acceptance }) => acceptance === null);
  return isOpen && isValid(entry) ? [{ entry, judged, published }] : [];
}

/** Leaves out the work of other branches, and gives each finding its place in HEAD. */
export async function openInCheckout(
  repo: Repository,
  raised: readonly OpenRecord[],
): Promise<PublishedRecord[]> {
  const asked = raised.map(({ entry: report, judged, published }) => {
    const newest = newestOnContent(judged.lineage) ?? report;
    return published.findings.map(({ id }) => ({
      finding: judged.findingIn(report, id) as JudgedFinding,
      report,
      newest,
      first: judged.firstToRaise(report, id),
    }));
  });
  const head = await repo.objects.resolveCommit("HEAD");
  if (!head) return [];
  const here = await findingsHere(repo, head, asked.flat());
  return raised.flatMap(({ published }, index) => {
    const findings = published.findings.flatMap((finding, at) => {
      const place = here.get(asked[index]?.[at] as LedgerFinding);
      return place === undefined ? [] : [{ ...finding, place }];
    });
    return findings.length > 0 ? [{ ...published, findings }] : [];
  });
}
