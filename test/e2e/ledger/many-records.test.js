import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as rr from "../../../dist/library/index.js";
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

test("a large sync never sends a withdrawn record on, although the remote's first address has it", async () => {
  const repo = await largeLedger();
  const [origin, mirror] = [repo.publish(), Repo.init("--bare")];
  const { report_sha256: record } = await repo.retain(result(), "--goal", "g");
  const withdrawn = (await repo.run("show", record)).json.refs.at(-1);
  repo.git("push", "-q", "origin", withdrawn);
  await repo.run("override", record, "--withdraw", ...DECISION);
  for (const { dir } of [origin, mirror]) repo.git("remote", "set-url", "--add", "--push", "origin", dir);
  repo.git("push", "-q", "origin", "main", "feature~2:refs/heads/feature");

  await repo.run("sync");
  expect(mirror.anchors()).toEqual(repo.anchors().filter((name) => name !== withdrawn));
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

test("the gate finds the one merged record that blocked the same content, and the one that covered it", async () => {
  const repo = await largeLedger();
  const { records } = await rr.listRecords({ cwd: repo.dir });
  for (const [verdict, status] of [
    ["blocked", "blocked"],
    ["clean", "reviewed"],
  ]) {
    const old = records.find((one) => one.verdict === verdict && one.review_ordinal === 1);
    const [{ path, old_id, new_id }] = (await rr.showRecord({ cwd: repo.dir, record: old.path })).annex
      .manifest;
    const text = (blob) => `${repo.git("cat-file", "blob", blob)}\n`;
    repo.git("switch", "-q", "--detach", "main");
    repo.commit({ [path]: text(old_id) });
    const base = repo.head();
    repo.commit({ [path]: text(new_id) });
    expect((await rr.checkChange({ cwd: repo.dir, base })).files).toMatchObject([
      { path, status, record: old.path },
    ]);
  }
});

test("check --each prints every row of a long history, and fails an altered copy of a record that it has read", async () => {
  const repo = await largeLedger();
  const [first] = repo.reports();
  const copy = first.replace(/\d{4}-\d\d/, "2026-01");
  repo.commit({ [copy]: repo.read(first).replace("The change was read", "Nothing was read") });

  const { json } = await repo.run("check", "--each");
  expect(json).toEqual(await rr.checkEachCommit({ cwd: repo.dir }));
  expect(json.commits.filter(({ status }) => status === "ignored")).toHaveLength(200);
  expect(json.commits.at(-1).files).toMatchObject([{ path: copy, status: "unreviewed" }]);
  const { stdout } = await cli(repo.dir, ["check", "--each", "--format", "csv"]);
  expect(stdout.match(/^"?[0-9a-f]{40}/gm)).toHaveLength(403);
});
