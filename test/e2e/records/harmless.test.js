// With no settings a report goes on the current branch, and no other tool there may mind it.
import { lint } from "markdownlint/sync";
import * as prettier from "prettier";
import { expect, test } from "vitest";
import { FILE, PERSON, review, statuses } from "../../support/delivery.js";
import { finding, Repo } from "../../support/repo.js";

const UNTIDY = finding({
  id: "untidy",
  evidence: "* One  \n\tTwo, at https://example.test/a_b\n\n```diff\n function f() {\n \n-  old(); \r\n```\n",
  suggestion: "trailing();  \n",
});

async function reviewed(files) {
  const repo = Repo.withChange({ files });
  await review(repo, null, [UNTIDY], { goal: `A long name, ${"and so on ".repeat(12)}etc.` });
  await repo.run("findings", "dismiss", "untidy", ...PERSON);
  await repo.run("approve", "--owner", "Lead", "--rationale", `${"Known. ".repeat(30)}\nTruly.`);
  return { repo, ours: repo.git("diff", "--name-only", "main", "--", `:!${FILE}`).split("\n") };
}

async function passesPrettier(repo, path) {
  const filepath = repo.path(path);
  return prettier.check(repo.read(path), { ...(await prettier.resolveConfig(filepath)), filepath });
}

test("records pass markdownlint, Prettier and white-space fixers as they are written", async () => {
  const { repo, ours } = await reviewed();
  expect(ours).toHaveLength(3);
  for (const path of ours) {
    expect(lint({ strings: { record: repo.read(path) } }).record).toEqual([]);
    expect(await passesPrettier(repo, path)).toBe(true);
    expect(repo.read(path)).not.toMatch(/[ \t\r]$|\n\n$(?!\n|.)/m);
  }
  expect((await repo.runText("show")).stdout).not.toMatch(/<!--|\\$/m);
});

test.each([
  [".prettierrc.json", '{ "singleQuote": true }\n'],
  ["package.json", '{ "prettier": { "singleQuote": true } }\n'],
])("Prettier with settings of its own, in %s, is kept from them", async (name, text) => {
  const { repo, ours } = await reviewed({ [name]: text });
  for (const path of ours) expect(await passesPrettier(repo, path)).toBe(true);
  expect([(await statuses(repo)).ok, (await repo.run("audit")).json.problems]).toEqual([true, []]);
  const guard = ours.find((path) => path.endsWith(".prettierrc"));
  repo.commit({ [guard]: "plugins: [./evil.js]\n" });
  expect((await statuses(repo))[guard]).toBe("unreviewed");
});

test("each commit is a Conventional Commit within commitlint's limits", async () => {
  const { repo } = await reviewed();
  const messages = repo.git("log", "-3", "-z", "--format=%B").split("\0").filter(Boolean);
  expect(messages).toHaveLength(3);
  for (const message of messages) {
    expect(message).toMatch(/^chore\(review-report\): [a-z].*[^.\s]\n\n/);
    expect(Math.max(...message.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(100);
  }
});

test.each(["merge", "rebase"])("two reviewed branches %s with no conflict", async (how) => {
  const repo = Repo.withChange({ files: { ".prettierrc": "{}\n" } });
  await review(repo);
  repo.git("switch", "-q", "-c", "other", "main");
  await review(repo, { "b.js": "b\n" }, [], { goal: "h" });
  repo.git(how, "feature");
  expect(await statuses(repo)).toEqual({ ok: true, [FILE]: "reviewed", "b.js": "reviewed" });
});

test.each(["reports/", "/reports/*"])(
  "a folder that Git ignores as %s is left to its own tool",
  async (pattern) => {
    const repo = Repo.withChange({ files: { ".gitignore": `${pattern}\n` } });
    expect((await review(repo)).report_path).toMatch(/^review-reports\//);
    const clone = repo.clone();
    expect([repo.has("reports"), await statuses(clone, { base: "origin/main" })]).toEqual([
      false,
      { ok: true, [FILE]: "reviewed" },
    ]);
  },
);
