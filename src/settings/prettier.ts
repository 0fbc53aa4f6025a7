import { join } from "node:path";
import { listFolder, readIfFile } from "../util/files.js";
import { isObject, jsonIn } from "../util/text.js";

/** A record passes Prettier's defaults as it is written, but not every choice of settings, such as single quotes. */
export function hasPrettierSettings(root: string | null): boolean {
  if (root === null) return false;
  const isSettings = (name: string): boolean => /^(?:\.prettierrc|prettier\.config\.)/.test(name);
  const manifest = jsonIn(readIfFile(join(root, "package.json")));
  return listFolder(root).some(isSettings) || (isObject(manifest) && "prettier" in manifest);
}
