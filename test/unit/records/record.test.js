import fc from "fast-check";
import matter from "gray-matter";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { navigationEdits, navigationEntry } from "../../../src/ledger/write/navigation.js";
import { decodeRecord } from "../../../src/records/decode.js";
import { encodeRecord, reportAuthority } from "../../../src/records/encode.js";
import { reportPage } from "../../../src/records/five-lens/page.js";
import { deliveryLineage } from "../../../src/records/identity.js";
import { EMPTY_REQUEST, sealDelivery } from "../../../src/records/snapshot.js";
import { placeRecord } from "../../../src/settings/layout.js";
import { DEFAULT_SETTINGS } from "../../../src/settings/settings.js";
import { storedPage } from "../../../src/views/browse/show.js";
import { finding } from "../../support/repo.js";
import { anyText, UNPRINTABLE } from "../../support/text.js";

const PLAIN = {
  goal: "g",
  path: "a.js",
  summary: "s",
  note: "n",
  reviewer: "r",
  location: "a.js:1",
  impact: "i",
  evidence: "e",
  action: "a",
  command: "c",
};

function report(texts = PLAIN, edit = (authority) => authority) {
  const { goal, path, summary, note, reviewer, command, ...rest } = texts;
  const place = {
    locator: goal,
    actual_base_ref: "main",
    fixed_point_sha: "1".repeat(40),
    head_identity: "2".repeat(40),
  };
  const change = {
    path,
    old_mode: "000000",
    new_mode: "100644",
    old_id: "0".repeat(40),
    new_id: "b".repeat(40),
  };
  const snapshot = sealDelivery(place, [change], `bounds:v1:${goal}`, []);
  const lineage = deliveryLineage(goal);
  const placement = placeRecord(DEFAULT_SETTINGS, {
    kind: "review-report",
    subject: goal,
    lineage,
    snapshotHash: snapshot.snapshot_hash,
    now: new Date(1e12),
    taken: [],
  });
  const validation = [
    {
      command,
      isolation: "proven-no-write",
      before_hash: lineage,
      after_hash: lineage,
      outcome: "passed",
      evidence: rest.evidence,
    },
  ];
  const authority = edit(
    reportAuthority(
      { lineage, goal, ordinal: 1, snapshot, findings: [finding({ id: "f", ...rest })], validation },
      placement,
    ),
  );
  const annex = {
    format: 1,
    subject: goal,
    manifest: snapshot.manifest,
    previous_report_sha256: null,
    request: EMPTY_REQUEST,
    reviewer,
    summary,
    lens_notes: { spec: note },
  };
  const bytes = encodeRecord(
    "review-report",
    placement,
    authority,
    reportPage(authority, annex, snapshot),
    annex,
  );
  return { path: placement.allowedPaths[0], bytes, authority, annex };
}

const anyTexts = fc.record(Object.fromEntries(Object.keys(PLAIN).map((key) => [key, anyText])), {
  noNullPrototype: true,
});
const markdown = new MarkdownIt({ html: true });
const HARMLESS = ["text", "code_inline", "hardbreak", "fence", "inline", "paragraph_open", "paragraph_close"];

/** The structure of a page: its blocks and its inline markup, less the text and the code in them. */
function structure(text) {
  return markdown
    .parse(text, {})
    .flatMap((token) => [token, ...(token.children ?? [])])
    .map(({ type }) => type)
    .filter((type) => !HARMLESS.includes(type));
}

test("any text survives encoding and decoding", () => {
  const property = fc.property(anyTexts, (texts) => {
    const { path, bytes, authority, annex } = report(texts);
    const { record, fault } = decodeRecord(path, bytes);
    expect(fault).toBeNull();
    expect(record.authority).toEqual(authority);
    expect(record.annex).toEqual(annex);
    expect(matter(bytes.toString(), {}).data.accepted_bounds_identity).toBe(
      authority.accepted_bounds_identity,
    );
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("no text changes the structure of the page", () => {
  const body = (texts) =>
    report(texts)
      .bytes.toString()
      .replace(/^---\n.*?\n---\n/s, "");
  const shapes = ["i", "i\nj"].map((impact) => structure(body({ ...PLAIN, location: "b.js", impact })));
  const property = fc.property(anyTexts, (given) => {
    const texts = { ...given, path: `z/${given.path}` };
    expect(shapes).toContainEqual(structure(body(texts)));
    expect(body(texts).replaceAll("\t", "")).not.toMatch(UNPRINTABLE);
    expect(body(texts).match(/^```.*|```review-report-\w+/gm)).toEqual([
      "```review-report-json",
      "```",
      "```review-report-annex",
      "```",
    ]);
  });
  fc.assert(property, { seed: 2, numRuns: 400 });
});

test("the verdict and the findings come first, and all that follows is folded", () => {
  const text = report().bytes.toString();
  expect(text).toMatch(/\n---\n\n```review-report-json\n\{"findings":/);
  const open = text.slice(text.indexOf("\n# ")).replace(/<details>.*?<\/details>/gs, "");
  expect(open).toMatch(/^\n# Review 1 of 3: g\n\n\*\*Verdict: blocked\.\*\*.*\n\n\*\*What to do:/);
  expect(open.match(/^#+ .*/gm).slice(1)).toEqual(["## Findings", "### 1. i"]);
  expect(open).not.toMatch(/[0-9a-f]{64}|implementation/);
});

test("away from a host a page has no fold and no link, and users' code stays as typed", () => {
  const typed = ["`[`", "`](/../x)`", "`</details>`"];
  const evidence = `${typed.join(" ")}\n\`\`\`\n\n</details>\n[\`a\`](/../b)\n\`\`\``;
  const page = storedPage(report({ ...PLAIN, evidence }).bytes);
  expect(page).toContain(`${typed.join(" ")}\n  \`\`\`text\n\n  </details>\n  [\`a\`](/../b)\n`);
  expect(page).toMatch(/· `a\.js:1`\n.*\n## What was reviewed\n/s);
  expect(page).not.toMatch(/press|\n\n\n/);
  expect(structure(page).filter((type) => /html|link/.test(type))).toEqual([]);
});

test("nothing but the end of its fold may follow the last block", () => {
  const { path, bytes } = report();
  const faultOf = (ending) =>
    decodeRecord(path, Buffer.from(`${bytes}`.replace(/\n\n<\/details>\n$/, ending))).fault;
  expect(faultOf("\n")).toBeNull();
  expect(faultOf("\n\n</details>\n\n**Verdict: clean.**\n").message).toContain("text after");
});

test("no goal changes the structure of the index or the log, and a repeat adds nothing", () => {
  const lists = (goal) => {
    const { path, bytes } = report({ ...PLAIN, goal });
    return navigationEdits(DEFAULT_SETTINGS, [navigationEntry(path, decodeRecord(path, bytes).record)]);
  };
  const plain = lists("g").map((edit) => structure(edit.apply(null).toString()));
  const property = fc.property(anyText, (goal) => {
    for (const [index, edit] of lists(goal).entries()) {
      const once = edit.apply(null);
      expect(structure(once.toString())).toEqual(plain[index]);
      expect(edit.apply(once).toString()).toBe(once.toString());
    }
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("the reader never throws on damaged bytes, and never yields another target or finding list", () => {
  const { path, bytes, authority } = report();
  const damage = fc.tuple(
    fc.nat(bytes.length),
    fc.nat(40),
    fc.oneof(fc.uint8Array({ maxLength: 6 }), anyText),
  );
  const property = fc.property(damage, ([at, removed, inserted]) => {
    const { record, fault } = decodeRecord(
      path,
      Buffer.concat([bytes.subarray(0, at), Buffer.from(inserted), bytes.subarray(at + removed)]),
    );
    if (!record) return void expect(fault.message).not.toBe("");
    expect(record.authority.normalized_target).toEqual(authority.normalized_target);
    expect(record.authority.routing).toEqual(authority.routing);
  });
  fc.assert(property, { seed: 4, numRuns: 3000 });
});

test.each([
  ["a finding removed", (authority) => ({ ...authority, findings: [] }), "lens_outcomes disagrees"],
  [
    "another routing",
    (authority) => ({ ...authority, routing: { ...authority.routing, primary: "closeout" } }),
    "routing",
  ],
  ["another ordinal", (authority) => ({ ...authority, review_ordinal: 2 }), "review_run_id"],
  ["another goal", (authority) => ({ ...authority, delivery_goal_identity: "other" }), "review_lineage_id"],
  ["an unknown key", (authority) => ({ ...authority, score: 1 }), "score"],
  [
    "a source added",
    (authority) => ({ ...authority, source_paths_and_hashes: [{ path: "a", hash: "a".repeat(64) }] }),
    "source_set_hash",
  ],
])("%s is named", (_name, edit, cause) => {
  const { path, bytes } = report(PLAIN, edit);
  expect(decodeRecord(path, bytes).fault.message).toContain(cause);
});

test("a higher format is newer than the tool, not damaged", () => {
  const { path, bytes } = report();
  const newer = Buffer.from(
    bytes
      .toString()
      .replace(/"format":\d/, '"format":3')
      .replace("surface:", "future:"),
  );
  expect(decodeRecord(path, newer).fault).toMatchObject({
    code: "record_too_new",
    message: expect.stringContaining("newer than this tool"),
  });
});

test("megabytes of one character are still only text", () => {
  for (const evidence of [`\`${"<".repeat(6e6)}`, `&${"a".repeat(6e6)}`, ` ${"#".repeat(6e6)}x`]) {
    const { path, bytes } = report({ ...PLAIN, evidence });
    expect(decodeRecord(path, bytes).record.authority.findings[0].evidence === evidence).toBe(true);
  }
});
