import { expect, test } from "vitest";
import { steersAnAgent } from "../../../src/review/agents/presets/all.js";

test("every name that an agent obeys is made inert, in any letter case, and no other", () => {
  const memory = ["CLAUDE", "AGENTS", "GEMINI"].flatMap((name) =>
    ["", ".local", ".override"].map((form) => `${name}${form}.md`),
  );
  const hidden =
    ".claude .codex .gemini .agents .mcp.json .env .geminiignore .aiexclude .ignore .rgignore".split(" ");
  const ofOthers = ["CONTEXT.md", "opencode.json", "opencode.jsonc", ".opencode", "allowed_models.txt"];
  const names = [...memory, ...hidden, ...ofOthers].flatMap((name) => [
    name,
    name.toLowerCase(),
    name.toUpperCase(),
  ]);
  expect(names.filter((name) => !steersAnAgent(name))).toEqual([]);
  expect(["README.md", "CLAUDE.txt", ".gitignore"].filter(steersAnAgent)).toEqual([]);
});
