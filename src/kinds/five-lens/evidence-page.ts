import type { ReviewEvidence, SettledCandidate, SkillClaim } from "../../record/evidence.js";
import { code, inline, table } from "../../support/markdown.js";
import { shorten } from "../../support/text.js";

const MOST_ROWS = 200;

function cell(text: string): string {
  return inline(shorten(text.replace(/\s+/g, " "), 300));
}

function section(title: string, lead: string, header: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const rest = rows.length > MOST_ROWS ? ` The first ${MOST_ROWS} are below; the annex has them all.` : "";
  return [`## ${title}\n\n${lead}${rest}\n\n${table(header, rows.slice(0, MOST_ROWS))}`];
}

function candidateRow({ source, location, title, disposition }: SettledCandidate): string[] {
  const { finding, reason = "" } = disposition;
  const outcome = finding ? `Accepted as ${code(finding)}` : `Rejected: ${cell(reason)}`;
  return [cell(source), location ? code(location) : "", cell(title), outcome];
}

function claimRow({ task, skill, status, result, finding }: SkillClaim): string[] {
  const outcome = finding ? `${result.replace("_", " ")}: ${code(finding)}` : "left to the lens";
  return [cell(task), cell(skill), cell(status ?? "no row"), outcome];
}

/** The page's sections on candidates and skill claims. */
export function evidenceSections({ candidates = [], skill_claims: claims = [] }: ReviewEvidence): string[] {
  const accepted = candidates.filter(({ disposition }) => disposition.outcome === "accepted").length;
  const faulty = claims.filter(({ finding }) => finding).length;
  const tally = `${accepted} accepted, ${candidates.length - accepted} rejected.`;
  const checked = `Code found fault with ${faulty} of ${claims.length}, and left the rest to the skill-adherence lens.`;
  const [raised, claimed] = [candidates.map(candidateRow), claims.map(claimRow)];
  return [
    ...section("Candidates", tally, ["From", "Where", "Candidate", "Disposition"], raised),
    ...section("Skill evidence", checked, ["Task", "Skill", "Status", "Check"], claimed),
  ];
}
