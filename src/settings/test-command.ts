import { statSync } from "node:fs";
import { join } from "node:path";
import type { ObjectReader } from "../git/objects.js";
import { TREE_MODE, TreeReader } from "../git/tree.js";
import { listFolder, readIfPresent } from "../util/files.js";
import { looseText } from "../util/input.js";
import { isObject, jsonIn } from "../util/text.js";

export interface TestCommand {
  command: string;
  /** The file that shows it. */
  from: string;
}

const LOCKFILES = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };

/** The files whose text can show a test command. Of any other, the name is enough. */
const TELLING =
  /^(?:(?:package|deno|composer)\.json|pyproject\.toml|setup\.cfg|tox\.ini|(?:GNUm|[Mm])akefile)$/;

/** The test commands of a work tree. */
export function testCommandsIn(root: string): TestCommand[] {
  const names = listFolder(root).filter((name) =>
    statSync(join(root, name), { throwIfNoEntry: false })?.isFile(),
  );
  return testCommandsAmong(
    new Map(names.map((name) => [name, TELLING.test(name) ? readIfPresent(join(root, name)) : null])),
  );
}

/** The test commands of a commit. */
export async function testCommandsAt(objects: ObjectReader, commit: string): Promise<TestCommand[]> {
  const trees = new TreeReader(objects);
  const root = await trees.rootOf(commit);
  const files = new Map<string, Buffer | null>();
  for (const { name, mode } of (await trees.entries(root)).values())
    if (mode !== TREE_MODE) files.set(name, TELLING.test(name) ? await trees.readFile(root, name) : null);
  return testCommandsAmong(files);
}

/** The test commands that the files at the top of a project point to. A `test` target of make stands for all. */
function testCommandsAmong(top: ReadonlyMap<string, Buffer | null>): TestCommand[] {
  const names = [...top.keys()];
  const has = (name: string): boolean => top.has(name);
  const textOf = (name: string): string => looseText(top.get(name));
  const found = (command: string, files: readonly string[], sign = /^/): TestCommand[] => {
    const from = files.find((name) => has(name) && sign.test(textOf(name)));
    return from ? [{ command, from }] : [];
  };
  const scripted = (command: string, file: string, key = "scripts"): TestCommand[] => {
    const manifest = jsonIn(textOf(file));
    const script = isObject(manifest) && isObject(manifest[key]) && manifest[key].test;
    // `npm init` writes a script that only fails.
    return script && !/no test specified/.test(String(script)) ? [{ command, from: file }] : [];
  };

  const manager =
    /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@/.exec(textOf("package.json"))?.[1] ??
    Object.entries(LOCKFILES).find(([file]) => has(file))?.[1] ??
    "npm";
  const python = has("uv.lock") ? "uv run " : has("poetry.lock") ? "poetry run " : "";
  const commands = [
    // `bun test` is Bun's own runner, and not the script.
    ...scripted(manager === "bun" ? "bun run test" : `${manager} test`, "package.json"),
    ...scripted("deno task test", "deno.json", "tasks"),
    ...scripted("composer test", "composer.json"),
    ...found("cargo test", ["Cargo.toml"]),
    ...found("go test ./...", ["go.mod"]),
    ...found("mix test", ["mix.exs"]),
    ...found("swift test", ["Package.swift"]),
    ...found("bundle exec rspec", [".rspec"]),
    ...found(has("mvnw") ? "./mvnw test" : "mvn test", ["pom.xml"]),
    ...found(has("gradlew") ? "./gradlew test" : "gradle test", ["build.gradle", "build.gradle.kts"]),
    ...found(
      "dotnet test",
      names.filter((name) => /\.slnx?$/.test(name)),
    ),
    ...[
      ...found(`${python}pytest`, ["pytest.ini", "conftest.py"]),
      ...found(`${python}pytest`, ["pyproject.toml", "setup.cfg", "tox.ini"], /^\[(?:tool[.:])?pytest\b/m),
    ].slice(0, 1),
  ];
  const made = found("make test", ["GNUmakefile", "Makefile", "makefile"], /^test[ \t]*:(?!=)/m);
  return commands.length !== 1 && made.length > 0 ? made : commands;
}
