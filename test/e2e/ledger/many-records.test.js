import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { largeLedger } from "../../support/large-ledger.js";
import { cli, DECISION, Repo, result, scratch } from "../../support/repo.js";

/** Runs the command, and counts the times that it ran one Git command. */
async function traced(repo, gitCommand, ...args) {
  const trace = join(scratch(), "trace");
  const ran = await cli(repo.dir, [...args, "--json"], { env: { GIT_TRACE: trace } });
  return { ...ran, times: readFileSync(trace, "utf8").split(`built-in: git ${gitCommand} `).length - 1 };
}

test("a first sync is one push, which leaves out a withdrawn record and a ref that is no anchor", async () => {
  const repo = await largeLedger();
  const origin = repo.publish();
  const { report_sha256: record } = await repo.retain(result(), "--goal", "g");
  const withdrawn = (await repo.run("show", record)).json.refs.at(-1);
  await repo.run("override", record, "--withdraw", ...DECISION);
  const stray = `${repo.anchors().find((name) => name !== withdrawn)}-stray`;
  repo.git("update-ref", stray, "HEAD");
  const wanted = repo.anchors().filter((name) => name !== withdrawn && name !== stray);
  expect(wanted).toHaveLength(201);

  const { json, times } = await traced(repo, "push", "sync");
  expect([json.pushed.sort(), origin.anchors(), times]).toEqual([wanted, wanted, 1]);
});

test("a blob-less clone fetches the records that it lacks in one go, and needs no remote for the rest", async () => {
  const origin = Repo.withChange({ settings: { ref: "ledger" } });
  origin.git("config", "uploadpack.allowFilter", "true");
  for (const goal of ["a", "b", "c", "d"]) await origin.retain(result(), "--goal", goal);
  const clone = origin.clone("--filter=blob:none");
  expect(await traced(clone, "fetch", "check", "--base", "origin/main")).toMatchObject({ code: 0, times: 1 });

  const [known] = origin.reports("ledger");
  await origin.retain(result(), "--goal", "e");
  clone.git("fetch", "-q");
  clone.git("remote", "set-url", "origin", scratch());
  expect((await clone.run("show", known)).json).toMatchObject({ verdict: "clean" });
});
