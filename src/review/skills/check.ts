import { posix } from "node:path";
import { listFiles, TreeReader } from "../../git/tree.js";
import type { Capture } from "../../ledger/snapshot/capture.js";
import type { SkillClaim } from "../../records/evidence.js";
import type { Finding } from "../../records/findings.js";
import { identifyFindings } from "../../records/five-lens/result.js";
import { mention } from "../../util/commands/spell.js";
import { masked } from "../../util/credentials.js";
import { decodeText } from "../../util/input.js";
import { FileIndex } from "./citations.js";
import { checkSkillEvidence } from "./evidence.js";

export interface SkillCheck {
  claims: SkillClaim[];
  findings: Finding[];
  warnings: string[];
}

const HINT = `Mend that file, then run ${mention("freeze")} again.`;

/** Checks each of these notes, and the plan beside it, as the snapshot has them. */
export async function checkNotes({ content, snapshot }: Capture, notesPaths: string[]): Promise<SkillCheck> {
  const { objects } = content.repo;
  const trees = new TreeReader(objects);
  const read = async (path: string): Promise<string | null> => {
    const bytes = await trees.readFile(content.tree, path);
    return bytes && decodeText(bytes, path, HINT);
  };
  const scope = snapshot.normalized_target.inclusive_scope;
  const present = (await listFiles(objects, [{ path: ".", id: content.tree }]))
    .flat()
    .map(({ path }) => path);
  const changed = snapshot.mode === "delivery" ? new Set(scope) : null;
  const files = { index: new FileIndex(new Set([...present, ...scope])), changed };
  const checks = await Promise.all(
    notesPaths.map(async (notesPath) => {
      const usual = posix.join(notesPath, "../PLAN.md");
      const plans = present.filter((path) => path.toLowerCase() === usual.toLowerCase());
      const planPath = plans.includes(usual) ? usual : (plans[0] ?? usual);
      const [notes, plan] = await Promise.all([read(notesPath), read(planPath)]);
      return checkSkillEvidence({ notesPath, notes: notes ?? "", planPath, plan }, files);
    }),
  );

  const judged = masked(checks.flatMap(({ claims }) => claims));
  const findings = identifyFindings(judged.flatMap(({ finding }) => finding ?? []));
  const withFinding = judged.filter(({ finding }) => finding);
  const ids = new Map(withFinding.map(({ claim }, index) => [claim, findings[index]?.id]));
  const claims = judged.map(({ claim }) => (ids.has(claim) ? { ...claim, finding: ids.get(claim) } : claim));
  return { claims, findings, warnings: checks.flatMap(({ warnings }) => warnings) };
}
