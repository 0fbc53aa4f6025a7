import { describe, expect, test } from "vitest";
import { finding, Repo, result } from "../../support/repo.js";

const numbered = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, at) => `line ${from + at}\n`).join("");
const debt = (more) => finding({ return_route: "debt_follow_up", ...more });
const shown = async (repo, format, ...flags) =>
  (await repo.runText("check", "--format", format, ...flags)).stdout;
const places = (findings) =>
  Object.fromEntries(
    findings.map(({ id, place }) => [
      id,
      place && `${place.path} ${place.line} ${place.end_line} ${place.lines}`,
    ]),
  );

/** A change to lines 20 and 21 of a file of 30, reviewed. */
async function reviewed(findings) {
  const repo = Repo.init();
  repo.commit({ "a.js": numbered(1, 30), "other.js": numbered(1, 5) });
  repo.git("switch", "-q", "-c", "feature");
  repo.commit({ "a.js": numbered(1, 30).replace("line 20\nline 21", "new 20\nnew 21") });
  await repo.retain(result(findings), "--goal", "g");
  return repo;
}

describe("a finding is at the head's lines", () => {
  test("in every format, after a rebase onto a base that moved and renamed its file, in a clone without the reviewed text", async () => {
    const repo = await reviewed([
      finding({ id: "off", location: "a.js:20-21" }),
      debt({ id: "beside", severity: "low", location: "other.js:2" }),
    ]);
    repo.git("switch", "-q", "main");
    repo.commit({ "a.js": null, "b.js": `x\ny\nz\n${numbered(1, 30)}`, "other.js": `x\n${numbered(1, 5)}` });
    const reviewedBlob = repo.head("feature:a.js");
    repo.git("rebase", "-q", "main", "feature");
    const clone = repo.clone();
    expect(() => clone.git("cat-file", "-e", reviewedBlob)).toThrow();

    const base = ["--base", "origin/main"];
    expect(places((await clone.run("check", ...base)).json.findings)).toEqual({
      off: "b.js 23 24 same",
      beside: "other.js 3 3 same",
    });
    expect(await shown(clone, "text", ...base)).toMatch(/^Next: .*^1\. b.js:23-24 .*Evidence: The count/ms);
    expect(await shown(clone, "github", ...base)).toMatch(
      /^::error file=b.js,line=23,endLine=24,.*^::warning file=other.js,line=3,/ms,
    );
    expect(await shown(clone, "markdown", ...base)).toMatch(
      /### Blockers.*`b.js:23-24`.*### Findings that do not block.*`other.js:3`/s,
    );
    expect(JSON.parse(await shown(clone, "gitlab", ...base))).toMatchObject([
      {
        severity: "blocker",
        check_name: "review-report/spec",
        location: { path: "b.js", lines: { begin: 23 } },
      },
      { severity: "info", location: { path: "other.js", lines: { begin: 3 } } },
      { severity: "info", check_name: "review-report/record" },
    ]);
  });

  test("or says that its lines are edited, gone or unknown, and never guesses", async () => {
    const cited = {
      kept: "a.js:25",
      edited: "a.js:20",
      gone: "a.js:3",
      part: "a.js:3-5",
      past: "a.js:99",
      file: "a.js",
      two: "a.js, other.js:4",
      whole: "the whole change",
    };
    const repo = await reviewed(Object.entries(cited).map(([id, location]) => debt({ id, location })));
    repo.commit({ "a.js": repo.read("a.js").replace("line 3\nline 4\n", "").replace("new 20", "newer 20") });
    expect(places((await repo.run("check")).json.findings)).toEqual({
      kept: "a.js 23 23 same",
      edited: "a.js 18 18 edited",
      gone: "a.js null null gone",
      part: "a.js 3 3 edited",
      past: "a.js null null unknown",
      file: "a.js null null null",
      two: "a.js null null null",
      whole: null,
    });
    const report = JSON.parse(await shown(repo, "gitlab"));
    expect(new Set(report.map(({ fingerprint }) => fingerprint)).size).toBe(10);
    expect(report.at(-2).location).toEqual({ path: repo.reports()[0], lines: { begin: 1 } });

    repo.git("reset", "-q", "--soft", "main");
    repo.commit();
    const squashed = repo.clone();
    expect(await shown(squashed, "github", "--base", "origin/main")).toMatch(
      /^::warning file=a.js,title=[^:]*\(kept\)::.*Where: a.js \(line 25 in the review, not found here\)$/m,
    );
  });

  test("in the export of the open findings, which has each once, and none that is closed or another branch's", async () => {
    const repo = await reviewed([
      finding({ id: "fixed", location: "a.js:21" }),
      debt({ id: "repeated", location: "a.js:20" }),
      debt({ id: "left", location: "a.js:20" }),
      debt({ id: "accepted", location: "a.js:1" }),
    ]);
    repo.commit({ "a.js": repo.read("a.js").replace("new 21", "mended 21") });
    await repo.retain(
      result([debt({ id: "repeated", location: "a.js:20" }), debt({ id: "whole", location: "all" })]),
      "--goal",
      "g",
    );
    await repo.run("findings", "accept", "accepted", "--owner", "Lead", "--reason", "Known.");
    expect((await repo.run("findings")).json.findings).toHaveLength(3);
    repo.git("switch", "-q", "-c", "unmerged", "main");
    repo.commit({ "other.js": "x\n" });
    await repo.retain(result([finding({ id: "elsewhere", location: "other.js:1" })]), "--goal", "other");
    repo.git("switch", "-q", "main");
    repo.git("merge", "-q", "feature");
    repo.commit({ "a.js": null, "moved.js": `x\n${repo.read("a.js")}` });

    const [{ results }] = JSON.parse(
      (await repo.runText("export", "--format", "sarif", "--open")).stdout,
    ).runs;
    const at = ({ properties, locations: [{ physicalLocation: place }] }) =>
      `${properties.id} ${place.artifactLocation.uri.replace(/^reports.*/, "report")} ${place.region.startLine}`;
    expect(results.map(at).sort()).toEqual(["left moved.js 21", "repeated moved.js 21", "whole report 1"]);
    expect(new Set(results.flatMap((one) => Object.values(one.partialFingerprints))).size).toBe(3);
  });
});

test("a new file's findings stay open when it is both renamed and edited", async () => {
  const repo = Repo.withChange();
  repo.commit({ "new.js": numbered(1, 30) });
  await repo.retain(result([finding({ id: "bug", location: "new.js:10" })]), "--goal", "g");
  repo.git("reset", "-q", "--soft", "main");
  repo.commit({ "new.js": null, "moved.js": `x\n${numbered(1, 30)}` });
  expect((await repo.run("freeze")).json.open_findings).toMatchObject([{ id: "bug" }]);
  const { findings } = (await repo.run("check")).json;
  expect([findings[0].state, places(findings)]).toEqual(["open", { bug: "moved.js 11 11 same" }]);
  await repo.run("approve", "--goal", "g", "--owner", "Lead", "--rationale", "Fine.");
  expect((await repo.run("check")).json.findings).toMatchObject([{ state: "fixed_unreviewed" }]);
});

test("a finding that quotes a clean report is still listed", async () => {
  const repo = await reviewed([debt({ evidence: 'It says `"findings":[],"routing"`.' })]);
  expect((await repo.run("findings")).json.findings).toHaveLength(1);
});
