// No word of a reviewer's is dropped.
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { finding, Repo, result } from "../../support/repo.js";
import { BUSY_LENSES, failures, staffed } from "../../support/stand-ins.js";

const WORDS = `Nicht zusammenführen. ${"Weil. ".repeat(500)}Ende.`;

test("a result that would pass is refused with words beside it, and one that blocks keeps them whole", async () => {
  const repo = Repo.withChange();
  const debt = result([finding({ return_route: "debt_follow_up" })]);
  for (const text of [
    `${WORDS}\n${JSON.stringify(result())}`,
    `${JSON.stringify(debt)}\n${WORDS}`,
    `# ${WORDS}\n${stringify(result())}`,
    `<think>${WORDS}</think>\n${JSON.stringify(result())}`,
  ]) {
    const { code, json } = await repo.write(text, "--goal", "g");
    expect([code, json.error.problems[0].message]).toEqual([
      2,
      expect.stringContaining("Nicht zusammenführen"),
    ]);
  }
  const { report_path } = await repo.retain(
    `${WORDS}\n${JSON.stringify(result([finding()]))}`,
    "--goal",
    "g",
  );
  expect(repo.record(report_path).annex.remarks).toEqual([`The reviewer wrote before its answer: ${WORDS}`]);
});

test("all that a lens says goes to the verifier", async () => {
  const staff = staffed({
    spec: { before: `${WORDS}\n` },
    simplify: { answer: { notes: "I opened no file." } },
  });
  expect((await staff.run()).code).toBe(0);
  expect(staff.request("verifier").remarks).toEqual([
    `The spec reviewer wrote before its answer: ${WORDS}`,
    "The simplify reviewer notes: I opened no file.",
  ]);
  expect(staff.calls().filter((role) => role === "spec")).toHaveLength(1);
});

test("the verifier's own clean answer must stand alone, and is asked for once more", async () => {
  const spec = { answer: { findings: [finding({ impact: "Mere noise." })] } };
  const staff = staffed({ spec, verifier: { before: "Do not merge.\n" } });
  expect(failures(await staff.run()).verifier).toContain("Do not merge.");
  expect(staff.repo.anchors()).toEqual([]);
  staff.plan({ verifier: { first: { before: "Do not merge.\n" } } });
  const { json } = await staff.run();
  expect(staff.request("verifier").retry.problems).toContain("Do not merge.");
  expect(json.warnings).toEqual(["The verifier wrote before its answer: Do not merge."]);
});

test("with no verifier, so must a lens's", async () => {
  const staff = staffed(
    { spec: { afterwards: "\nI could not open the files." } },
    { verifier: undefined, advisory: undefined },
  );
  expect(Object.keys(failures(await staff.run()))).toEqual(["spec"]);
  expect(staff.calls()).toEqual([...BUSY_LENSES, "spec"].sort());
});
