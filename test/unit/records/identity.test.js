import { expect, test } from "vitest";
import { decodeRecord } from "../../../src/records/decode.js";
import { deliveryLineage, scopeHash, sha256, standaloneLineage } from "../../../src/records/identity.js";
import { slugFor } from "../../../src/records/name.js";
import { sealBundle } from "../../../src/records/snapshot.js";
import { sortedUnique } from "../../../src/util/paths.js";
import {
  AGENTS,
  BUNDLE,
  BUNDLE_SNAPSHOT,
  delivery,
  GOAL,
  secondReview,
  withoutPage,
} from "../../support/vectors.js";

test("a delivery's identities", () => {
  const snapshot = delivery("2", "b");
  const { authority, name } = withoutPage(
    { lineage: deliveryLineage(GOAL), goal: GOAL, ordinal: 1, snapshot },
    "20260811T120000Z",
  );
  expect(scopeHash(["src/limit.ts"])).toBe(
    "e19f04f40efb716e28d96ed7ae20f7e556e494d0262f9099bbf8f1c37c43bd5c",
  );
  expect(authority).toMatchObject({
    accepted_bounds_hash: "a72ebf2d3682bc84d0b08e3d66fd6606165818965d0e353b1cb83a69f64ca3d2",
    normalized_target: {
      canonical_patch_hash: "a5d7d16e6220a0726c3dcc52ab33120320b5986fac14a7895e04a09ea58d339b",
    },
    source_set_hash: "dc6b161cf7d4d435e51d576c2594d178c52fa230298075da24b4c9ce947541cf",
    review_lineage_id: "6b492217daf2d763706ab2383ebbc23c1990a4f1dc9d842977c043731b3beb6f",
    snapshot_hash: "b260bdec095119810fff2a86bc2007b17ed8d772c476571da496ecf6c3e4af7d",
    review_run_id: "3af98399bfdfdb56c3563925af626542e4b746ab64aedfdbd860f6042a3ab040",
  });
  expect(name).toBe("review-6b492217daf2d763706a-20260811T120000Z-b260bdec0951-review-report.md");
});

test("a delivery report's frontmatter and authority block, to the byte", () => {
  expect(sha256(secondReview().bytes)).toBe(
    "c04d3fade0e540b8e339d1f4742063f1e0b5ac7a18a527b76b09043eb42fb302",
  );
});

test("a standalone report's frontmatter and authority block, to the byte", () => {
  const paths = sortedUnique(Object.keys(BUNDLE));
  expect(paths).toEqual(["docs/Z.md", "docs/a.md", "docs/é.md", "docs/ｚ.md", "docs/😀.md"]);
  const manifest = paths.map((path) => ({ path, sha256: sha256(BUNDLE[path]), id: "0".repeat(40) }));
  const snapshot = sealBundle("artifact:docs", manifest, "bounds:v1:artifact:docs", [AGENTS]);
  const lineage = standaloneLineage("artifact:docs", snapshot.accepted_bounds_hash);
  const { bytes, name } = withoutPage({ lineage, goal: null, ordinal: null, snapshot }, "20260812T090000Z");
  expect(snapshot.snapshot_hash).toBe(BUNDLE_SNAPSHOT);
  expect(sha256(bytes)).toBe("a32021b342e87c85e8e8ce7b7849240842aa099579eb997b6490d73a4c68b34c");
  expect(decodeRecord(name, bytes).record.annex).toBeNull();
});

test.each([
  ["Login: rate_limit/v2.lock", "login-rate-limit-v2-lock"],
  ["日本語 😀", "review"],
  ["../../etc", "etc"],
  [`${"a".repeat(39)} b`, "a".repeat(39)],
])("the readable slug of %s", (subject, readable) => {
  expect(slugFor("readable", subject, "f".repeat(64))).toBe(`${readable}-ffffffffffff`);
});
