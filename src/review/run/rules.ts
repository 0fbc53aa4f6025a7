// The texts that govern a review, as its reviewers get them.

import { posix } from "node:path";
import type { FileChange } from "../../git/diff.js";
import type { Content } from "../../git/scratch.js";
import { ABSENT_MODE, TreeReader } from "../../git/tree.js";
import { isNotesFile, linkTarget, listInTree } from "../../ledger/snapshot/sources.js";
import { shownText } from "../../util/input.js";
import { foldersAbove } from "../../util/paths.js";
import { changedSources } from "../target/changes.js";
import type { TargetView } from "../target/view.js";

/** A governing source that the change itself alters. */
export interface ChangedSource {
  path: string;
  /** Null when the change adds it. */
  base_text: string | null;
}

export interface ReviewRules {
  changed: ChangedSource[];
  /** The other sources, by path. A link is left out, since the file that it leads to is a source too. */
  texts: Map<string, string>;
  /** There is a skill or a claim for the skill-adherence lens to check. */
  hasSkills: boolean;
}

async function baseTexts(view: TargetView): Promise<ChangedSource[]> {
  const start = view.delivery?.start;
  if (!start) return [];
  const trees = new TreeReader(start.repo.objects);
  const read = async ({ path, old_mode }: FileChange): Promise<ChangedSource> => {
    if (old_mode === ABSENT_MODE) return { path, base_text: null };
    const file = await linkTarget(start, path, trees);
    return { path, base_text: shownText((await trees.readFile(start.tree, file)) ?? Buffer.alloc(0)) };
  };
  return Promise.all(changedSources(view).map(read));
}

const SKILL_FOLDERS = [".agents", ".claude", ".codex", ".cursor", ".gemini", ".github"].map(
  (name) => `${name}/skills`,
);

/** The skill that `init` writes is about this tool, and governs no code. */
async function keepsSkills(content: Content, scope: readonly string[]): Promise<boolean> {
  const list = listInTree(content, new TreeReader(content.repo.objects));
  const folders = foldersAbove(scope).flatMap((folder) =>
    SKILL_FOLDERS.map((name) => posix.join(folder, name)),
  );
  const found = await Promise.all(folders.map(list));
  return found.some((listed) => [...(listed?.names ?? [])].some((name) => name !== "review-report"));
}

export async function readRules(view: TargetView): Promise<ReviewRules> {
  const { content, snapshot } = view.capture;
  const changed = await baseTexts(view);
  const trees = new TreeReader(content.repo.objects);
  const texts = new Map<string, string>();
  const paths = snapshot.source_paths_and_hashes.map(({ path }) => path);
  for (const path of paths.filter((one) => !changed.some((source) => source.path === one))) {
    const bytes = await trees.readFile(content.tree, path);
    if (bytes && !bytes.includes(0)) texts.set(path, shownText(bytes));
  }
  const said = [...paths, ...texts.values(), ...changed.map(({ base_text }) => base_text ?? "")];
  const { inclusive_scope: scope } = snapshot.normalized_target;
  const hasSkills =
    paths.some(isNotesFile) ||
    said.some((text) => /\bskills?\b/i.test(text)) ||
    (await keepsSkills(content, scope)) ||
    (view.delivery !== null && (await keepsSkills(view.delivery.start, scope)));
  return { changed, texts, hasSkills };
}
