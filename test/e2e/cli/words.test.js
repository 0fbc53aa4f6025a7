// What an author reads, from a first review to the test run after the third.
import { expect, test } from "vitest";
import { finding, Repo, result } from "../../support/repo.js";

const FILE = "src/limit.js";

function author() {
  const repo = Repo.withChange();
  /** The first two lines. The rest is checked for keys. */
  const lead = async (args, input) => {
    const { stdout, stderr } = await repo.cli(args, { input });
    expect(stdout + stderr).not.toMatch(/\b[a-z]+_[a-z_]+\b/);
    return (stdout || stderr).split("\n").slice(0, 2);
  };
  const write = (findings) => lead(["write", "-", "--goal", "g"], JSON.stringify(result(findings)));
  return { repo, write, say: (...args) => lead(args) };
}

test("each step leads with its verdict and what to do, and shows no key", async () => {
  const { repo, write, say } = author();
  const FIX = "Fix the blockers first.";
  expect(await say("status")).toEqual([
    "error: No review has begun on this branch.",
    expect.stringMatching(/^hint: Commit a change/),
  ]);
  expect(await write([finding()])).toEqual(["Blocked: review 1 of 3 raised 1 finding.", FIX]);
  expect(await say("status")).toEqual(["Blocked: 1 of 3 reviews used for g.", FIX]);
  expect(await say("check")).toEqual(["FAILED: 1 of 1 file fails the gate", FIX]);

  const fix = (tries) => repo.commit({ [FILE]: `export const tries = ${tries};\n` });
  fix(7);
  expect((await say("status"))[0]).toBe("Needs another review: 1 of 3 reviews used for g.");
  await write([finding({ evidence: "It is 7." })]);
  fix(8);
  expect((await write([finding({ evidence: "It is 8." })]))[0]).toMatch(
    /^Blocked.* the last review, so your tests/,
  );
  fix(5);
  expect((await say("status"))[0]).toMatch(/^The last fix needs its tests/);
  expect(await say("validate", "--", "true")).toEqual([
    "true: passed",
    "The gate passes: 3 of 3 reviews used for g.",
  ]);
  expect((await say("check"))[0]).toBe("OK: 1 file passes the gate");
  for (const args of [
    ["list"],
    ["show"],
    ["show", "--goal", "g"],
    ["findings", "--state", "all"],
    ["check", "--each"],
  ])
    await say(...args);
});

test("the gate does not say OK of a branch whose work is all uncommitted", async () => {
  const { repo, say } = author();
  repo.git("reset", "-q", "main");
  expect((await say("check"))[0]).toBe("Nothing was checked: your work is not committed");
});

test("a mistyped subcommand is told the right ones", async () => {
  const [error] = await author().say("findings", "dismis", "an-id");
  expect(error).toMatch(/^error: .*'dismis'.*dismiss, accept, close/);
});
