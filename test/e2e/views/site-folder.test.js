import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAMAGED, override } from "../../support/published.js";
import { finding, problemPaths, Repo, result, scratch } from "../../support/repo.js";
import { publish, textsIn } from "../../support/site.js";

test("--out never takes a folder that the site did not make", async () => {
  const repo = Repo.withChange();
  const folder = scratch();
  writeFileSync(join(folder, "index.html"), "mine");
  const before = repo.fingerprint();
  for (const out of [folder, join(folder, "index.html"), ".", "src", ".git", ""]) {
    const refused = await repo.run("site", "--out", out);
    expect([refused.code, problemPaths(refused)], out).toEqual([2, ["--out"]]);
  }
  expect(textsIn(folder)).toEqual(["mine"]);
  expect(repo.fingerprint()).toEqual(before);

  const out = join(folder, "empty");
  mkdirSync(out);
  expect(await publish(repo, { out })).toMatchObject({ records: 0, audit_ok: true });
});

test("publishing again drops what is withdrawn or gone, and keeps other people's files", async () => {
  const repo = Repo.withChange();
  const envelope = await repo.retain(result([finding({ evidence: "The word is zanzibar." })]), "--goal", "g");
  repo.commit({ [DAMAGED]: "Not a record.\n" });
  const { out } = await publish(repo);
  expect(textsIn(out).join()).toContain("zanzibar");

  const outside = join(scratch(), "notes.txt");
  writeFileSync(outside, "mine");
  writeFileSync(join(out, "records", "notes.html"), "also mine");
  // An earlier release, and a longer list, left these.
  new Repo(out).put({ "assets/search.js": "zanzibar", "records-2.html": "zanzibar" });
  new Repo(out).put({ "audit.html": null });
  symlinkSync(outside, join(out, "audit.html"));
  repo.git("reset", "-q", "--hard", "HEAD~");
  expect((await override(repo, envelope, "--withdraw")).code).toBe(0);
  expect(await publish(repo, { out })).toMatchObject({ records: 2, lineages: 1, damaged: 0 });
  expect(textsIn(out).join()).not.toMatch(/zanzibar|torn-/);
  expect(textsIn(out)).toContain("also mine");
  expect(readFileSync(outside, "utf8")).toBe("mine");
});

test("cycles with the same bytes or no date each get a page, and go by their number", async () => {
  const folder = "kitty-specs/m/tasks";
  const overridden = "review_artifact_override_actor: Lead\nreview_artifact_override_reason: Known.";
  const repo = Repo.withChange({
    files: {
      [`${folder}/a/review-cycle-2.md`]: `---\nverdict: rejected\nreviewed_at: "2026-01-02"\n${overridden}\n---\nNo.\n`,
      [`${folder}/a/review-cycle-10.md`]: "Looks fine.\n",
      [`${folder}/b/review-cycle-10.md`]: "Looks fine.\n",
    },
  });
  const { out, records } = await publish(repo);
  expect([records, readdirSync(join(out, "records")).length]).toEqual([3, 3]);
  const timeline = textsIn(join(out, "lineages")).find((text) => text.includes("<h1>m/a</h1>"));
  expect(timeline).toMatch(/<ol.*>Cycle 2<.*>Decision <span[^>]*>accepted<.*>Cycle 10<.*undated/s);
  const latest = await repo.runText("export", "--format", "jsonl", "--latest", "--goal", "m/a");
  expect(JSON.parse(latest.stdout).cycle_number).toBe(10);
});
