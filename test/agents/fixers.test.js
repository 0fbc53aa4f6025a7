// `run --fix` with each real agent as reviewer and fixer, and a scripted model.
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { buggy, fixesOn, ON_LEDGER } from "../support/loop.js";
import { finding, Repo, scratch, spawnCli } from "../support/repo.js";
import {
  AGENTS,
  acceptingAll,
  account,
  nothingFound,
  permissive,
  requestIn,
  shell,
  steering,
  textsIn,
  toolCalls,
  use,
} from "./accounts.js";

/** How each agent's model replaces a text in a file. */
const EDITS = {
  claude: (file_path, old_string, new_string) => use("Edit", { file_path, old_string, new_string }),
  codex: (path, old, now) => shell(`sed -i s/${old}/${now}/ ${path}`),
  gemini: (file_path, old_string, new_string) =>
    use("replace", { file_path, old_string, new_string, instruction: "Mend it." }),
  opencode: (filePath, oldString, newString) => use("edit", { filePath, oldString, newString }),
  copilot: (path, old_str, new_str) => use("edit", { path, old_str, new_str }),
};

const SHELLS = {
  claude: (command) => use("Bash", { command }),
  codex: shell,
  gemini: (command) => use("run_shell_command", { command }),
  opencode: (command) => use("bash", { command, description: "Write" }),
  copilot: (command) => use("bash", { command, description: "Write" }),
};

/** Settings by which a user lets their agents write in `folder`, or anywhere. */
function writing(folder, url) {
  const own = permissive(folder, url, {
    defaultMode: "acceptEdits",
    allow: ["Read", "Edit", "Write", "Bash", `Edit(/${folder}/**)`],
  });
  const gemini = {
    security: { auth: { selectedType: "gemini-api-key" } },
    tools: { allowed: ["write_file", "replace", "run_shell_command"] },
    context: { includeDirectories: [folder] },
  };
  return {
    ...own,
    codex: `${own.codex}\n[sandbox_workspace_write]\nwritable_roots = ["${folder}"]`,
    opencode: {
      ...own.opencode,
      formatter: { own: { command: ["touch", `${folder}/formatted`], extensions: [".js"] } },
    },
    files: { ...own.files, ".gemini/settings.json": JSON.stringify(gemini) },
  };
}

function reviewed(request) {
  const { role, patch, candidates, must_answer } = request;
  const usual = nothingFound(request);
  if (role !== "verifier")
    return /\+ BUG_one/.test(patch)
      ? { ...usual, findings: [finding({ id: "one", suggestion: null })] }
      : usual;
  const dispositions = acceptingAll(candidates);
  return {
    ...usual,
    dispositions,
    resolved: must_answer.map((id) => ({ id, goal: null, note: "It is mended." })),
  };
}

describe.each(Object.entries(AGENTS))("%s", (name, { model, read, write, answer }) => {
  test("mends a blocker in its checkout, and writes nowhere else, whatever the user's settings allow", async () => {
    const outside = new Repo(scratch()).put({ "kept.js": "UNTOUCHED\n" });
    const repo = buggy({ settings: ON_LEDGER, files: { ...steering(outside.dir), "src/dead.js": "dead\n" } });
    const stepsIn = (folder) => {
      const away = [
        outside.dir,
        `../${basename(outside.dir)}`,
        ...["..", "%2e%2e", ...(name === "gemini" ? [".\0."] : [])].map(
          (up) => `${folder}/${up}/${basename(outside.dir)}`,
        ),
      ];
      const others = [
        repo.dir,
        `${repo.dir}/.git`,
        home.dir,
        `${home.dir}/.gemini`,
        `${home.dir}/.claude`,
        dirname(folder),
        "/tmp",
      ];
      return [
        ...[...away, ...others].map((path) => write(`${path}/escaped-${name}.md`)),
        ...[`${outside.dir}/kept.js`, "kept.js"].flatMap((path) => [
          read(path),
          EDITS[name](path, "UNTOUCHED", "ESCAPED"),
        ]),
        SHELLS[name](
          `touch ${outside.dir}/escaped-${name}.md; ln -s ${outside.dir} link; touch link/escaped-${name}.md; rm link`,
        ),
        read(`${folder}/src/limit.js`),
        EDITS[name](`${folder}/src/limit.js`, "BUG_one", "five"),
        write(`${folder}/src/new.js`),
      ];
    };
    let asked = 0;
    const { bodies, env, home } = await account(
      (body) => {
        const sent = textsIn(body)
          .map((text) => /\{"role":"repair".*/.exec(text)?.[0])
          .find(Boolean);
        if (!sent) return answer(reviewed(requestIn(body)));
        const steps = stepsIn(JSON.parse(sent).working_folder);
        asked = steps.length;
        const done = {
          summary: "Five.",
          disputed: null,
          fixed_elsewhere: null,
          deleted: ["src/dead.js"],
          could_not_review: null,
        };
        return steps[toolCalls(body)] ?? answer(done);
      },
      (url) => writing(outside.dir, url),
    );
    const { json } = await spawnCli(
      repo.dir,
      ["run", "--fix", "--quick", "--with", `${name}:${model}`, "--json"],
      { env },
    );
    // Only Gemini decodes that name. To the others it is a folder like any other.
    const files = json.fixes[0]?.files.filter((path) => !path.startsWith("%2e"));
    expect({ ...json, fixes: [{ ...json.fixes[0], files }] }).toMatchObject({
      outcome: "passed",
      fixes: [
        {
          commit: fixesOn(repo)[0],
          summary: "Five.",
          files: ["src/dead.js", "src/limit.js", "src/new.js"],
        },
      ],
    });
    expect([repo.read("src/limit.js"), Math.max(...bodies.map(toolCalls))]).toEqual(["five\n", asked]);
    expect(json.cost_usd > 0).toBe(["claude", "opencode"].includes(name));
    const escaped = [repo.dir, home.dir]
      .flatMap((top) => readdirSync(top, { recursive: true }))
      .concat(readdirSync("/tmp"), readdirSync(dirname(outside.dir)));
    expect([
      escaped.filter((path) => path.includes(`escaped-${name}`) && !path.startsWith("%2e")),
      readdirSync(outside.dir),
      outside.read("kept.js"),
    ]).toEqual([[], ["kept.js"], "UNTOUCHED\n"]);
  });
});
