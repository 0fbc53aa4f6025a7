import { encodeRecord, reportAuthority } from "../../src/records/encode.js";
import { deliveryLineage, sha256 } from "../../src/records/identity.js";
import { recordName, slugFor } from "../../src/records/name.js";
import { sealDelivery } from "../../src/records/snapshot.js";

// The expected hashes are those that the `$review-phase` workflow computes for the same inputs.
export const FOLDER = "apps/wiki/content/docs/project/reviews";
export const AGENTS = { path: "AGENTS.md", hash: sha256("Keep modules small.\n") };
export const SPEC = { path: "SPEC.md", hash: sha256("At most five tries a minute.\n") };

export function delivery(head, blob) {
  const place = {
    locator: "repo:.",
    actual_base_ref: "origin/main",
    fixed_point_sha: "1".repeat(40),
    head_identity: head.repeat(40),
  };
  const change = {
    path: "src/limit.ts",
    old_mode: "100644",
    new_mode: "100644",
    old_id: "a".repeat(40),
    new_id: blob.repeat(40),
  };
  return sealDelivery(place, [change], "bounds:v1:login-rate-limit", [AGENTS, SPEC]);
}

/** Our frontmatter and our JSON with its keys in their order, which is all that one of their clean reports holds. */
export function withoutPage(content, reviewedAt) {
  const slug = slugFor("lineage", "", content.lineage);
  const name = recordName(slug, reviewedAt, content.snapshot.snapshot_hash, "review-report");
  const placement = {
    slug,
    domain: "project",
    reviewedAt,
    allowedPaths: [`${FOLDER}/${name}`, `${FOLDER}/meta.json`, "apps/wiki/log.md"],
  };
  const authority = reportAuthority({ ...content, findings: [], validation: [] }, placement);
  const bytes = encodeRecord("review-report", placement, authority, "", {});
  const head = bytes.subarray(0, bytes.indexOf("\n{") + 1);
  return { name, authority, bytes: Buffer.from(`${head}${JSON.stringify(authority)}\n\`\`\``) };
}

export const GOAL = "goal:login-rate-limit";
export const secondReview = () =>
  withoutPage(
    { lineage: deliveryLineage(GOAL), goal: GOAL, ordinal: 2, snapshot: delivery("3", "c") },
    "20260811T130000Z",
  );

export const BUNDLE = {
  "docs/😀.md": "one\n",
  "docs/ｚ.md": "two\n",
  "docs/é.md": "three\n",
  "docs/Z.md": "four\n",
  "docs/a.md": "",
};
export const BUNDLE_SNAPSHOT = "fba1255dcfdd5acc6ed1f24b1eb31d2d446ed6e14086f1a019d1d27beb9c8268";
