import template from "../../templates/pages/reviewed.md?raw";
import { changeStatus } from "../record/identity.js";
import type { SharedAuthority } from "../record/schema.js";
import type { Snapshot } from "../record/snapshot.js";
import { bullets, code, fillTemplate } from "../support/markdown.js";
import { count } from "../support/text.js";

export const NOT_APPLICABLE = "not applicable";

const MOST_LISTED = 200;
const STATUS_WORDS = { A: "added", D: "deleted", M: "modified", T: "changed type" };

function shortList<T>(items: readonly T[], describe: (item: T) => string): string {
  const rest = items.length - MOST_LISTED;
  return bullets([
    ...items.slice(0, MOST_LISTED).map(describe),
    ...(rest > 0 ? [`and ${rest} more, listed in the JSON blocks`] : []),
  ]);
}

/** The end of every record's page: the files, the sources, and the hashes last. */
export function reviewedSection(authority: SharedAuthority, snapshot: Snapshot): string {
  const delivery = snapshot.mode === "delivery" ? snapshot.normalized_target : null;
  return fillTemplate(template, {
    file_count: count(snapshot.manifest.length, "file"),
    files:
      snapshot.mode === "delivery"
        ? shortList(
            snapshot.manifest,
            (change) => `${code(change.path)} (${STATUS_WORDS[changeStatus(change)]})`,
          )
        : shortList(snapshot.manifest, ({ path }) => code(path)),
    sources: shortList(authority.source_paths_and_hashes, ({ path }) => code(path)),
    locator: code(authority.normalized_target.locator),
    bounds: code(authority.accepted_bounds_identity),
    base: delivery
      ? `${code(delivery.actual_base_ref)} at ${code(delivery.fixed_point_sha)}`
      : NOT_APPLICABLE,
    head: delivery ? code(delivery.head_identity) : NOT_APPLICABLE,
    snapshot_hash: authority.snapshot_hash,
    source_set_hash: authority.source_set_hash,
    lineage: authority.review_lineage_id,
    run: authority.review_run_id,
  });
}
