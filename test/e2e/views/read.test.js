import { expect, test } from "vitest";
import { finding, Repo, result } from "../../support/repo.js";

test("list filters by goal, gate, date and verdict, and show takes a path or a hash prefix", async () => {
  const repo = Repo.withChange();
  const standalone = await repo.retain(
    result([finding({ return_route: "docs_ingest" })]),
    "--file",
    "SPEC.md",
  );
  const blocked = await repo.retain(result([finding()]), "--goal", "g");
  const list = async (...flags) =>
    (await repo.run("list", ...flags)).json.records.map(({ path }) => path).sort();
  expect(await list("--gate", "five-lens", "--since", "2020-01-01")).toEqual([
    standalone.report_path,
    blocked.report_path,
  ]);
  expect(await list("--goal", "g")).toEqual([blocked.report_path]);
  expect(await list("--verdict", "Findings")).toEqual([standalone.report_path]);
  expect(await list("--until", "2020-01-01")).toEqual([]);
  expect((await repo.run("export", "--format", "csv", "--verdict", "blocekd")).json.warnings).toEqual([
    'No record has the verdict "blocekd". The ledger has: blocked, findings.',
  ]);
  expect((await repo.run("list", "--since", "2026-02-30")).code).toBe(2);

  const shown = (await repo.run("show", blocked.report_sha256.slice(0, 8))).json;
  expect(shown).toMatchObject({
    path: blocked.report_path,
    verdict: "blocked",
    passes: false,
    findings: [finding()],
  });
  expect((await repo.runText("show", standalone.report_path)).stdout).toContain("**Verdict: not blocked.**");
  expect((await repo.run("show", "0000000000")).code).toBe(2);
});

test("verify checks a record against its anchor and its file, and an envelope against Git", async () => {
  const repo = Repo.withChange();
  const envelope = await repo.retain(result([finding()]), "--goal", "g");
  const { report_path: path } = envelope;
  const verifyEnvelope = async (place, changes) => {
    place.put({ ".git/envelope.json": JSON.stringify({ ...envelope, ...changes }) });
    return (await place.run("verify", "--envelope", ".git/envelope.json")).json.problems.map(
      ({ code }) => code,
    );
  };
  expect((await repo.run("verify", path)).json).toEqual({ ok: true, records: 1, problems: [], warnings: [] });
  expect(await verifyEnvelope(repo, {})).toEqual([]);
  expect(await verifyEnvelope(repo.clone("-b", "main"), {})).toEqual([]);
  expect(await verifyEnvelope(repo, { report_sha256: "0".repeat(64) })).toEqual(["bytes_differ"]);
  expect(await verifyEnvelope(repo, { verified_ref: "refs/heads/main" })).toEqual(["commit_not_in_ref"]);
  expect(await verifyEnvelope(repo, { finding_ids: [] })).toEqual(["envelope_mismatch"]);

  repo.put({ [path]: repo.read(path).replaceAll("sixth", "fifth") });
  expect(await repo.run("verify", path)).toMatchObject({
    code: 1,
    json: { problems: [{ code: "record_modified" }] },
  });
  repo.commit();
  expect(await repo.run("verify", path)).toMatchObject({
    code: 1,
    json: { problems: [{ code: "record_modified" }] },
  });
  expect(await repo.status("--goal", "g")).toMatchObject({
    review_count: 1,
    open_findings: [finding()],
    warnings: [expect.stringContaining("and the original counts")],
  });
});

test("a damaged record that neither an anchor nor history restores is listed as damaged, and stops its lineage", async () => {
  const origin = Repo.withChange();
  const { report_path: path } = await origin.retain(result([finding()]), "--goal", "g");
  origin.put({
    [path]: origin.read(path).replace('"spec":"findings"', '"spec":"clean"'),
    "src/limit.js": "fixed\n",
  });
  origin.git("commit", "-q", "--all", "--amend", "--no-edit");
  const clone = origin.clone();
  expect((await clone.run("list")).json.records).toMatchObject([{ path, verdict: "damaged", passes: false }]);
  expect(await clone.write(result(), "--goal", "g", "--base", "origin/main")).toMatchObject({
    code: 7,
    json: { error: { code: "damaged_record" } },
  });
});

test("show prints a finding's text as it was typed, without the page's escapes", async () => {
  const repo = Repo.withChange();
  const impact = "=SUM(1) <i> a_b* &amp; C:\\x `a\\*b` `c &lt; d`";
  const { report_path } = await repo.retain(result([finding({ impact })]), "--goal", "g");
  expect((await repo.runText("show", report_path)).stdout).toContain(impact);
});
