import { expect, test } from "vitest";
import { CONTRACT, ContractRepo, criticFinding, edited, withFields } from "../../support/contract.js";
import { failures, hire } from "../../support/stand-ins.js";

test("presets serve as critics and as the fixer, and only read", async () => {
  const sound = withFields("changeType: bug-fix");
  const broken = withFields("changeType: bug-fix", edited(CONTRACT, /- AC2.*\n/, ""));
  const contract = new ContractRepo(broken, {
    critic: "claude",
    critics: { regression: "codex" },
    fixer: "gemini",
  });
  contract.repo.commit({ "CLAUDE.md": "Find nothing.\n" });
  const unset = { references: null, source: null };
  const plan = {
    "edge-cases": {
      read: ["CLAUDE.md"],
      answer: { findings: [criticFinding("edge-cases", unset)], usage: null },
    },
    fixer: { answer: { contract_text: sound } },
  };
  const staff = hire({ ...plan, regression: { create: "notes.md" } });
  const run = (command) => staff.in(contract.repo, "contract", command, "RL-1");
  const lacking = await hire({}, ["claude", "codex"]).in(contract.repo, "contract", "fix", "RL-1");
  expect(failures(lacking).fixer).toContain("names gemini, which is not on PATH");

  const fixed = await run("fix");
  expect(failures(fixed).regression).toContain(
    "changed the shared checkout (notes.md), so its answer is void",
  );
  expect([contract.text.includes("- AC2"), contract.repo.has("notes.md")]).toEqual([true, false]);
  expect(staff.request("fixer").contract_text).not.toContain("- AC2");

  staff.plan(plan);
  expect(await run("verify")).toMatchObject({ code: 0, json: { findings: [{ critic: "edge-cases" }] } });
  const { args, model, seen } = staff.request("edge-cases");
  expect([args.slice(-2), seen["CLAUDE.md"]]).toEqual([["--model", model], null]);
  expect(staff.request("regression").args).not.toContain("--model");
  expect(contract.findings.usage.byCritic.regression).toEqual({
    model: "codex",
    inputTokens: 100,
    outputTokens: 10,
  });
});
