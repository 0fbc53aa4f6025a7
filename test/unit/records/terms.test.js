import { expect, test } from "vitest";
import { resultRunId } from "../../../src/records/encode.js";
import { annexSchema, unknownKeyOf } from "../../../src/records/schema.js";
import { EMPTY_REQUEST } from "../../../src/records/snapshot.js";
import { termsOf } from "../../../src/records/terms.js";

const HASH = "a".repeat(64);
const LINK = { goal: "other", record: HASH };
const GRANT = {
  may_do: [],
  must_not_do: [],
  must_ask: [],
  expires_at: "2030-01-01T00:00:00Z",
  renewal_requires: [],
};
const annex = (format, more) => ({
  ...{
    format,
    subject: "g",
    manifest: [],
    previous_report_sha256: null,
    request: EMPTY_REQUEST,
    reviewer: null,
  },
  ...more,
});

test.each([
  ["follows", "by_time", []],
  ["fixed", "anywhere", []],
  ["blockingSeverity", null, "critical"],
])(
  "a missing %s keeps its meaning in format 1 and in a workflow's report, and has the strict one in format 2",
  (key, old, strict) => {
    expect([annex(1), null, annex(2)].map((one) => termsOf(one)[key])).toEqual([old, old, strict]);
  },
);

test("format 1 cannot say what its readers would not have checked", () => {
  const more = { inherits: [LINK], unchanged: [{ id: "x", record: HASH }] };
  expect([termsOf(annex(1, more)), termsOf(annex(2, more))]).toMatchObject([
    { inherits: [], unchanged: [] },
    more,
  ]);
});

test.each([
  [{ expires: "soon" }, "expires"],
  [{ grant: { ...GRANT, only_on: "main" } }, "only_on"],
  [{ follows: [{ ...LINK, except: ["x"] }] }, "except"],
  [{ request: { ...EMPTY_REQUEST, depth: 1 } }, "depth"],
  [{ notes: { anything: 1 }, grant: GRANT, candidates: [{ later: true }] }, undefined],
])("an annex with %j has the unknown key %s", (more, key) => {
  const stored = annex(2, more);
  expect(unknownKeyOf(stored, annexSchema.parse(stored))).toBe(key);
});

test("each term of a decision makes another run, and a note does not", () => {
  const runOf = (notes) =>
    resultRunId({ kind: "override", lineage: HASH, snapshot: { snapshot_hash: HASH }, result: {}, notes });
  const terms = [
    {},
    { decision: "closed" },
    { grant: GRANT },
    { replaces: HASH },
    { follows: [LINK] },
    { fixed: [] },
    { left_out: [] },
  ];
  expect(new Set(terms.map(runOf)).size).toBe(terms.length);
  expect(runOf({ headline: "Other words", decision: undefined })).toBe(runOf({}));
});
