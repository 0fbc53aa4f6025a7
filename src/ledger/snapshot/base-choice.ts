import type { Repository } from "../../git/repository.js";
import { fileAt } from "../../git/tree.js";
import { readableSettings, SETTINGS_FILE } from "../../settings/settings.js";
import { type BaseChoice, findBase } from "./base.js";

/** The base that every command goes by when nobody names one. The setting is the checkout's `own`, else the default branch's. */
export async function usualBase(repo: Repository, own: string | null): Promise<BaseChoice> {
  const usual = await findBase(repo, { configured: own });
  if (own !== null || !usual?.commit) return { configured: own, usual };
  const { base: configured } = await readableSettings(
    await fileAt(repo.objects, usual.commit, SETTINGS_FILE),
  );
  return configured === null ? { configured, usual } : usualBase(repo, configured);
}
