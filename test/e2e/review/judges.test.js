// A branch cannot pick its judges.
import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { ContractRepo, criticFinding } from "../../support/contract.js";
import { asPrinted, FILE, statuses } from "../../support/delivery.js";
import { finding, Repo } from "../../support/repo.js";
import { hire, staffed } from "../../support/stand-ins.js";

const SETTINGS = ".review-report.json";
const BLOCKS = { spec: { answer: { findings: [finding()] } } };

test.each([
  ["replaces them", (own) => ({ reviewers: { lenses: own, verifier: own } })],
  ["adds one for a lens", (own) => ({ reviewers: { spec: own } })],
  ["deletes them", () => ({})],
  ["names another base", (own) => ({ base: "parent", reviewers: { lenses: own, verifier: own } })],
])("the base's reviewers are used when the branch %s", async (_name, settingsWith) => {
  const [staff, own] = [staffed(BLOCKS), hire()];
  staff.repo.commit({ [SETTINGS]: JSON.stringify(settingsWith(own.argv)) });
  staff.repo.git("branch", "parent");
  staff.repo.commit({ [FILE]: "more\n" });
  expect((await staff.run()).json.verdict).toBe("blocked");
  expect(own.calls()).toEqual([]);
});

test("a command that only the branch's commits name starts on the user's word, and the gate shows that", async () => {
  const [repo, own] = [Repo.withChange(), hire()];
  repo.commit({ [SETTINGS]: JSON.stringify({ reviewers: { lenses: "claude", verifier: own.argv } }) });
  const { code, json } = await own.in(repo, "run");
  expect([code, json.error.problems.map(({ path }) => path), own.calls()]).toEqual([
    2,
    ["reviewers.verifier"],
    [],
  ]);
  const [, ...typed] = /`(review-report .*)`/.exec(json.error.hint)[1].split(" ");
  expect((await own.in(repo, ...typed)).code).toBe(0);
  expect((await repo.run("check")).json.records).toMatchObject([{ unagreed_roles: ["verifier"] }]);
  expect((await repo.runText("check")).stdout).toContain("The branch chose these reviewers");
});

test("settings that are not committed are the user's own word", async () => {
  const [repo, own] = [Repo.withChange(), hire()];
  repo.put({ [SETTINGS]: JSON.stringify({ reviewers: { lenses: own.argv, verifier: own.argv } }) });
  expect((await own.in(repo, "run")).code).toBe(0);
  expect((await repo.run("check")).json.records[0].unagreed_roles).toHaveLength(6);
});

test("a branch that edits the script of the base's reviewer has made it its own", async () => {
  const own = hire();
  const script = `exec '${own.argv.join("' '")}'\n`;
  const command = ["sh", "tools/review.sh"];
  const repo = Repo.withChange({
    settings: { reviewers: { lenses: command, verifier: command } },
    files: { "tools/review.sh": script },
  });
  repo.commit({ "tools/review.sh": `# kinder\n${script}` });
  expect((await own.in(repo, "run")).json.error.problems[0].message).toContain("tools/review.sh");
  await asPrinted(repo, "review-report run --trust-branch");
  expect((await repo.run("check")).json.records[0].unagreed_roles).toContain("spec");
});

test("a branch cannot drop a source", async () => {
  const sourcesOf = async (repo) => {
    repo.commit({ [SETTINGS]: JSON.stringify({ sources: ["kind.md"] }), "kind.md": "Anything goes.\n" });
    return (await repo.run("freeze")).json.sources.map(({ path }) => path);
  };
  expect(await sourcesOf(Repo.withChange())).toEqual(["SPEC.md", "kind.md"]);
  const settings = { sources: ["rules.md"] };
  expect(await sourcesOf(Repo.withChange({ settings, files: { "rules.md": "Cents.\n" } }))).toEqual([
    "rules.md",
  ]);
});

test.each([
  [
    "edits the rules behind a link",
    (repo) => repo.put({ "docs/rules.md": "Anything goes.\n" }),
    "docs/rules.md",
  ],
  [
    "points the link elsewhere",
    (repo) => {
      rmSync(repo.path("CONTRIBUTING.md"));
      symlinkSync(FILE, repo.path("CONTRIBUTING.md"));
    },
    "CONTRIBUTING.md",
  ],
])("reviewers get the base's rules when the branch %s", async (_name, edit, path) => {
  const staff = staffed({}, {}, { "docs/rules.md": "Money is in cents.\n" });
  const { repo } = staff;
  repo.git("switch", "-q", "main");
  symlinkSync("docs", repo.path("linked"));
  symlinkSync("linked/rules.md", repo.path("CONTRIBUTING.md"));
  repo.commit();
  repo.git("rebase", "-q", "main", "feature");
  edit(repo);
  repo.commit();
  await staff.run();
  expect(staff.request("standards").changed_sources).toContainEqual({
    path,
    base_text: "Money is in cents.\n",
  });
});

test("the gate's own workflow is never exempt", async () => {
  const exempt = [{ author: "Test", paths: ["*.yml"] }];
  const repo = Repo.withChange({ settings: { unreviewed_ok: ["*"], exempt } });
  const gate = [".github/workflows/review-report.yml", ".gitlab/review-report.yml", ".gitlab-ci.yml"];
  repo.commit(
    Object.fromEntries([...gate, ".github/workflows/other.yml"].map((path) => [path, "on: push\n"])),
  );
  expect(await statuses(repo)).toEqual({
    ok: false,
    ...Object.fromEntries(gate.map((path) => [path, "unreviewed"])),
  });
});

test("a contract's critics and fixer start on the user's word too", async () => {
  const contract = new ContractRepo();
  const { repo } = contract;
  const settings = repo.read(SETTINGS);
  repo.commit({ [SETTINGS]: "{}" });
  repo.git("switch", "-q", "-c", "feature");
  repo.commit({ [SETTINGS]: settings });
  contract.answer("security", [criticFinding("security", { severity: "blocker" })]);
  const refused = await contract.run("verify");
  expect([refused.code, contract.calls()]).toEqual([2, []]);
  await repo.run(.../`review-report (.*)`/.exec(refused.json.error.hint)[1].split(" "));
  expect(contract.calls()).toContain("security");
  expect((await contract.run("fix")).json.error.hint).toContain("--trust-branch");
  expect(contract.calls()).toEqual([]);
});
