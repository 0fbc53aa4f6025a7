import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { PlaceLinks } from "../../../src/records/place-links.js";
import { sealBundle, sealDelivery } from "../../../src/records/snapshot.js";

const COMMIT = "2".repeat(40);
const ODD = "app/[id] (é)/100%.js";
const MODES = {
  "src/a.js": "100644",
  "README.md": "100644",
  [ODD]: "100755",
  "C#/a.cs": "100644",
  "why?.js": "100644",
  "gone.js": "000000",
  vendored: "160000",
};

function linksOf({ head = COMMIT, ledger = null } = {}) {
  const ids = { old_mode: "100644", old_id: "a".repeat(40), new_id: "b".repeat(40) };
  const manifest = Object.entries(MODES).map(([path, new_mode]) => ({ path, new_mode, ...ids }));
  const place = {
    locator: "repo:.",
    actual_base_ref: "main",
    fixed_point_sha: "1".repeat(40),
    head_identity: head,
  };
  return new PlaceLinks(sealDelivery(place, manifest, "bounds", []), ledger);
}

/** Where a browser goes, once the host has put the address of the branch before the link. */
function followed(markdown, branch = "main") {
  const href = /href="(.*?)"/.exec(new MarkdownIt().renderInline(markdown))?.[1];
  return (
    href && new URL(`https://host.test/o/r/blob/${branch}${href}`).href.replace("https://host.test/o/r/", "")
  );
}

test.each([
  ["src/a.js:12-14", "src/a.js#L12-L14"],
  ["./src/a.js, line 3", "src/a.js#L3"],
  ["src/a.js (the loop)", "src/a.js"],
  ["src/a.js, other.js:3", "src/a.js"],
  ["README.md:2", "README.md?plain=1#L2"],
  [`${ODD}:1`, "app/%5Bid%5D%20%28%C3%A9%29/100%25.js#L1"],
  ["src/a.js:1 `](https://evil.test) <b>", "src/a.js#L1"],
])("%s leads to the reviewed commit", (location, address) => {
  expect(followed(linksOf().to(location))).toBe(`blob/${COMMIT}/${address}`);
});

test("a link climbs out of a ledger branch whose name has slashes", () => {
  const link = linksOf({ ledger: "refs/heads/meta/reviews" }).to("src/a.js:1");
  expect(followed(link, "meta/reviews")).toBe(`blob/${COMMIT}/src/a.js#L1`);
});

test.each(["gone.js:1", "vendored", "other.js:1", "The whole change", "C#/a.cs:1", "why?.js:1"])(
  "%s is text",
  (location) => {
    const links = linksOf();
    expect([links.to(location), links.footnote()]).toEqual([`\`${location}\``, ""]);
  },
);

test("what no commit is known to hold is text", () => {
  const files = sealBundle(
    "artifact:src",
    [{ path: "src/a.js", sha256: "0".repeat(64), id: COMMIT }],
    null,
    [],
  );
  for (const links of [linksOf({ head: `worktree:${COMMIT}` }), new PlaceLinks(files, null)])
    expect(links.to("src/a.js:1")).toBe("`src/a.js:1`");
});

test("each linked file gets one empty link, by which GitLab looks up its bare path", () => {
  const links = linksOf();
  for (const location of ["src/a.js:1", "src/a.js:9"]) links.to(location);
  expect(links.footnote().split("\n").slice(1)).toEqual([`[](/%2F../../blob/${COMMIT}/src/a.js)`]);
});
