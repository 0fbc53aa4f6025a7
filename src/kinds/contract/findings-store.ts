import { basename } from "node:path";
import { parseDocument } from "../../util/document.js";
import { unlessFailing } from "../../util/errors.js";
import { readIfPresent, writeAtomically } from "../../util/files.js";
import { type ContractFile, findingsPath } from "./files.js";
import {
  encodeFindingsFile,
  noPrior,
  type Prior,
  readPrior,
  type Verification,
} from "./rules/findings-file.js";
import { findingsPage } from "./rules/page.js";
import { readUsage, type Usage, usageKeys } from "./rules/usage.js";

export interface StoredFindings {
  bytes: Buffer | null;
  prior: Prior;
  usage: Usage[];
  /** Whether it holds token counts that cannot be read, or cannot be read at all. */
  lacksUsage: boolean;
  warnings: string[];
}

/** A findings file that cannot be read counts as absent. */
export async function loadFindings(file: ContractFile): Promise<StoredFindings> {
  const bytes = readIfPresent(findingsPath(file.path, "json"));
  const none = noPrior("it has not been verified yet");
  if (!bytes) return { bytes, prior: none, usage: [], lacksUsage: false, warnings: [] };

  const label = findingsPath(file.label, "json");
  const document = await unlessFailing("invalid_input", parseDocument(bytes, label, ""), undefined);
  const isReadable = typeof document === "object" && document !== null;
  const prior = isReadable ? readPrior(document) : noPrior("the findings file cannot be read");
  const { runs, unreadable } = readUsage(document);
  const warnings = prior.reason ? [`No critic's answer in ${label} is reused: ${prior.reason}.`] : [];
  return { bytes, prior, usage: runs, lacksUsage: !isReadable || unreadable > 0, warnings };
}

function writeIfChanged(path: string, text: string): void {
  if (readIfPresent(path)?.toString() !== text) writeAtomically(path, text);
}

/** The JSON goes first: the page is made from it, and any later verify makes it again. */
export function saveFindings(file: ContractFile, verification: Verification, usage: readonly Usage[]): void {
  const name = basename(file.path);
  // The page is read from any folder, so it names the contract by its id where that works.
  const hasId = /[/\\]\.manifest[/\\]contracts[/\\][^/\\]+\.md$/.test(file.path);
  const handle = hasId ? name.slice(0, -3) : file.handle;
  writeIfChanged(findingsPath(file.path, "json"), encodeFindingsFile(verification, usageKeys(usage)));
  writeIfChanged(findingsPath(file.path, "md"), findingsPage(verification, { file: name, handle }));
}
