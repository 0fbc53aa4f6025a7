import { statSync } from "node:fs";
import type { FileWriteOptions } from "../util/files.js";

/** Empty when the umask decides. */
export type SharedModes = Pick<FileWriteOptions, "mode" | "folderMode">;

const SET_GROUP_ID = 0o2000;

function fileMode(setting: string, commonDir: string): number | undefined {
  if (/^(?:group|true|yes|on|0*1)$/i.test(setting)) return 0o660 | (statSync(commonDir).mode & 0o004);
  if (/^(?:all|world|everybody|0*2)$/i.test(setting)) return 0o664;
  return /^0*[67][0-7]{2}$/.test(setting) ? Number.parseInt(setting, 8) & 0o666 : undefined;
}

/** Reads `core.sharedRepository` as git-config(1) describes it. */
export function sharedModes(setting: string | undefined, commonDir: string): SharedModes {
  const mode = fileMode(setting ?? "", commonDir);
  if (mode === undefined) return {};
  return { mode, folderMode: mode | ((mode & 0o444) >> 2) | (mode & 0o060 ? SET_GROUP_ID : 0) };
}
