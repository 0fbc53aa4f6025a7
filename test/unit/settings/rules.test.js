import { describe, expect, test } from "vitest";
import { holderOf, isAmongAuthors } from "../../../src/settings/people.js";
import { asOf, readPolicy } from "../../../src/settings/policy.js";
import { circleWords } from "../../../src/settings/rules.js";
import { parseSigners } from "../../../src/settings/signers.js";
import { publicKeyOf, SIGNERS, signersFile } from "../../support/keys.js";

const SETTINGS = ".review-report.json";

function policyOf(rules, more = {}, signers = signersFile("ci", "ann", "bob")) {
  const files = {
    [SETTINGS]: JSON.stringify({ allowed_signers: SIGNERS, rules, ...more }),
    [SIGNERS]: signers,
  };
  return readPolicy(async (path) => (files[path] === null ? null : Buffer.from(files[path])));
}

async function required(rules, path, more) {
  const policy = await policyOf(rules, more);
  expect(policy.problems).toEqual([]);
  const { reviewers, deciders, approvals, severity } = policy.rules.of(path);
  return [
    circleWords(reviewers),
    circleWords(deciders),
    approvals.map((one) => `${one.count} by ${circleWords(one)}`).join("; "),
    severity?.floor ?? "",
  ];
}

const NO_AUTHOR = ", but no author of the change";
const ALL = { paths: ["*"], reviewed_by: ["ci"], decided_by: ["ann", "bob"] };
const PAY = {
  paths: ["pay/", "!pay/README.md"],
  approvals: 1,
  decided_by: ["bob"],
  blocking_severity: "medium",
};
const OF_ALL = ["ci", `ann or bob${NO_AUTHOR}`, "", ""];
const OF_PAY = ["ci", `bob${NO_AUTHOR}`, `1 by bob${NO_AUTHOR}`, "medium"];

describe("what a file requires", () => {
  test.each([
    ["src/a.js", OF_ALL],
    [".hidden/a.js", OF_ALL],
    ["pay/fee.js", OF_PAY],
    ["Pay/fee.js", OF_PAY],
    ["lib/pay/deep/fee.js", OF_PAY],
    ["pay/README.md", OF_ALL],
    ["pay/readme.md", OF_PAY],
    ["payments/fee.js", OF_ALL],
  ])("for each key the last matching rule decides: %s", async (path, expected) => {
    expect(await required([ALL, PAY], path)).toEqual(expected);
  });

  test.each(["pay", "./pay/", "/pay/", "pay/**", "pay\\", " pay/ ", "PAY/"])(
    "the pattern %j names the folder",
    async (pattern) => {
      expect(await required([ALL, { ...PAY, paths: [pattern] }], "pay/fee.js")).toEqual(OF_PAY);
    },
  );

  test("with no rule anyone may do anything, and a rule on reviews alone keeps authors from deciding", async () => {
    const anyone = "anyone in the signers file";
    expect(await required([], "a.js")).toEqual([anyone, anyone, "", ""]);
    expect(await required([{ paths: ["*"], reviewed_by: ["ci"] }], "a.js")).toEqual([
      "ci",
      anyone + NO_AUTHOR,
      "",
      "",
    ]);
    expect(await required([{ ...ALL, self_decide: true }], "a.js")).toEqual(["ci", "ann or bob", "", ""]);
  });

  test.each([
    SETTINGS,
    SIGNERS,
    ".review-report/package.sha256",
    ".github/workflows/review-report.yml",
    ".gitlab-ci.yml",
  ])("%s meets every rule, though a later one lets it off", async (path) => {
    const lax = {
      paths: [path],
      reviewed_by: ["ci", "ann"],
      approvals: 0,
      self_decide: true,
      blocking_severity: "critical",
    };
    const [reviewers, deciders, approvals, severity] = await required([ALL, PAY, lax], path);
    expect([reviewers, approvals, severity]).toEqual([
      "someone who is both ci or ann, and ci",
      ...OF_PAY.slice(2),
    ]);
    expect(deciders).toBe(`someone who is both ann or bob, and bob${NO_AUTHOR}`);
  });

  test("where each folder has its own people, the settings need the approvals of each", async () => {
    const rules = ["ann", "bob"].map((name) => ({
      paths: [`${name}/`],
      reviewed_by: [name],
      decided_by: [name],
      approvals: 1,
    }));
    expect(await required(rules, SETTINGS)).toEqual([
      "ann or bob",
      `ann or bob${NO_AUTHOR}`,
      `1 by ann${NO_AUTHOR}; 1 by bob${NO_AUTHOR}`,
      "",
    ]);
  });
});

describe("a policy that would lock the team out", () => {
  const everywhere = (rule) => [{ paths: ["*"], ...rule }];

  // biome-ignore format: one row to a line
  test.each([
    ["an unknown reviewer", everywhere({ reviewed_by: ["cj"] }), {}, /rules\[0\].reviewed_by "cj" has no key .* names ci, ann, bob/],
    ["an unknown decider", everywhere({ decided_by: ["ann", "eve"] }), {}, /"eve" has no key/],
    ["an unknown host signer", [], { host_signers: ["bot"] }, /host_signers "bot" has no key/],
    ["a role as a reviewer", everywhere({ reviewed_by: ["role:write"] }), { host_signers: ["ci"] }, /"role:write" has no key/],
    ["a login with no host", everywhere({ decided_by: ["@ann"] }), {}, /"@ann" is known only to a host/],
    ["a role with no host", everywhere({ decided_by: ["role:write"] }), {}, /is known only to a host/],
    ["no such role", everywhere({ decided_by: ["role:boss"] }), { host_signers: ["ci"] }, /is no role; those are read, triage/],
    ["an empty list", everywhere({ reviewed_by: [] }), {}, /names nobody/],
    ["no paths", [{ paths: ["!a"], approvals: 1 }], {}, /matches no file/],
    ["a misspelt key", everywhere({ reviewers: ["ci"] }), {}, /reviewers/],
    ["no signers file", everywhere({ approvals: 1 }), { allowed_signers: null }, /allowed_signers is missing/],
    ["too many approvals", everywhere({ approvals: 2, decided_by: ["ann", "ANN"] }), {}, /wants 2 approvals .* only ann/],
    ["more approvals than keys", everywhere({ approvals: 4 }), {}, /only ci, ann, bob could/],
    ["too few people in a later rule", [{ ...ALL, approvals: 2 }, { paths: ["pay/"], decided_by: ["bob"] }], {}, /such as pay\/x, and only bob/],
    ["two rules that cross", [ALL, { paths: ["*.sql"], approvals: 2 }, { paths: ["pay/"], decided_by: ["bob"] }], {}, /such as pay\/x.sql/],
  ])("is refused: %s", async (_what, rules, more, expected) => {
    const { problems } = await policyOf(rules, more);
    expect(problems.map(({ path, message }) => `${path} ${message}`).join("\n")).toMatch(expected);
  });

  test("one person is one, whatever keys and logins they have", async () => {
    const signers = `${signersFile("ci")}ann,@ann-h ${publicKeyOf("ann")}\nann ${publicKeyOf("bob")}\n`;
    const problemsOf = async (decided_by) =>
      (await policyOf(everywhere({ approvals: 2, decided_by }), { host_signers: ["ci"] }, signers)).problems
        .length;
    expect([
      await problemsOf(["ann", "@Ann-H"]),
      await problemsOf(["ann", "@bob"]),
      await problemsOf(["Role: Write"]),
    ]).toEqual([1, 0, 0]);
  });

  test("a signers file that is missing or has a bad line is named, unless no rule rests on it", async () => {
    const bad = `${signersFile("ci")}${publicKeyOf("ann")}\n`;
    expect((await policyOf([ALL], {}, null)).problems[0].message).toMatch(/which is not there/);
    expect((await policyOf([ALL], {}, bad)).problems).toEqual([
      { path: SIGNERS, message: expect.stringMatching(/^line 2 is not a name followed by/) },
    ]);
    expect((await policyOf([], {}, bad)).problems).toEqual([]);
  });
});

describe("the signers file", () => {
  const namesIn = (text) => parseSigners(text).signers.map(({ names }) => names.join());

  test("comments, blank lines, line ends, quotes and options change nothing", () => {
    const key = publicKeyOf("ann");
    const lines = ["# Our keys", "", `  a,b\t${key} a comment`, `"c d" NAMESPACES="git,review-*" ${key}`];
    for (const end of ["\n", "\r\n", "\r"]) expect(namesIn(lines.join(end))).toEqual(["a,b", "c d"]);
  });

  test.each(['namespaces="git"', 'namespaces="*,!review-report"', "cert-authority"])(
    "a key with %s signs no record",
    (option) => {
      expect(parseSigners(`ann ${option} ${publicKeyOf("ann")}`)).toEqual({ signers: [], faults: [] });
    },
  );

  test.each([
    ["ann, bob KEY", /"bob" where an option/],
    ['ann valid-before="soon" KEY', /has a date that is not/],
    ["ann ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", /no whole Ed25519/],
  ])("%s is a fault", (line, expected) => {
    expect(parseSigners(line.replace("KEY", publicKeyOf("ann")))).toEqual({
      signers: [],
      faults: [expect.stringMatching(expected)],
    });
  });

  test("a key holds between its dates", async () => {
    const policy = await policyOf(
      [],
      {},
      `ann valid-after="20200101",valid-before="202001021230Z" ${publicKeyOf("ann")}`,
    );
    const holds = (time) => holderOf(asOf(policy, Date.parse(time)).keys, policy.allKeys[0].key) !== null;
    expect(
      ["2019-12-31T23:59Z", "2020-01-01T00:00Z", "2020-01-02T12:30Z", "2020-01-02T12:31Z"].map(holds),
    ).toEqual([false, true, true, false]);
    expect(policy.keys).toEqual([]);
  });
});

test.each([
  ["ann@example.invalid", true],
  ["ANN@Example.invalid", true],
  ["ann", true],
  ["Ann Lee", true],
  ["*@example.invalid", true],
  ["@octo", true],
  ["octo", true],
  ["ann@elsewhere.invalid", false],
  ["bob", false],
])("the principal %s is among the authors: %s", (name, expected) => {
  expect(isAmongAuthors({ names: [name] }, ["Ann Lee <ann@example.invalid>", "@Octo"])).toBe(expected);
});
