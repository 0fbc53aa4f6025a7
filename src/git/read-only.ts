import { mkdtempSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { mention } from "../util/commands/spell.js";
import { hasCode, ReviewReportError, systemCode } from "../util/errors.js";
import { shellWord } from "../util/text.js";
import type { RepositoryLayout } from "./repository.js";

const DENIED = /EROFS|EACCES|EPERM|read-only file system|permission|not permitted/i;

/** Only trying tells: some sandboxes let `access` say yes. */
function isReadOnly(folder: string): boolean {
  try {
    rmdirSync(mkdtempSync(join(folder, "review-report-probe-")));
    return false;
  } catch (error) {
    return DENIED.test(systemCode(error) ?? "");
  }
}

/** The true cause of a write that was denied, when that is a Git folder which cannot be written at all. */
export function blameReadOnlyFolder(error: unknown, { gitDir, commonDir }: RepositoryLayout): unknown {
  if (!hasCode(error, "io_failed", "git_failed", "report_retention_pending")) return error;
  // On a read-only mount, Node's recursive `mkdir` reports a missing folder, so the path counts and not the code.
  const isDenied = DENIED.test(error.message);
  if (!error.message.includes(commonDir) && (error.code === "io_failed" || !isDenied)) return error;
  const folder = [commonDir, gitDir].find(isReadOnly);
  if (!folder) return error;
  const hint = `An agent's sandbox often does that. Use the tools of ${mention("mcp")}, which the agent starts outside its sandbox, or allow writing there (for Codex, \`--add-dir ${shellWord(commonDir)}\`) and run the same command again.`;
  const message = `The Git folder ${folder} is read-only here, and this command must write to it.${isDenied ? ` ${error.message}` : ""}`;
  return new ReviewReportError(error.code, message, { hint, cause: error });
}
