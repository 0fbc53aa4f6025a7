// Which of a repository's files decide what a command does. `make test` is whatever the Makefile says, so a change to
// the Makefile is a change to the command.

import { posix } from "node:path";
import type { Repository } from "../git/repository.js";
import { fileAt } from "../git/tree.js";
import { looseText } from "../util/input.js";
import { isObject, jsonIn, sortedJson } from "../util/text.js";

export const PACKAGE_FILE = "package.json";

const PACKAGE_RUNNER = /^(?:npm|pnpm|yarn|bun)$/;
const MAKEFILES = ["GNUmakefile", "Makefile", "makefile"];

/** By program, the files that say what it runs. */
const DEFINITIONS: [program: RegExp, files: RegExp][] = [
  [/^make$/, /^(?:GNUmakefile|[Mm]akefile)$|\.mk$/],
  [/^just$/, /^\.?justfile$/i],
  [/^task$/, /^Taskfile\.ya?ml$/],
  [PACKAGE_RUNNER, /^\.npmrc$/],
  [
    /^(?:npm|pnpm|yarn|bun|npx|vitest|jest|mocha)$/,
    /^(?:(?:vitest|jest|playwright)\.config|\.mocharc)\.\w+$/,
  ],
  [/^deno$/, /^deno\.jsonc?$/],
  [/^(?:pytest|tox|python3?|uv|poetry)$/, /^(?:pytest\.ini|tox\.ini|conftest\.py)$/],
  [/^(?:bundle|rspec|rake)$/, /^(?:\.rspec|Rakefile)$/],
  [/^(?:composer|phpunit)$/, /^phpunit\.xml(?:\.dist)?$/],
  [/^cargo$/, /^\.cargo\/config(?:\.toml)?$/],
];

const wordsOf = (text: string): string[] => text.split(/[\s;&|()"'=]+/);

/** A package's scripts, as text that is equal when they are. */
function packageScripts(manifest: Buffer | null): string {
  const parsed = jsonIn(looseText(manifest));
  return sortedJson(isObject(parsed) ? (parsed.scripts ?? {}) : {});
}

/** The words of the script that `npm test` or `npm run NAME` starts, and of the scripts that it names in turn. */
function scriptWords(manifest: Buffer | null, argv: readonly string[]): string[] {
  const scripts = new Map(Object.entries(jsonIn(packageScripts(manifest)) ?? {}));
  const words = new Set(argv);
  for (const word of words)
    for (const name of [word, `pre${word}`, `post${word}`])
      for (const next of wordsOf(String(scripts.get(name) ?? ""))) words.add(next);
  return [...words];
}

export interface FilesBehind {
  /** The program itself, and the files that say what it runs. */
  definitions: string[];
  /** Its arguments, which may be a script or only what it works on. */
  named: string[];
}

/**
 * Those of the `changed` files that stand behind a command as `commit` has it. A package's file counts only if its
 * scripts differ. What these files load in turn cannot be told.
 */
export async function filesBehind(
  { objects }: Repository,
  commit: string | null,
  argv: readonly string[],
  changed: ReadonlySet<string>,
  packages: { before: Buffer | null; now: Buffer | null },
): Promise<FilesBehind> {
  const runs = (program: RegExp, words: readonly string[]): boolean =>
    words.some((word) => program.test(posix.basename(word)));
  const typed = argv.flatMap((word) => [word, ...wordsOf(word)]);
  const isScript = runs(PACKAGE_RUNNER, typed);
  const words = isScript ? scriptWords(packages.before, typed) : typed;
  const makefiles = runs(/^make$/, words)
    ? await Promise.all(MAKEFILES.map((name) => fileAt(objects, commit, name)))
    : [];
  // A Makefile names the sources too, so only its shell scripts count.
  const inMakefiles = makefiles.flatMap((bytes) => wordsOf(bytes?.toString() ?? ""));
  const scripts = [...words, ...inMakefiles].filter((word) => /\.(?:ba)?sh$/.test(word));

  const asPaths = (some: readonly string[]): Set<string> =>
    new Set(some.map((word) => posix.normalize(word.replace(/^@/, ""))));
  const [programs, named] = [asPaths([...argv.slice(0, 1), ...scripts]), asPaths(words)];
  const known = DEFINITIONS.filter(([program]) => runs(program, words));
  const hasOtherScripts = isScript && packageScripts(packages.now) !== packageScripts(packages.before);
  const defines = (path: string): boolean =>
    programs.has(path) ||
    known.some(([, files]) => files.test(path)) ||
    (path === PACKAGE_FILE && hasOtherScripts);
  return {
    definitions: [...changed].filter(defines),
    named: [...changed].filter((path) => named.has(path) && !defines(path)),
  };
}
