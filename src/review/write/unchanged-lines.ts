/**
 * A person's decision about a finding holds while the lines that it was about are unchanged.
 *
 * Say a blocker on line 3 is dismissed, the author then edits line 40, and the next review raises the blocker again.
 * That review notes that line 3 is as it was. It has to, since after a squash no clone has the earlier text.
 */

import { followLines } from "../../gate/findings/follow-lines.js";
import { bareLines } from "../../gate/matching/edit.js";
import { textLines } from "../../gate/matching/lines.js";
import { versionIn } from "../../gate/rules/compare.js";
import { lineHunks } from "../../git/line-hunks.js";
import { readObjects } from "../../git/objects.js";
import type { Finding } from "../../records/findings.js";
import { citedLines, parseLocation } from "../../records/findings.js";
import type { LedgerRecord } from "../../records/record.js";
import { reportFindings } from "../../records/record.js";
import type { Annex } from "../../records/schema.js";
import { changesIn } from "../target/changes.js";
import type { TargetView } from "../target/view.js";

type Unchanged = NonNullable<Annex["unchanged"]>;

function bare(text: Buffer): Buffer {
  return Buffer.from(bareLines(text).join("\n"));
}

/** The findings of `earlier` reviews that `findings` repeats, and whose cited lines differ at most in white space. */
export async function unchangedFindings(
  { capture }: TargetView,
  earlier: readonly { sha256: string; record: LedgerRecord }[],
  findings: readonly Finding[],
): Promise<Unchanged | undefined> {
  const { repo } = capture.content;
  const now = new Map(
    (await changesIn(capture.content, capture.snapshot)).map((change) => [change.path, change]),
  );
  const unchanged: Unchanged = [];
  for (const { sha256, record } of earlier)
    for (const { id, location } of reportFindings(record)) {
      const repeat = findings.find((finding) => finding.id === id);
      const { file } = parseLocation(location);
      const [before, lines] = [repeat && versionIn(record).byPath.get(file), citedLines(location)];
      const after = now.get(file) ?? now.get(parseLocation(repeat?.location ?? "").file);
      if (!before || !after || !lines || before.new_id === after.new_id) continue;

      const [from, to] = (await readObjects(repo.objects, [before.new_id, after.new_id])).map(
        (blob) => blob?.bytes,
      );
      if (!from || !to || lines.first > textLines(from).length) continue;
      const [hunks = []] = await lineHunks(repo, [[bare(from), bare(to)]]);
      if (followLines(hunks, lines)?.isEdited === false) unchanged.push({ id, record: sha256 });
    }
  return unchanged.length > 0 ? unchanged : undefined;
}
