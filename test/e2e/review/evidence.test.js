import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { at, notesOf, planOf, sarif } from "../../support/evidence.js";
import { finding, PROJECT, problemPaths, Repo, result } from "../../support/repo.js";

describe("candidates", () => {
  test("write keeps each candidate with its disposition, and refuses any that has none", async () => {
    const repo = Repo.withChange();
    const scan = sarif({ results: [at({ uri: "src/limit.js" }, "Too many | <b>tries</b>")] });
    const review = { Findings: [{ Title: "Naming", Body: "Vague.", Priority: "p3", Confidence: 0.4 }] };
    repo.put({ "scan.sarif": JSON.stringify(scan), "review.json": JSON.stringify(review) });
    const flags = ["--goal", "g", "--worktree", "--candidates", "scan.sarif", "--candidates", "review.json"];
    const before = repo.fingerprint();
    const bare = await repo.write(result(), ...flags);
    const [first, second] = bare.json.error.problems.map(({ message }) => /c-\w+/.exec(message)[0]);
    const decided = (...dispositions) => result([finding({ id: "six" })], { dispositions });
    const accepted = { candidate: first, outcome: "Accepted", finding: "six" };
    const rejected = { candidate: second, outcome: "rejected", reason: "Taste." };

    const unfinished = decided({ ...accepted, finding: null }, { ...rejected, reason: " " });
    expect(problemPaths(await repo.write(unfinished, ...flags))).toEqual([
      "dispositions[0].finding",
      "dispositions[1].reason",
    ]);
    const wrong = decided({ ...accepted, finding: "ten" }, rejected, rejected, {
      ...rejected,
      candidate: "c-0",
    });
    expect(problemPaths(await repo.write(wrong, ...flags))).toEqual([
      "dispositions[0].finding",
      "dispositions[2].candidate",
      "dispositions[3].candidate",
    ]);
    expect(repo.fingerprint()).toEqual(before);

    const { report_path, finding_ids } = await repo.retain(decided(accepted, rejected), ...flags);
    const { annex, authority, page } = repo.record(report_path);
    expect([finding_ids, authority.normalized_target.inclusive_scope]).toEqual([["six"], ["src/limit.js"]]);
    expect(annex.candidates).toMatchObject([
      { location: "src/limit.js:1", disposition: { outcome: "accepted", finding: "six" } },
      { severity: "low", confidence: 0.4, disposition: { outcome: "rejected", reason: "Taste." } },
    ]);
    expect(page).toContain("Too many \\| &lt;b>tries");
    expect((await repo.retain(decided(accepted, rejected), ...flags)).reused).toBe(true);
  });
});

describe("skill evidence", () => {
  test("freeze shows what write will add, whatever the case of the file names", async () => {
    const repo = Repo.withChange({
      files: { "src/old.js": "1\n", "plan.md": planOf({ T1: ["tdd", "types"] }) },
    });
    repo.commit({ "implementation-notes.md": notesOf("| T1 | tdd | applied | `old.js` |") });
    expect((await repo.run("freeze", "--goal", "g")).json.computed_findings).toMatchObject([
      { location: "implementation-notes.md:7", return_route: "implementation" },
      { location: "plan.md:7", return_route: "docs_ingest" },
    ]);
  });

  test("plain write adds the findings, sets the lens, and is still a reuse when repeated", async () => {
    const repo = Repo.withChange({
      files: { "src/old.js": "1\n", "s/PLAN.md": planOf({ T1: ["tdd", "types", "seams"] }) },
    });
    const notes = notesOf("| T1 | tdd | applied | `limit.js` |\n| T1 | types | applied | `old.js` |");
    repo.commit({ "s/IMPLEMENTATION-NOTES.md": `\ufeff${notes.replaceAll("\n", "\r\n")}` });
    const envelope = await repo.retain(result(), "--goal", "g");
    const { authority, annex } = repo.record(envelope.report_path);
    expect([envelope.verdict, envelope.warnings, authority.lens_outcomes.skill_adherence]).toEqual([
      "blocked",
      [],
      "findings",
    ]);
    expect(authority.findings).toMatchObject([
      { severity: "medium", location: "s/IMPLEMENTATION-NOTES.md:8", return_route: "implementation" },
      { severity: "medium", location: "s/PLAN.md:9", return_route: "docs_ingest" },
    ]);
    expect(annex.skill_claims.map(({ result, finding }) => [result, finding])).toEqual([
      ["to_verify", undefined],
      ["contradicted", envelope.finding_ids[0]],
      ["missing", envelope.finding_ids[1]],
    ]);
    expect((await repo.retain(result(), "--goal", "g")).reused).toBe(true);

    // Changing the cited file mends the claim, and a reviewer cannot soften what is left.
    repo.commit({ "src/old.js": "2\n" });
    const softened = { ...authority.findings[1], severity: "low" };
    await repo.run("freeze", "--goal", "g");
    const second = await repo.retain(result([softened]), "--goal", "g");
    expect(second.warnings).toEqual([]);
    expect(repo.record(second.report_path).authority.findings).toEqual([authority.findings[1]]);
  });
});

describe("warnings", () => {
  test("a finding at a file or line that the snapshot lacks", async () => {
    const repo = Repo.withChange({ files: { "gone.js": "1\n" } });
    repo.commit({ "gone.js": null });
    const places = [
      "src/ghost.js:1",
      "src/limit.js:2",
      "./src/limit.js:1",
      "gone.js:1",
      "SPEC.md",
      "src/",
      "src/limit.js (tries)",
      "the whole change",
    ];
    const findings = places.map((location, index) => finding({ id: `f${index}`, location }));
    expect((await repo.retain(result(findings), "--goal", "g")).warnings).toEqual([
      "The finding f0 cites src/ghost.js:1, but what was reviewed has no such file.",
      "The finding f1 cites src/limit.js:2, but that file has 1 line as it was reviewed.",
      "The finding f4 cites SPEC.md, but that file is not part of this change.",
    ]);
  });

  test("a blocking finding that closed although its file did not change", async () => {
    const repo = Repo.withChange();
    repo.commit({ "src/other.js": "1\n" });
    const reworded = finding({ id: "reworded", lens: "standards" });
    const softened = finding({ id: "softened", lens: "architecture" });
    const first = [
      finding({ id: "dropped" }),
      finding({ id: "mended", location: "src/other.js:1" }),
      finding({ id: "minor", lens: "simplify", return_route: "debt_follow_up" }),
      reworded,
      softened,
    ];
    await repo.retain(result(first), "--goal", "g");
    repo.commit({ "src/other.js": "2\n" });
    const second = result(
      [
        { ...reworded, impact: "In other words." },
        { ...softened, return_route: "docs_ingest" },
      ],
      {
        resolved: [{ id: "dropped", note: "The caller checks it." }],
      },
    );
    const { warnings, report_path } = await repo.retain(second, "--goal", "g");
    expect(warnings).toEqual([
      expect.stringContaining(
        "dropped of review 1 is said to be resolved, although src/limit.js did not change",
      ),
      expect.stringContaining("softened of review 1 no longer blocks"),
    ]);
    expect(repo.record(report_path).page).toContain("**Warning:** The blocking finding dropped");
    expect((await repo.retain(second, "--goal", "g")).warnings).toEqual(warnings);
  });
});

test("the result in the agent skill is one that write retains", async () => {
  const repo = Repo.withChange();
  const [, example] = /\n( +```json\n[^`]+```)/.exec(
    readFileSync(join(PROJECT, "templates/skill/SKILL.md"), "utf8"),
  );
  const { snapshot_hash } = (await repo.run("freeze", "--goal", "g")).json;
  expect(await repo.retain(example.replace("HASH", snapshot_hash), "--goal", "g")).toMatchObject({
    finding_ids: ["sixth-try"],
    warnings: [],
  });
});
