import template from "../../templates/pages/reviewed.md?raw";
import type { FileChange } from "../git/diff.js";
import { bullets, code, fillTemplate, inline } from "../util/markdown.js";
import { count } from "../util/text.js";
import { folded } from "./folds.js";
import type { Annex, SharedAuthority } from "./schema.js";
import { changeInWords, type DeliveryTarget, headCommitOf, type Snapshot } from "./snapshot.js";
import { stampToText } from "./time.js";

const MOST_LISTED = 200;

function fileList(files: readonly (FileChange | { path: string })[]): string {
  const rest = files.length - MOST_LISTED;
  const lines = files
    .slice(0, MOST_LISTED)
    .map((file) => code(file.path) + ("new_id" in file ? ` (${changeInWords(file)})` : ""));
  return bullets(rest > 0 ? [...lines, `and ${rest} more, listed in the JSON blocks`] : lines);
}

function commitFacts(target: DeliveryTarget): string[] {
  const commit = headCommitOf(target);
  return [
    `${commit === target.head_identity ? "Commit:" : "Uncommitted work on top of"} ${code(commit)}`,
    `Compared with: ${code(target.actual_base_ref)} at ${code(target.fixed_point_sha)}`,
  ];
}

/** The last fold of every record's page: who and when, the files, and the hashes last. `note` is Markdown. */
export function reviewedSection(
  authority: SharedAuthority,
  snapshot: Snapshot,
  { reviewer, supersedes }: Pick<Annex, "reviewer" | "supersedes">,
  note = "",
): string {
  const sources = authority.source_paths_and_hashes;
  const section = fillTemplate(template, {
    facts: bullets([
      ...(reviewer === null ? [] : [`By: ${inline(reviewer)}`]),
      `Time: ${stampToText(authority.reviewed_at)}`,
      ...(snapshot.mode === "delivery" ? commitFacts(snapshot.normalized_target) : []),
      ...(supersedes ? [`Takes over from: ${supersedes.map(code).join(", ")}`] : []),
    ]),
    note,
    file_count: count(snapshot.manifest.length, "file"),
    files: fileList(snapshot.manifest),
    sources: sources.length > 0 ? `### Rules and specs that applied\n\n${fileList(sources)}` : "",
    snapshot_hash: authority.snapshot_hash,
    source_set_hash: authority.source_set_hash,
    lineage: authority.review_lineage_id,
    run: authority.review_run_id,
  });
  return folded(section);
}
