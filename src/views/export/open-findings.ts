// The findings that are open in one checkout. Code scanning shows all that it is given, so no other may reach it.

import type { Entry } from "../browse/timeline.js";
import { findingsHere, type LedgerFinding } from "../../gate/findings/in-checkout.js";
import type { JudgedLineage } from "../../gate/read/judge-ledger.js";
import type { Repository } from "../../git/repository.js";
import type { JudgedFinding } from "../../gate/rules/evaluation.js";
import { type DecodedMember, isDecoded, newestOnContent } from "../../ledger/lineage.js";
import { findingsOf, type Publishable, type PublishedRecord, publishRecord } from "./published.js";

export interface OpenRecord {
  member: DecodedMember;
  judged: JudgedLineage;
  published: PublishedRecord;
}

/** A record with only the open findings that no later review repeats. None when it has no such finding. */
export function withOpenFindings(entry: Entry, judged: Publishable): OpenRecord[] {
  const { member } = entry;
  const whole = publishRecord(entry, judged);
  const findings = whole.findings.filter(
    ({ id, state }) => state === "open" && judged.findingIn(member, id)?.record_sha256 === member.sha256,
  );
  const published = { ...whole, findings };
  const isOpen = findingsOf(published).some(({ acceptance }) => acceptance === null);
  return isOpen && isDecoded(member) ? [{ member, judged, published }] : [];
}

/** Leaves out the work of other branches, and gives each finding its place in HEAD. */
export async function openInCheckout(
  repo: Repository,
  raised: readonly OpenRecord[],
): Promise<PublishedRecord[]> {
  const asked = raised.map(({ member: report, judged, published }) => {
    const newest = newestOnContent(judged.lineage) ?? report;
    return published.findings.map(({ id }) => ({
      finding: judged.findingIn(report, id) as JudgedFinding,
      report,
      newest,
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
