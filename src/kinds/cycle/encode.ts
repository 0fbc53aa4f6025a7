import { stampToIso, toStamp } from "../../records/time.js";
import { writeFrontmatter } from "../../util/frontmatter.js";
import { sortedJson } from "../../util/text.js";
import type { AffectedFile, CycleContent, CycleVerdict } from "./content.js";
import type { CycleName } from "./name.js";

/** What a reviewer says in a new cycle. */
export interface CycleDraft
  extends Pick<CycleContent, "affected_files" | "reproduction_command" | "feedback"> {
  verdict: CycleVerdict;
  wp_id: string;
  reviewer_agent: string;
}

export function renderCycle(name: CycleName, { feedback, ...said }: CycleDraft, now = new Date()): Buffer {
  const place = { cycle_number: name.number, mission_slug: name.mission };
  return Buffer.from(
    writeFrontmatter({ ...said, ...place, reviewed_at: stampToIso(toStamp(now)) }, feedback),
  );
}

/** Whether the same command wrote this cycle. */
export function saysTheSame(cycle: CycleContent, draft: CycleDraft): boolean {
  const keys = Object.keys(draft) as (keyof CycleDraft)[];
  return keys.every((key) => sortedJson(cycle[key]) === sortedJson(draft[key]));
}

export function describeAffected({ path, line_range: lines }: AffectedFile): string {
  return lines ? `${path}:${lines}` : path;
}
