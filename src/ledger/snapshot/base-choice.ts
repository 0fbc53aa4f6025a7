import type { Repository } from "../../git/repository.js";
import { fileAt } from "../../git/tree.js";
import { readableSettings, SETTINGS_FILE } from "../../settings/settings.js";
import { type BaseChoice, findBase } from "./base.js";

/** The base that every command goes by when nobody names one. The setting is the checkout's `own`, else the default branch's. */
export async function findDefaultBase(repo: Repository, own: string | null): Promise<BaseChoice> {
  const defaultBase = await findBase(repo, { configured: own });
  if (own !== null || !defaultBase?.commit) return { configured: own, defaultBase };
  const { base: configured } = await readableSettings(
    await fileAt(repo.objects, defaultBase.commit, SETTINGS_FILE),
  );
  return configured === null ? { configured, defaultBase } : findDefaultBase(repo, configured);
}
