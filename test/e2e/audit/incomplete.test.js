import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, cli, finding, Repo, result, scenario, scratch } from "../../support/repo.js";

const REFUSED = { code: 2, json: { error: { code: "incomplete_history" } } };

function follow(place, { json }) {
  const command = /`(.+?)`/
    .exec(json.error.hint)[1]
    .replace(/^review-report/, `"${process.execPath}" "${CLI}"`);
  execSync(command, { cwd: place.dir, stdio: "pipe" });
}

/** A blocked report whose page a later commit has edited. */
const edited = scenario(async () => {
  const repo = Repo.withChange();
  const envelope = await repo.retain(result([finding()]), "--goal", "g");
  const path = envelope.report_path;
  repo.commit({ [path]: repo.read(path).replaceAll("A sixth try gets through.", "No matter.") });
  return { repo, path, envelope };
});

test.each([[[]], [["--origin", "upstream"]], [["--bare"]], [["--mirror"]]])(
  "audit refuses a shallow clone %j, and finds the edit once its hint is followed",
  async (flags) => {
    const clone = (await edited()).repo.clone("--depth=1", ...flags);
    const checkpoint = join(scratch(), "checkpoint.json");
    for (const more of [["--reader", "isomorphic"], ["--require-signed"], ["--save-checkpoint", checkpoint]])
      expect(await clone.run("audit", ...more)).toMatchObject(REFUSED);
    expect(existsSync(checkpoint)).toBe(false);
    follow(clone, await clone.run("audit"));
    expect((await clone.run("audit")).json.problems.map(({ code }) => code)).toContain("record_modified");
  },
);

test("verify holds a record with no anchor against its history, and refuses where there is none", async () => {
  const { repo, path } = await edited();
  const clone = repo.clone("--depth=1");
  const refused = await clone.run("verify", path);
  expect(refused).toMatchObject(REFUSED);
  follow(clone, refused);
  expect(await clone.run("verify", path)).toMatchObject({
    code: 1,
    json: { problems: [{ code: "record_modified" }] },
  });
});

test("an envelope is verified only where its commit and that one's parent are", async () => {
  const { repo, envelope } = await edited();
  const verify = (depth) =>
    cli(repo.clone(`--depth=${depth}`).dir, ["verify", "--envelope", "-", "--json"], {
      input: JSON.stringify({ ...envelope, changed_paths: undefined }),
    });
  expect([await verify(1), await verify(2), await verify(3)]).toMatchObject([REFUSED, REFUSED, { code: 0 }]);
});

test("a missing review is no OK just because the anchors were never fetched", async () => {
  const repo = Repo.withChange();
  await repo.retain(result([finding()]), "--goal", "g");
  repo.git("reset", "-q", "--hard", "HEAD~");
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  await repo.retain(result(), "--goal", "g");
  const clone = repo.clone();
  const refused = await clone.run("audit");
  expect([refused, await clone.run("audit", "--reader", "isomorphic")]).toMatchObject([REFUSED, REFUSED]);
  expect(refused.json.error.problems[0].message).toContain("review 1 is missing");
  follow(clone, refused);
  expect((await clone.run("audit")).json).toMatchObject({ ok: true, records: 2 });
});

test("a site made in a shallow clone does not say that the audit passed", async () => {
  const out = join(scratch(), "site");
  const { json } = await (await edited()).repo.clone("--depth=1").run("site", "--out", out);
  expect(json.audit_ok).toBe(false);
  expect(readFileSync(join(out, "audit.html"), "utf8")).not.toContain("Audit passed");
});
