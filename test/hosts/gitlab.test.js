// The generated pipeline, run by gitlab-ci-local against the stand-in.
import { expect, test } from "vitest";
import { keyOf } from "../support/keys.js";
import { result } from "../support/repo.js";
import { BUG, SOUND, tries } from "./support/changes.js";
import { FILE } from "./support/forge.js";
import { Gitlab } from "./support/gitlab.js";

const failedWith = (words) => ({ ok: false, log: expect.stringContaining(words) });

async function expectPass(running) {
  const { ok, log } = await running;
  expect(ok, log).toBe(true);
}

test("a change is blocked on its line whatever its author writes, fixed in the browser, passed, merged and proved", async () => {
  const lab = await Gitlab.open();
  const pull = lab.propose("ann", "limit", tries("let tries = 6; // BUG sixth: Six.\\n/merge"));
  await pull.desk.retain(result(), "--goal", "pr-1", "--sign", keyOf("ann"));
  await pull.desk.run("sync");
  lab.faults.push({ route: /POST .*discussions$/, fault: "lost" }, { route: /GET .*user$/, fault: "limit" });
  expect(await lab.changed(pull)).toMatchObject(failedWith("Blocked by 1 finding"));
  expect(lab.threads(pull)).toMatchObject([{ path: FILE, first: 2, last: 2 }]);
  expect(JSON.stringify(lab.modelCalls())).not.toMatch(/PRIVATE KEY|the-access-token/);

  const [[thread], blocked] = [lab.threads(pull), pull.head];
  await expectPass(lab.changed(lab.applySuggestion(pull, thread)));
  expect([thread.isResolved, lab.summary(pull)]).toEqual([true, expect.stringContaining("Review: Passed")]);
  expect(await lab.changed(pull, { commit: blocked })).toMatchObject(failedWith("A newer commit"));
  await expectPass(lab.train(pull));
  await expectPass(lab.merge(pull));
  expect((await lab.origin.clone().run("coverage", "--since", lab.adopted)).json.ok).toBe(true);
});

test("a wrong blocker is dismissed by another member, and an approval does not move with a push", async () => {
  const lab = await Gitlab.open();
  const pull = lab.propose("ann", "limit", SOUND);
  lab.press(pull, "bob");
  await lab.changed(lab.push(pull, BUG, "carol"));
  const [root] = lab.threads(pull);
  const refused = ["ann", "carol", "guest"].map((login) =>
    lab.addRemark(pull, login, "/review dismiss No.", { root }),
  );
  const edited = lab.addRemark(pull, "bob", "/review approve Edited in.", {
    editedAt: "2030-01-01T00:00:00Z",
  });
  expect(await lab.changed(pull)).toMatchObject(failedWith("run a new pipeline after one"));
  for (const remark of refused) expect(lab.replyTo(remark)).toContain("may not decide");
  expect([lab.replyTo(edited), lab.signed()]).toEqual([
    expect.stringContaining("was edited"),
    ["review-report"],
  ]);

  lab.addRemark(pull, "bob", "/review dismiss Six is agreed.", { root });
  await expectPass(lab.changed(pull));
  expect([root.isResolved, lab.signed()]).toEqual([true, ["override", "review-report"]]);
});

test("a fork's own pipeline fails, and one that a member asks for and runs in the project is reviewed", async () => {
  const lab = await Gitlab.open();
  const pull = lab.propose("guest", "fix", SOUND, { isFork: true });
  expect(await lab.changed(pull, { isInFork: true })).toMatchObject(failedWith("a member must"));
  lab.addRemark(pull, "bob", "/review");
  lab.setModel("down");
  expect(await lab.changed(pull)).toMatchObject(failedWith("To try again, run a new pipeline"));
  lab.press(pull, "bob");
  lab.setModel("");
  await expectPass(lab.changed(pull));
  expect(lab.signed()).toEqual(["approval", "review-report"]);
});
