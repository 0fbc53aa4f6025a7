import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { csvDocument } from "../../../src/util/csv.js";
import { ContractRepo, criticFinding, FILE } from "../../support/contract.js";
import { DAMAGED, dealResult, override, threeReviews } from "../../support/published.js";
import { finding, problemPaths, Repo, result } from "../../support/repo.js";

async function exported(repo, format, ...flags) {
  const { code, stdout, stderr } = await repo.runText("export", "--format", format, ...flags);
  expect(code, stderr).toBe(0);
  return stdout;
}

const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** RFC 4180, as a list of objects. */
function readCsv(text) {
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(bare ?? quoted.replaceAll('""', '"'));
    if (end !== ",") rows.push([]);
  }
  const [header, ...body] = rows.slice(0, -1);
  return body.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]])));
}

test("a lineage shows each finding as new, still open or gone, and every export agrees with `list`", async () => {
  const { repo, envelopes } = await threeReviews();
  const shown = (await repo.run("show", "--goal", "login")).json;
  expect(shown.findings.map(({ id, history }) => [id, history])).toEqual([
    ["no-reset", ["new", "still_open", "still_open"]],
    ["two-counters", [null, "new", "still_open"]],
    ["off-by-one", ["new", "gone", null]],
  ]);
  const text = (await repo.runText("show", envelopes[0].report_path, "--lineage")).stdout;
  expect(text).toContain("login: 3 reviews, 3 findings, 1 gone");
  expect(text).toMatch(
    /^new +still open +still open +open +critical, blocking +no-reset at src\/limit.js:1$/m,
  );
  expect((await repo.run("show", "--goal", "nothing")).json.error.code).toBe("record_not_found");

  await override(repo, envelopes[2]);
  await repo.retain(dealResult(), "--gate", "deal");
  repo.commit({ [DAMAGED]: "Not a record.\n" });
  expect((await repo.run("show", "--goal", "hosting-renewal")).json.records).toMatchObject([
    { gate: "deal" },
  ]);
  const before = repo.fingerprint();

  const listed = (await repo.run("list")).json.records;
  expect(listed).toHaveLength(6);
  expect(jsonLines(await exported(repo, "jsonl"))).toMatchObject(listed);

  const csv = (await repo.run("export", "--format", "CSV")).json;
  expect(csv).toMatchObject({ records: 6, findings: 5, warnings: [expect.stringContaining(DAMAGED)] });
  expect(readCsv(csv.document).map((row) => [row.finding_id, row.status, row.accepted_by].join())).toEqual([
    "off-by-one,new,",
    "no-reset,new,",
    "no-reset,still_open,",
    "two-counters,new,",
    "no-reset,still_open,Product owner",
  ]);

  const [run] = JSON.parse(await exported(repo, "sarif", "--latest", "--goal", "login")).runs;
  expect(run.results).toMatchObject([
    {
      ruleId: "spec",
      level: "error",
      suppressions: [{ justification: "Product owner (self-reported): Rare." }],
    },
    { ruleId: "simplify", suppressions: [], properties: { id: "two-counters", state: "open" } },
  ]);
  expect(run.invocations[0].toolExecutionNotifications[0].message.text).toContain(DAMAGED);

  const statements = jsonLines(await exported(repo, "in-toto"));
  expect(statements).toHaveLength(4);
  expect(statements.find(({ predicate }) => predicate.sha256 === envelopes[2].report_sha256)).toMatchObject({
    _type: "https://in-toto.io/Statement/v1",
    subject: [{ name: "src/limit.js", digest: { gitBlob: repo.head("HEAD:src/limit.js") } }],
    predicate: { verdict: "blocked", overridden: true, passes: true },
  });
  expect(repo.fingerprint()).toEqual(before);

  await override(repo, envelopes[0], "--withdraw");
  expect(await exported(repo, "jsonl", "--record", envelopes[0].report_path)).not.toContain("sixth try");
});

test("exported SARIF, fed back as candidates, gives one for each finding at the same line", async () => {
  const repo = Repo.withChange();
  const odd = "src/a b#ü%41.js";
  repo.commit({ [odd]: "line\n".repeat(9), "src/limit.js": "line\n".repeat(9) });
  const places = {
    "src/limit.js:3-5": "src/limit.js:3",
    "`src/limit.js`, line 3": "src/limit.js:3",
    "./src/limit.js#L7": "src/limit.js:7",
    [`${odd}:9`]: `${odd}:9`,
    [odd]: `${odd}:1`,
    "the whole change": null,
  };
  const impact = "It returns {0} for {}.";
  await repo.retain(
    result(Object.keys(places).map((location) => finding({ location, impact }))),
    "--goal",
    "g",
  );
  const sarif = await exported(repo, "sarif");
  const { results } = JSON.parse(sarif).runs[0];
  expect(results[0].locations[0].physicalLocation.region).toEqual({ startLine: 3, endLine: 5 });
  expect(results[3].locations[0].physicalLocation.artifactLocation.uri).toBe("src/a%20b%23%C3%BC%2541.js");

  repo.commit({ [odd]: "mended\n".repeat(9), "src/limit.js": "mended\n".repeat(9) });
  repo.put({ "out.sarif": sarif });
  const flags = ["--goal", "g", "--candidates", "out.sarif"];
  const unsettled = (await repo.write(result(), ...flags)).json.error.problems;
  const dispositions = unsettled.map(({ message }) => ({
    candidate: /candidate (\S+)/.exec(message)[1],
    outcome: "rejected",
    reason: "It is mended.",
  }));
  const second = await repo.retain(result([], { dispositions }), ...flags);
  const { candidates } = repo.record(second.report_path).annex;
  expect(candidates.map(({ location }) => location)).toEqual(Object.values(places));
  expect(new Set(candidates.map(({ title }) => title))).toEqual(new Set([impact]));
});

test("a Statement names a standalone file by its SHA-256, and has a subject when a change only deletes", async () => {
  const repo = Repo.withChange();
  repo.commit({ "src/limit.js": null });
  const deletion = await repo.retain(result(), "--goal", "g");
  await repo.retain(result(), "--file", "SPEC.md");
  const subjects = jsonLines(await exported(repo, "in-toto")).map(({ subject }) => subject);
  expect(subjects).toContainEqual([{ name: "snapshot", digest: { sha256: deletion.snapshot_hash } }]);
  expect(subjects).toContainEqual([
    {
      name: "SPEC.md",
      digest: { sha256: hash("sha256", repo.read("SPEC.md")), gitBlob: repo.head("HEAD:SPEC.md") },
    },
  ]);
});

test("an empty ledger gives valid empty documents, and bad flags are named", async () => {
  const repo = Repo.withChange();
  expect(JSON.parse(await exported(repo, "sarif")).runs[0].results).toEqual([]);
  expect(await exported(repo, "csv")).toMatch(
    /^reviewed_at,.*,record_sha256,state,verified_by,accepted_verified,not_counted,first_raised_at,first_reviewer\r\n$/,
  );
  for (const [flags, paths] of [
    [[], ["--format"]],
    [
      ["--format", "xml", "--since", "yesterday"],
      ["--format", "--since"],
    ],
  ]) {
    const refused = await repo.run("export", ...flags);
    expect([refused.code, problemPaths(refused)]).toEqual([2, paths]);
  }
});

test.each([
  ["=1+1", "'=1+1"],
  ["+1", "'+1"],
  ["-1+1", "'-1+1"],
  ["@SUM(A1)", "'@SUM(A1)"],
  ["  =1+1", "'  =1+1"],
  ["＝1+1", "'＝1+1"],
  ["\r=1+1", "'\n'=1+1"],
  ["a;=1+1", "a;'=1+1"],
  ['say "a, b"\r\n- and c', 'say "a, b"\n- and c'],
  ["a = b\u001b[0m", "a = b\\u001b[0m"],
])("the CSV cell %j reads as the text %j", (cell, text) => {
  expect(readCsv(csvDocument(["cell", "next"], [[cell, "x"]]))).toEqual([{ cell: text, next: "x" }]);
});

test("a contract's findings are exported on its file, and an acknowledged one as suppressed", async () => {
  const contract = new ContractRepo();
  contract.answer("edge-cases", [criticFinding("edge-cases", { severity: "blocker" })]);
  expect((await contract.run("verify")).code).toBe(1);
  const [{ id }] = contract.findings.findings;
  const closed = await contract.run("acknowledge", id, "--owner", "Product owner", "--rationale", "Rare.");
  expect(closed.code, closed.stdout).toBe(0);
  expect(readCsv(await exported(contract.repo, "csv"))).toMatchObject(
    ["open", "acknowledged"].map((status) => ({ gate: "contract", finding_id: id, location: "B1", status })),
  );
  expect(JSON.parse(await exported(contract.repo, "sarif", "--latest")).runs[0].results).toMatchObject([
    {
      ruleId: "contract-edge-cases",
      level: "error",
      locations: [{ physicalLocation: { artifactLocation: { uri: FILE } } }],
      suppressions: [{ status: "accepted" }],
    },
  ]);
});
