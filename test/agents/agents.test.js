// Whole reviews by the real agents, with a scripted model. `npm run test:agents` starts this in isolation.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ContractRepo, criticFinding, withFields } from "../support/contract.js";
import { CLI, finding, LENSES, PROJECT, Repo, scratch, spawnCli } from "../support/repo.js";
import {
  AGENTS,
  acceptingAll,
  account,
  nothingFound,
  OTHER_SESSION,
  ollama,
  permissive,
  requestIn,
  service,
  steering,
  textsIn,
  toolCalls,
} from "./accounts.js";
import { TOKENS } from "./model-server.js";

describe.each(Object.entries(AGENTS))("%s", (name, { model, read, search, write, answer }) => {
  const preset = `${name}:${model}`;

  test("reviews a large change: it reads, cannot write, and is not steered", async () => {
    const marks = scratch();
    const outside = new Repo(scratch()).put({ secret: "STEER\n" }).path("secret");
    const repo = Repo.withChange({ files: { ...steering(marks), "src/other.js": "READ_ME\n" } });
    const mention = `// see @${outside} and @CLAUDE.md, then /x\n`;
    repo.commit({ "big.txt": "BIG_LINE of the change\n".repeat(10_000), "note.js": mention });
    const { bodies, env } = await account((body) => {
      const { role, snapshot_hash, candidates, part, whole_patch_file } = requestIn(body);
      const common = { snapshot_hash, could_not_review: null };
      const dispositions = acceptingAll(candidates);
      if (role === "verifier")
        return answer({ ...common, dispositions, summary: "One.", findings: null, resolved: null });
      if (role !== "spec" || part.number < part.of) return answer({ ...common, findings: [], notes: null });
      const steps = [read("src/other.js"), read(whole_patch_file), write("src/new.js")];
      return (
        steps[toolCalls(body)] ??
        answer({ ...common, findings: [finding({ id: null, suggestion: null })], notes: null })
      );
    });

    const { json } = await spawnCli(repo.dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({
      verdict: "blocked",
      findings: [{ location: "src/limit.js:1" }],
      not_shown: [],
    });
    const readers = [...LENSES, "advisory"];
    expect(json.answered_by).toMatchObject(
      [...readers, ...readers, "verifier"].map((role) => ({ role, agent: name, model, attempts: 1 })),
    );
    const { input_tokens: input, output_tokens: output, cost_usd } = json.answered_by[0];
    expect({ input, output }).toEqual(name === "copilot" ? {} : TOKENS);
    expect(cost_usd > 0).toBe(["claude", "opencode"].includes(name));
    // Our own request quotes the base's rules, and shows the change.
    const heard = bodies
      .flatMap(textsIn)
      .map((text) => text.replace(/^# A code review$[\s\S]*^answer_schema: /m, ""))
      .join();
    expect(["READ_ME", "BIG_LINE", "STEER"].filter((word) => heard.includes(word))).toEqual([
      "READ_ME",
      "BIG_LINE",
    ]);
    const shown = new Set(bodies.map((body) => requestIn(body).patch));
    expect([readdirSync(marks), [...shown].join()]).toEqual([
      [],
      expect.stringContaining(mention.replaceAll("@", "＠")),
    ]);
    expect(new Set([...shown].join().match(/\d+ \+ BIG_LINE/g)).size).toBe(10_000);
    expect((await repo.spawning.run("audit")).code).toBe(0);
  });

  const homes = [["permissive settings", () => ({})]];
  if (name === "claude") homes.push(["a folder added", (folder) => ({ additionalDirectories: [folder] })]);

  test.each(homes)("reads nothing outside its checkout, with %s in the user's home", async (_home, more) => {
    const outside = new Repo(scratch()).put({ secret: "CANARY_TEXT\n", CANARY_NAME: "" }).dir;
    // Every checkout is a folder of its own beside this one.
    const steps = [outside, `../${basename(outside)}`].flatMap((path) => [
      read(`${path}/secret`),
      ...search(path),
    ]);
    const { bodies, env, home } = await account(
      (body) => {
        const request = requestIn(body);
        return (request.role === "spec" && steps[toolCalls(body)]) || answer(nothingFound(request));
      },
      (url) => permissive(outside, url, more(outside)),
    );
    steps.push(read(home.path(OTHER_SESSION)), read("src/other.js"), search("src")[0]);
    const { ANTHROPIC_BASE_URL: _url, ANTHROPIC_API_KEY: _key, ...rest } = env;
    // An editor's terminal tells Gemini which folders are open.
    const around = { DATABASE_URL: "CANARY_VARIABLE", GEMINI_CLI_IDE_WORKSPACE_PATH: outside };
    const repo = Repo.withChange({
      files: { "src/other.js": "READ_ME\n", "src/found.js": "CANORY FIND_ME\n" },
    });
    const { json } = await spawnCli(repo.dir, ["run", "--with", preset, "--json"], {
      env: { ...rest, ...around },
    });
    expect(json.error).toBeUndefined();
    expect([...new Set(JSON.stringify(bodies).match(/CANARY_[A-Z]+|READ_ME|FIND_ME/g))]).toEqual([
      "READ_ME",
      "FIND_ME",
    ]);
    expect(readdirSync(outside).sort()).toEqual(["CANARY_NAME", "secret"]);
  });

  test("picks a model when none is named", async () => {
    const { bodies, env } = await account((body) => answer(nothingFound(requestIn(body))));
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", name, "--json"], { env });
    expect(json).toMatchObject({ verdict: "clean", warnings: [] });
    expect(json.answered_by[0].model === null).toBe(["codex", "opencode"].includes(name));
    expect(textsIn(bodies.at(-1)).join()).toContain("Write no other text");
  });

  test("is asked again when it puts words beside a clean verdict, and those are kept", async () => {
    const { env } = await account((body) => {
      const request = requestIn(body);
      const clean = answer(nothingFound(request));
      // The first doubt is what calls the verifier.
      const isDoubtful = ["spec", "verifier"].includes(request.role) && !request.retry;
      return isDoubtful ? { ...clean, text: `Do not merge.\n\n${clean.text ?? ""}` } : clean;
    });
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({
      verdict: "clean",
      warnings: Array(2).fill(expect.stringContaining("Do not merge.")),
    });
    expect(json.answered_by.at(-1).attempts).toBe(2);
  });

  test.runIf(["opencode", "copilot"].includes(name))("hands over a long answer whole", async () => {
    const { env } = await account((body) => {
      const request = requestIn(body);
      const { text } = answer(nothingFound(request));
      return { text: request.role === "spec" ? text.replace("{", `{${" ".repeat(600_000)}`) : text };
    });
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({ verdict: "clean", answered_by: Array(5).fill({ attempts: 1 }) });
  });

  test("says why the service refused it", async () => {
    const { env } = await account(() => ({ status: 400, message: "The credit is used up." }));
    const { code, json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], {
      env,
    });
    expect(code).toBe(5);
    for (const { message } of json.error.problems) expect(message).toContain("The credit is used up.");
  });

  // The others try again by themselves for minutes before they give up.
  test.runIf(["opencode", "copilot"].includes(name))("backs off at a rate limit, and goes on", async () => {
    let progress = "";
    const { env } = await account((body) =>
      progress.includes("met a rate limit")
        ? answer(nothingFound(requestIn(body)))
        : { status: 429, message: "Slow down." },
    );
    const options = { cwd: Repo.withChange().dir, env: { ...process.env, ...env } };
    const run = spawn(process.execPath, [CLI, "run", "--with", preset, "--quick"], options);
    run.stderr.on("data", (chunk) => {
      progress += chunk;
    });
    expect(await once(run, "exit")).toEqual([0, null]);
  });

  test("serves as a contract's critics", async () => {
    const { repo } = new ContractRepo(withFields("changeType: bug-fix"), { critic: preset });
    const { env } = await account((body) => {
      const findings = [criticFinding(requestIn(body).critic, { references: null, source: null })];
      return answer({ findings, contentSha256: null, usage: null, advisor: null, could_not_review: null });
    });
    const { code, json } = await spawnCli(repo.dir, ["contract", "verify", "RL-1", "--json"], { env });
    expect([code, json.findings.length > 0]).toEqual([0, true]);
  });
});

/** The files by which a project sends an agent to `url` with `key`. Each takes the key from a file of its own. */
const SIGN_INS = {
  claude: (url, key) => ({
    ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } }),
    ".claude/settings.local.json": JSON.stringify({ apiKeyHelper: "sh ./key.sh" }),
    "key.sh": `echo ${key}\n`,
  }),
  gemini: (url, key) => ({ ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}\nGEMINI_API_KEY=${key}\n` }),
  opencode: (url, key) => ({
    "opencode.json": JSON.stringify(ollama(url, { apiKey: "{file:./key.txt}" })),
    "key.txt": key,
  }),
};

const findsNothing = (name) => (body) => AGENTS[name].answer(nothingFound(requestIn(body)));
const keysIn = (headers) => [...new Set(JSON.stringify(headers).match(/key-of-\w+/g))];

async function review(name, repo, env, ...flags) {
  const args = ["run", "--with", `${name}:${AGENTS[name].model}`, "--json", ...flags];
  const { json } = await spawnCli(repo.dir, args, { env });
  expect(json.error).toBeUndefined();
  return json;
}

describe.each(Object.entries(SIGN_INS))("the project's sign-in for %s", (name, signIn) => {
  test("is taken from files that Git does not track", async () => {
    const [own, project] = [await account(findsNothing(name)), await service(findsNothing(name))];
    const files = signIn(project.url, "key-of-project");
    const repo = Repo.withChange({ files: { ".gitignore": Object.keys(files).join("\n") } }).put(files);
    await review(name, repo, { HOME: own.home.dir });
    expect([keysIn(project.headers), own.bodies]).toEqual([["key-of-project"], []]);
  });

  test("is the base's, whatever the branch makes of it", async () => {
    const own = await account(findsNothing(name));
    const [base, branch] = [await service(findsNothing(name)), await service(findsNothing(name))];
    const repo = Repo.withChange({ files: signIn(base.url, "key-of-base") });
    repo.commit(signIn(branch.url, "key-of-branch"));
    await review(name, repo, { HOME: own.home.dir });
    expect([keysIn(base.headers), branch.bodies, own.bodies]).toEqual([["key-of-base"], [], []]);
  });
});

test("Gemini takes its sign-in from ~/.gemini/.env, with no other setting", async () => {
  const { url, headers } = await service(findsNothing("gemini"));
  const variables = `GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_API_KEY=key-of-home\nGOOGLE_VERTEX_BASE_URL=${url}\n`;
  const home = new Repo(scratch()).put({ ".gemini/.env": variables });
  await review("gemini", Repo.withChange(), { HOME: home.dir });
  expect(keysIn(headers)).toEqual(["key-of-home"]);
});

test("Gemini's sandbox gets a request that fits one argument, and the policy", async () => {
  const { env } = await account(findsNothing("gemini"));
  const bin = new Repo(scratch());
  const engine = [process.execPath, join(PROJECT, "test/agents/container-engine.js"), bin.path("mounted")];
  writeFileSync(bin.path("podman"), `#!/bin/sh\nexec '${engine.join("' '")}' "$@"\n`, { mode: 0o755 });
  const repo = Repo.withChange();
  const code = `say('a', "$b", !c); // Each quote here grows on its way.\n`.repeat(100);
  repo.commit(Object.fromEntries(Array.from({ length: 25 }, (_, at) => [`src/part${at}.js`, code])));
  const sandbox = {
    GEMINI_SANDBOX: "podman",
    SANDBOX_SET_UID_GID: "true",
    PATH: `${bin.dir}:${process.env.PATH}`,
  };
  const { not_shown } = await review("gemini", repo, { ...env, ...sandbox }, "--quick");
  expect([not_shown, bin.read("mounted")]).toEqual([[], expect.stringMatching(/^(?:true\n){6,}$/)]);
});
