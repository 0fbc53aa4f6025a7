// Where teams keep their written rules. A rule file governs the folder that it is kept for, and all below it.

import { readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { unlessMissing } from "../../util/files.js";
import { foldersAbove } from "../../util/paths.js";

const MEMORY = String.raw`(?:agents|claude|gemini|review)\.md`;
const CONTRIBUTING = String.raw`contributing(?:\.(?:md|rst|adoc|txt))?`;

/** As seen from the folder that they govern. */
const RULE_FILES = new RegExp(
  `^(?:${[
    String.raw`(?:\.(?:claude|github|gemini)/)?${MEMORY}`,
    String.raw`(?:docs/|\.github/)?${CONTRIBUTING}`,
    String.raw`\.cursorrules|\.cursor/bugbot\.md|\.(?:claude|cursor)/rules/.+\.mdc?`,
    String.raw`\.github/copilot-instructions\.md|\.github/instructions/.+\.instructions\.md`,
    String.raw`\.gemini/styleguide\.md`,
  ].join("|")})$`,
  "i",
);

const RULE_FOLDERS =
  /^(?:docs|\.gemini|\.(?:claude|cursor)(?:\/rules(?:\/.+)?)?|\.github(?:\/instructions(?:\/.+)?)?)$/i;

/** Below the top, a name in lower case, such as `docs/agents.md`, is a page about agents. */
const PAGE = new RegExp(`^${MEMORY}$`);

function governs(folder: string, name: string): boolean {
  return RULE_FILES.test(name) && (folder === "." || !PAGE.test(name));
}

export function isRuleFile(path: string): boolean {
  return foldersAbove([path]).some((folder) => governs(folder, posix.relative(folder, path)));
}

/** The names in a folder, and what tells it from any other. Null when it is no folder. Links are followed. */
export type ListFolder = (path: string) => Promise<{ id: string; names: Iterable<string> } | null>;

export function listOnDisk(root: string): ListFolder {
  return async (path) => {
    const found = unlessMissing(() => statSync(join(root, path)), null);
    return found?.isDirectory() ? { id: String(found.ino), names: readdirSync(join(root, path)) } : null;
  };
}

/** The rule files of every folder above these paths. */
export async function findRuleFiles(list: ListFolder, scope: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  const search = async (folder: string, inner: string, above: readonly string[]): Promise<void> => {
    const listed = await list(posix.join(folder, inner));
    // A link may lead back to a folder above it.
    if (!listed || above.includes(listed.id)) return;
    for (const name of listed.names) {
      const path = inner ? `${inner}/${name}` : name;
      if (governs(folder, path)) found.push(posix.join(folder, path));
      else if (RULE_FOLDERS.test(path)) await search(folder, path, [...above, listed.id]);
    }
  };
  await Promise.all(foldersAbove(scope).map((folder) => search(folder, "", [])));
  return found;
}

/** The documents that a rule file takes in with `@path`, as Claude Code and Gemini read it. */
export function importsOf(path: string, text: string): string[] {
  const prose = text.replace(/^```[\s\S]*?^```|`[^`\n]*`/gm, "");
  const named = prose.matchAll(/(?<=^|\s)@([\w.][\w./-]*\.(?:mdc?|rst|txt))(?![\w/-])/gi);
  return Array.from(named, ([, name = ""]) => posix.join(path, "..", name));
}
