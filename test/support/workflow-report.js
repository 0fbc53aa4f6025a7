// Reports as the `$review-phase` workflow writes them: no annex, no page, and a patch hash of its own.
import { outcomesOf, routingOf } from "../../src/records/findings.js";
import { renderFrontmatter } from "../../src/records/frontmatter.js";
import { deliveryLineage, deliveryRun, sha256 } from "../../src/records/identity.js";
import { identify } from "../../src/records/snapshot.js";

/** Commits review 1 of the goal `g`, of HEAD against `main`. `change` makes another version of its authority block. */
export function commitWorkflowReport(repo, findings, change = (report) => report, target = {}) {
  const normalized_target = {
    kind: "delivery-git-diff",
    locator: "repo:shop",
    actual_base_ref: "main",
    fixed_point_sha: repo.head("main"),
    head_identity: repo.head(),
    inclusive_scope: ["src/limit.js"],
    canonical_patch_hash: sha256(repo.git("diff", "main", "HEAD")),
    ...target,
  };
  const identity = identify(normalized_target, "bounds", [
    { path: "SPEC.md", hash: sha256(repo.read("SPEC.md")) },
  ]);
  const [lineage, reviewed_at] = [deliveryLineage("g"), "20260901T120000Z"];
  const slug = `review-${lineage.slice(0, 20)}`;
  const path = `reports/${slug}-${reviewed_at}-${identity.snapshot_hash.slice(0, 12)}-review-report.md`;
  const authority = change({
    ...identity,
    review_lineage_id: lineage,
    review_run_id: deliveryRun(lineage, 1),
    reviewed_at,
    mode: "delivery",
    normalized_target,
    excluded_envelope: [path],
    lens_outcomes: outcomesOf(findings),
    findings,
    routing: routingOf(findings),
    validation: [],
    delivery_goal_identity: "g",
    review_ordinal: 1,
    preceding_repair_ordinal: null,
  });
  const frontmatter = renderFrontmatter({ kind: "review-report", slug, authority }, "project");
  repo.commit({
    [path]: `---\n${frontmatter}\n---\n\n\`\`\`review-report-json\n${JSON.stringify(authority)}\n\`\`\``,
  });
  return path;
}
