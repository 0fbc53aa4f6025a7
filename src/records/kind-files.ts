// The files that the cycle and contract commands keep in the work tree.

import { parsesAsCycle } from "../kinds/cycle/content.js";
import { readFrontmatter } from "../util/frontmatter.js";
import { isObject, jsonIn } from "../util/text.js";
import { layoutOf } from "./storage.js";

const CONTRACT_FINDINGS = /(?:^|\/)\.manifest\/contracts\/[^/]+\.findings\.(?:md|json)$/;

function isContractFindings(path: string, text: string): boolean {
  if (path.endsWith(".md")) return "contractId" in (readFrontmatter(text).fields ?? {});
  const document = jsonIn(text);
  if (isObject(document) && Object.keys(document).length === 0) return true;
  const findings = isObject(document) ? document.findings : document;
  return Array.isArray(findings) && findings.every((finding) => isObject(finding) && "critic" in finding);
}

/** What the text of a file must pass to be one of them. Null when its name rules that out. */
export function kindFileTest(path: string, isWhereRecordsGo: boolean): ((text: string) => boolean) | null {
  if (isWhereRecordsGo && layoutOf(path).isShared) return parsesAsCycle;
  return CONTRACT_FINDINGS.test(path) ? (text) => isContractFindings(path, text) : null;
}
