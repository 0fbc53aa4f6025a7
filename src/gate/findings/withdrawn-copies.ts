// A record can repeat the id or the words of an earlier record's finding. They are given out only while some record
// that counts has that finding, so a withdrawal holds after a purge too, and across goals.

import { assembleLineage, type Lineage } from "../../ledger/lineage.js";
import type { OpenedRecord } from "../../ledger/read/open-record.js";
import type { RecordGroup } from "../../ledger/read/store.js";
import type { Finding } from "../../records/findings.js";
import type { Annex } from "../../records/schema.js";
import { shorten } from "../../util/text.js";
import { prefixesNamedBy, RecordLoader } from "../read/record-loader.js";

const WITHHELD_WARNING =
  "A warning is withheld, since it repeats a finding of a record that is withdrawn, or is not in this clone.";

const NAMED_ID = /^The blocking finding (\S+) /;
/** Stored warnings of these two forms end in the start of the finding's impact. */
const QUOTE = /(?: did not change|stays open, since this review saw no change that could fix it): (.*)$/s;
const QUOTE_LENGTH = 200;

export function findingsThatCount({ reports }: Lineage): Finding[] {
  return reports.flatMap(({ record }) => record.authority.findings);
}

/** The findings that a lineage's records may repeat: its own, and those of the goals that it names. */
export async function repeatableFindings(loader: RecordLoader, lineage: Lineage): Promise<Finding[]> {
  const named = new Set(prefixesNamedBy(lineage.entries));
  const others: RecordGroup[] = [];
  for (const prefix of named) {
    for (const group of await loader.take([prefix])) {
      others.push(group);
      for (const further of prefixesNamedBy(group)) named.add(further);
    }
  }
  return [lineage, ...others.map((group) => assembleLineage(group))].flatMap(findingsThatCount);
}

/** The same for one record. A file that no ledger holds has only its own. */
export async function repeatableIn({ ledger, index, lineage }: OpenedRecord): Promise<Finding[]> {
  if (!ledger || !index || prefixesNamedBy(lineage.entries).length === 0) return findingsThatCount(lineage);
  return repeatableFindings(new RecordLoader(ledger.repo, index.byLineage()), lineage);
}

export function warningsWithoutCopies(warnings: readonly string[], repeatable: readonly Finding[]): string[] {
  return warnings.map((warning) => {
    const id = NAMED_ID.exec(warning)?.[1];
    const quote = QUOTE.exec(warning)?.[1];
    const isSource = (finding: Finding): boolean =>
      finding.id === id && (quote === undefined || quote === shorten(finding.impact, QUOTE_LENGTH));
    return id === undefined || repeatable.some(isSource) ? warning : WITHHELD_WARNING;
  });
}

/** The very same annex when it has nothing to withhold. */
export function annexWithoutCopies(annex: Annex, repeatable: readonly Finding[]): Annex {
  if (!annex.warnings && !annex.resolved && !annex.fixed) return annex;
  const ids = new Set(repeatable.map(({ id }) => id));
  const resolved = annex.resolved?.filter(({ id }) => ids.has(id));
  const fixed = annex.fixed?.filter(({ id }) => ids.has(id));
  const warnings = annex.warnings && warningsWithoutCopies(annex.warnings, repeatable);
  const isWhole =
    resolved?.length === annex.resolved?.length &&
    fixed?.length === annex.fixed?.length &&
    !warnings?.includes(WITHHELD_WARNING);
  return isWhole ? annex : { ...annex, warnings, resolved: resolved?.length ? resolved : undefined, fixed };
}
