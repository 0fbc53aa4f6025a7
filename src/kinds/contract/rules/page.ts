import findingsTemplate from "../../../../templates/pages/contract-findings.md?raw";
import recordTemplate from "../../../../templates/pages/contract-report.md?raw";
import { folded } from "../../../records/folds.js";
import { markdownSection } from "../../../records/page-parts.js";
import { APPROVAL_FLAGS } from "../../../util/commands/hints.js";
import type { Argument } from "../../../util/commands/spell.js";
import { spell } from "../../../util/commands/spell.js";
import { groupBy } from "../../../util/groups.js";
import { bullets, code, fillTemplate, inline, joinBlocks } from "../../../util/markdown.js";
import { count, jsonLine, shorten, someOf, words } from "../../../util/text.js";
import { readinessOf } from "./conclude.js";
import type { Verification } from "./findings-file.js";
import { decisionFinder } from "./merge.js";
import { openFindings } from "./readiness.js";
import type { ContractFinding } from "./schemas.js";

/** How a page names the contract. */
export interface ContractNames {
  /** Its file name. */
  file: string;
  /** What the commands take. */
  handle: string;
}

const THEMES: Record<ContractFinding["critic"], string> = {
  minimality: "Scope",
  "comms-completeness": "What users are told",
  "edge-cases": "Edge cases",
  instrumentation: "Measurement and completeness",
  "perf-budget": "Speed",
  "platform-parity": "Platforms",
  regression: "Existing code",
  security: "Security",
  scalability: "Scale",
  sizing: "Size",
};

function place({ fragmentRef: ref }: ContractFinding): string {
  if (/^B\d+$/.test(ref)) return `in behavior ${ref}`;
  if (/^AC\d/.test(ref)) return `in acceptance criterion ${inline(ref)}`;
  return ref === "frontmatter" ? "in the frontmatter" : `under "${inline(ref)}"`;
}

function oneLine(text: string, length = Number.POSITIVE_INFINITY): string {
  return inline(shorten(text.replace(/\s+/g, " "), length));
}

function tag(finding: ContractFinding): string {
  return `_(${place(finding)} · ${finding.critic} · ${inline(finding.id)})_`;
}

function byCritic(findings: readonly ContractFinding[]): [ContractFinding["critic"], ContractFinding[]][] {
  return [...groupBy(findings, ({ critic }) => critic)];
}

function findingSections({ findings, decisions }: Verification, fullText: string): string {
  const blockers = openFindings(findings, "blocker").map((finding, index) => {
    const references = finding.references?.length ? ` See ${finding.references.map(code).join(", ")}.` : "";
    return `${index + 1}. **${oneLine(finding.message)}** ${oneLine(finding.suggestion)}${references} ${tag(finding)}`;
  });
  const warnings = byCritic(openFindings(findings, "warning")).map(
    ([critic, group]) =>
      `### ${THEMES[critic]}\n\n${bullets(group.map((finding) => `${oneLine(finding.message, 200)} ${oneLine(finding.suggestion, 200)} ${tag(finding)}`))}`,
  );
  const notes = byCritic(openFindings(findings, "info")).map(
    ([critic, group]) => `${THEMES[critic]}: ${count(group.length, "note")} _(${critic})_`,
  );
  const decisionOn = decisionFinder(decisions);
  const closed = findings.flatMap((finding) => {
    const decision = decisionOn(finding);
    if (!decision) return [];
    const by = decision.owner
      ? `by ${inline(decision.owner)}: ${oneLine(decision.rationale ?? "")}`
      : "in an earlier findings file.";
    return [
      `${oneLine(finding.message, 200)} This ${finding.severity} was ${decision.status} ${by} ${tag(finding)}`,
    ];
  });
  const info = notes.length > 0 && `${bullets(notes)}\n\nThe full text is in ${fullText}.`;
  return joinBlocks([
    markdownSection("Must fix (blockers)", blockers.join("\n")),
    markdownSection("Worth a look (warnings, which do not block)", warnings.join("\n\n")),
    markdownSection("FYI (info)", info),
    markdownSection("Closed", bullets(closed, "")),
  ]);
}

/** Whether it can be promoted, in a few words. */
function promotableSummary(verification: Verification): string {
  const { promotable, openBlockers } = readinessOf(verification);
  if (promotable) return "yes, with no open blocker";
  return openBlockers > 0
    ? `not yet, ${count(openBlockers, "blocker")} to fix`
    : "not yet, since this was a fast verify";
}

function sharedValues(verification: Verification, fullText: string): Record<string, string> {
  const { title, contractId, criticsRun, criticsReused, criticsSkipped, verifiedWith } = verification;
  const { promotable, readiness, reasons } = readinessOf(verification);
  return {
    title: title ? `${inline(title)} (${inline(contractId)})` : inline(contractId),
    gate: `${promotable ? "✅" : "❌"} ${promotableSummary(verification)}`,
    standing: `Readiness: ${words(readiness)}${reasons.length > 0 ? ` (${reasons.join("; ").replace("confidenceScore", "the confidence score")})` : ""}. The change is ${verifiedWith.complexity}.`,
    findings: findingSections(verification, fullText),
    critics: bullets([
      `Ran: ${criticsRun.join(", ") || "none"}.`,
      ...(criticsReused.length > 0 ? [`Reused from an earlier run: ${criticsReused.join(", ")}.`] : []),
      ...criticsSkipped.map(({ critic, reason }) => `Skipped ${critic}: ${inline(reason)}.`),
    ]),
  };
}

function nextSteps(verification: Verification, { file, handle }: ContractNames): string[] {
  const command = (name: string, ...rest: Argument[]): string =>
    code(spell(`contract ${name}`, handle, ...rest));
  const blockers = openFindings(verification.findings, "blocker");
  const [warning] = openFindings(verification.findings, "warning");
  const places = someOf([...new Set(blockers.map(({ fragmentRef }) => inline(fragmentRef)))], 12);
  const first =
    blockers.length > 0
      ? `In ${code(file)}, make the must-fix edits (to ${places}), then run ${command("verify")}. Or let ${command("fix")} try.`
      : verification.verifyMode === "fast"
        ? `Only edge-cases and security ran. Run ${command("verify")} before promoting.`
        : `Run ${command("promote")}.`;
  if (!warning) return [first];
  return [
    first,
    `If you like, fix the warnings, or put one to rest with ${command("acknowledge", warning.id, APPROVAL_FLAGS)}.`,
  ];
}

/** `<ID>.findings.md`, for people. Hashes and provenance stay in the JSON. */
export function findingsPage(verification: Verification, naming: ContractNames): string {
  const { contractId, verifiedAt, verifyMode, verifiedWith, blockerHistory } = verification;
  const { readiness, promotable, openBlockers, openWarnings } = readinessOf(verification);
  const id = /^[A-Za-z]+-[\w-]+$/.test(contractId) ? contractId : jsonLine(contractId);
  const { pluginVersion } = verifiedWith;
  const head = { contractId: id, verifiedAt, pluginVersion, readiness, promotable };
  const page = fillTemplate(findingsTemplate, {
    ...sharedValues(verification, code(naming.file.replace(/(?:\.md)?$/i, ".findings.json"))),
    file: code(naming.file),
    next: bullets(nextSteps(verification, naming)),
    convergence: blockerHistory.length > 1 ? `Blockers across runs: ${blockerHistory.join(" → ")}.` : "",
  });
  const lines = Object.entries({ ...head, openBlockers, openWarnings, verifyMode }).map(
    ([key, value]) => `${key}: ${value}`,
  );
  return `---\n${lines.join("\n")}\n---\n\n${page}`;
}

/** The page of the retained record. */
export function contractPage(verification: Verification): string {
  const values = sharedValues(verification, "the JSON block above");
  return fillTemplate(recordTemplate, {
    ...values,
    critics: folded(markdownSection("Critics", values.critics)),
  });
}
