import { recordsTouched } from "../../gate/judge-branch.js";
import { recordFilesAdded } from "../../gate/read/branch.js";
import { checkoutRange } from "../../gate/read/work-base.js";
import { authoredCommits } from "../../git/history.js";
import { readBytes } from "../../git/objects.js";
import type { Ledger } from "../../ledger/ledger.js";
import { isValid, type ValidEntry } from "../../ledger/lineage.js";
import type { FoundLineage } from "../../ledger/read/find.js";
import { findLineage, indexLedger, readLineages } from "../../ledger/read/find.js";
import { spell } from "../../util/commands/spell.js";
import { retainOrStayPending } from "../submit/retention.js";
import type { Submission } from "../submit/submission.js";
import type { SubmitResult } from "../submit/submit.js";
import { gateOn } from "../target/judged.js";
import type { TargetView } from "../target/view.js";

/** Puts back each record that the branch's commits have deleted or altered, as a revert does, unless it was withdrawn. */
export async function putBackDeleted(
  submission: Submission,
  base: string | undefined,
): Promise<SubmitResult[]> {
  const { ledger } = submission;
  const { repo, settings, branch } = ledger;
  const range = branch && (await checkoutRange(ledger, base));
  if (!range || range.from === range.head || !range.head) return [];
  const commits = await authoredCommits(repo, [range.head, `^${range.base}`]);
  const touched = recordsTouched([settings], range.changes, commits);
  const here = new Set(recordFilesAdded([settings], range.changes).map(({ id }) => id));
  const missing = touched.filter(({ id }) => !here.has(id));
  if (missing.length === 0) return [];

  const index = await indexLedger(ledger);
  const files = new Set(missing.map((file) => index.add(file)?.blob));
  const groups = [...index.byLineage().values()].filter((group) => group.some(({ blob }) => files.has(blob)));
  const restored: SubmitResult[] = [];
  for (const { entries } of await readLineages(ledger, groups)) {
    const kept = entries
      .filter(isValid)
      .filter(({ standing }) => standing !== "withdrawn" && standing !== "outranked");
    const deleted = kept.filter(({ blob, tips }) => files.has(blob) && !tips.includes(branch));
    restored.push(...(await putBack(ledger, deleted)));
  }
  return restored;
}

/** The records that only the branch's pushed copy still has, though the branch has a later one. */
export function skippedRecords({ branch }: Ledger, { records, baseRef }: FoundLineage): ValidEntry[] {
  const last = records.findLastIndex(({ tips }) => tips.includes(branch ?? ""));
  return records
    .slice(0, Math.max(last, 0))
    .filter(
      ({ anchors, tips }) => anchors.length === 0 && !tips.some((tip) => tip === branch || tip === baseRef),
    );
}

/** The records that the gate's answer rests on, and that a plain clone would not have after the merge. */
export async function recordsThatGateLacks(view: TargetView): Promise<ValidEntry[]> {
  if (!view.delivery) return [];
  const { answer, lineages } = await gateOn(view, view.delivery);
  const lost = new Set(
    answer.obstacles.flatMap(({ code, sha256 }) => (code === "record_lost" ? [sha256] : [])),
  );
  return lineages.flatMap(({ records }) => records.filter(({ sha256 }) => lost.has(sha256)));
}

export async function putBack(
  ledger: Ledger,
  entries: readonly ValidEntry[],
  branch = ledger.branch,
): Promise<SubmitResult[]> {
  const { repo } = ledger;
  const restored: SubmitResult[] = [];
  for (const entry of entries) {
    const { path, sha256, record, blob } = entry;
    const encoded = { path, sha256, record, bytes: await readBytes(repo.objects, blob) };
    const request = {
      ref: branch,
      remote: null,
      home: branch ?? undefined,
      retry: () => spell("resume"),
    };
    const retention = await retainOrStayPending(ledger, encoded, request);
    const lineage = await findLineage(ledger, record.lineage, record.authority.mode);
    if (!("rival" in retention))
      restored.push({ entry, lineage, retention, reused: false, inCheckout: true });
  }
  return restored;
}
