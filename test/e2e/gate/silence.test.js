// What a later review must say of an open blocker.
import { expect, test } from "vitest";
import { BLOCKER, DEBT, FILE, findingStates, statuses } from "../../support/delivery.js";
import { finding, Repo, result } from "../../support/repo.js";
import { builtOnce, handIn } from "../../support/stages.js";
import { failures, hire, staffed } from "../../support/stand-ins.js";

const TEXT = "if (tries <= 5)\n  allow();\n";
const MENDED = [{ id: BLOCKER.id, note: "The caller counts from one." }];

async function block(repo) {
  await handIn(repo, { [FILE]: TEXT }, [BLOCKER]);
  return repo;
}

const blocked = builtOnce(() => block(Repo.withChange()));

async function expectSilenceRefused(repo) {
  expect((await repo.run("freeze", "--goal", "g")).json.must_answer).toEqual([BLOCKER.id]);
  const before = repo.anchors();
  const { code, json } = await repo.write(result(), "--goal", "g");
  expect([code, json.error.problems[0].message]).toEqual([2, expect.stringContaining(BLOCKER.id)]);
  expect(repo.anchors()).toEqual(before);
}

test.each([
  ["another file", { "NOTES.txt": "hi\n" }],
  ["a blank line", { [FILE]: `${TEXT}\n` }],
  ["other indents and line ends", { [FILE]: TEXT.replace("  ", "\t").replaceAll("\n", "\r\n") }],
  ["a mark that takes no room", { [FILE]: `\ufeff${TEXT}` }],
  ["a new name and a blank line", { [FILE]: null, "src/moved.js": `${TEXT}\n` }],
])("after %s, silence is refused and uses no review, and `resolved` is taken", async (_name, files) => {
  const repo = await blocked();
  repo.commit(files);
  await expectSilenceRefused(repo);
  expect(await handIn(repo, null, [], { resolved: MENDED })).toMatchObject({
    review_ordinal: 2,
    passes: true,
  });
});

test("after a real edit of its file, silence is a fix, until the blocked text is back but for white space", async () => {
  const repo = await blocked();
  await handIn(repo, { [FILE]: "if (tries < 5)\n  allow();\n" });
  expect(await findingStates(repo)).toEqual({ [BLOCKER.id]: "fixed" });
  repo.commit({ [FILE]: `${TEXT}\n` });
  await expectSilenceRefused(repo);
  expect((await handIn(repo, null, [BLOCKER])).passes).toBe(false);
});

test("a later report names an earlier finding by its id alone", async () => {
  const repo = await blocked();
  const { report_path, warnings } = await handIn(repo, { "b.js": "b\n" }, [], { resolved: MENDED });
  expect(warnings).toEqual([expect.stringContaining(BLOCKER.id)]);
  expect(repo.record(report_path).text).not.toContain(BLOCKER.impact);
});

test("a preset's verifier answers for every open blocker, and a command for those that need it", async () => {
  const silent = { verifier: { answer: { resolved: null } } };
  const staff = staffed(silent);
  const repo = await block(staff.repo);
  repo.commit({ [FILE]: "mended\n" });
  const preset = await hire(silent).in(repo, "run", "--goal", "g", "--with", "claude");
  expect([preset.code, failures(preset).verifier]).toEqual([5, expect.stringContaining(BLOCKER.id)]);

  repo.commit({ [FILE]: `${TEXT}\n` });
  expect(failures(await staff.run()).verifier).toContain(BLOCKER.id);
  repo.commit({ [FILE]: "mended\n" });
  expect((await staff.run()).json).toMatchObject({ review_ordinal: 2, passes: true });
});

test("a critical finding blocks with no settings, whatever its route", async () => {
  const repo = Repo.withChange();
  const envelope = await handIn(repo, null, [DEBT, finding({ ...DEBT, id: "lost", severity: "critical" })]);
  expect(envelope).toMatchObject({ verdict: "blocked", passes: false });
  expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "blocked" });
  expect((await repo.run("list")).json.records).toMatchObject([{ verdict: "blocked" }]);
});

test("a hint's NAME, WHY and WHEN decide nothing", async () => {
  const repo = await blocked();
  const [report] = repo.reports();
  const before = repo.anchors();
  const refused = async (...args) => (await repo.run(...args)).json.error.problems.map(({ path }) => path);
  expect(await refused("findings", "dismiss", BLOCKER.id, "--owner", "NAME", "--reason", "WHY")).toEqual([
    "--owner",
    "--reason",
  ]);
  expect(await refused("approve", "--owner", "Team lead", "--rationale", "<WHY>")).toEqual(["--rationale"]);
  expect(
    await refused(
      "override",
      report,
      "--owner",
      "Team lead",
      "--rationale",
      "Known.",
      "--reverse-if",
      "WHEN",
    ),
  ).toEqual(["--reverse-if"]);
  expect(repo.anchors()).toEqual(before);
});
