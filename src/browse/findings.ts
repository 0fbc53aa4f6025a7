import type { PlacedFinding } from "../facts/finding-place.js";
import { findingsAtHead, uncommittedAmong, workTreeFileOf } from "../facts/findings-here.js";
import { ledgerFindings } from "../facts/judge-ledger.js";
import { FINDING_STATES } from "../judge/fate.js";
import { isOpenBlocker, type JudgedFinding } from "../judge/hearing.js";
import { byUrgency } from "../kinds/five-lens/page.js";
import { type Ledger, type RepositoryOptions, repositoryPath, withLedger } from "../ledger/ledger.js";
import { unseenWarnings } from "../ledger/read/visibility.js";
import { LENSES, pathsMeantBy, SEVERITIES } from "../record/findings.js";
import { allInputs, invalidValue, seeHelp } from "../support/errors.js";
import { compareUtf8, isInFolder } from "../support/paths.js";
import { keyword, requireSchema } from "../support/schema-check.js";
import { foldText } from "../support/text.js";
import { catalogueLedger, workedOutFrom } from "./catalogue.js";
import { unheardOf } from "./list.js";
import { remembered, type WorkedOut } from "./remembered.js";

export interface FindingsOptions extends RepositoryOptions {
  /** A state, or `all`. Default: `open`. */
  state?: string;
  /** The goal that raised it, or one that took that goal over. */
  goal?: string;
  /** The file that it cites, by its name then or now, or a folder above that. */
  file?: string;
  severity?: string;
  lens?: string;
  reviewer?: string;
}

export interface FindingList {
  /** Open blockers first, then by severity, then oldest first. */
  findings: PlacedFinding[];
  warnings: string[];
}

export function isOfGoal({ goal, inherited_by }: JudgedFinding, name: string): boolean {
  return goal === name || inherited_by.includes(name);
}

/** The names that its file may have, then and now. */
export function pathsOfFinding({ file, location, place }: PlacedFinding): string[] {
  return [...(file === null ? pathsMeantBy(location) : [file]), ...(place ? [place.path] : [])];
}

/** All of the answer that does not depend on the work tree. */
interface Search {
  wanted: { finding: PlacedFinding; workTreeFile: string | null }[];
  /** Those of every finding, wanted or not. */
  goals: string[];
  reviewers: string[];
}

async function search(
  ledger: Ledger,
  isWanted: (finding: JudgedFinding) => boolean,
): Promise<WorkedOut<Search>> {
  const index = await catalogueLedger(ledger);
  const raised = await ledgerFindings(ledger, { index });
  const chosen = raised.filter(({ finding }) => isWanted(finding));
  const places = await findingsAtHead(ledger.repo, chosen);
  const answer = {
    wanted: chosen.map((one) => ({
      finding: { ...one.finding, place: places.get(one) ?? null },
      workTreeFile: workTreeFileOf(one, places.get(one)),
    })),
    goals: [...new Set(raised.flatMap(({ finding }) => [finding.goal, ...finding.inherited_by]))],
    reviewers: [...new Set(raised.flatMap(({ finding }) => finding.reviewer ?? []))],
  };
  return workedOutFrom(index, answer);
}

/** The findings of every five-lens review, each with its state and its place as the checkout has it. */
export function listFindings(options: FindingsOptions = {}): Promise<FindingList> {
  return withLedger(options, async (ledger) => {
    const read = async <const T extends readonly [string, ...string[]]>(
      flag: string,
      typed: string | undefined,
      allowed: T,
    ): Promise<T[number] | undefined> =>
      typed === undefined ? undefined : requireSchema(keyword(allowed), typed, flag, seeHelp("findings"));
    const [state = "open", severity, lens] = await allInputs([
      read("--state", options.state, [...FINDING_STATES, "all"]),
      read("--severity", options.severity, SEVERITIES),
      read("--lens", options.lens, LENSES),
    ]);
    const { goal, file, reviewer } = options;
    const place = file !== undefined && ledger.repo.layout.root ? repositoryPath(ledger.repo, file) : file;
    if (place === null)
      throw invalidValue("--file", `"${file}" is outside the repository`, seeHelp("findings"));
    const isThere = (path: string): boolean => path === place || isInFolder(path, place ?? ".");
    const isWanted = (finding: JudgedFinding): boolean =>
      (state === "all" || finding.state === state) &&
      (goal === undefined || isOfGoal(finding, goal)) &&
      (severity ?? finding.severity) === finding.severity &&
      (lens ?? finding.lens) === finding.lens &&
      (reviewer === undefined || foldText(finding.reviewer ?? "") === foldText(reviewer));

    const isInFile = (finding: PlacedFinding): boolean =>
      place === undefined || pathsOfFinding(finding).some(isThere);

    const question = ["findings", state, goal, severity, lens, reviewer];
    const { wanted, goals, reviewers } = await remembered(ledger, question, () => search(ledger, isWanted));
    const uncommitted = await uncommittedAmong(
      ledger.repo,
      wanted.map(({ workTreeFile }) => workTreeFile),
    );
    const found = wanted
      .map(({ finding, workTreeFile }) =>
        uncommitted.has(workTreeFile) ? { ...finding, place: null } : finding,
      )
      .filter(isInFile)
      .sort((left, right) => compareUtf8(left.raised_at, right.raised_at));
    const unknown =
      found.length > 0
        ? []
        : [
            ...unheardOf("finding", "goal", goal, new Set(goals)),
            ...unheardOf("finding", "reviewer", reviewer, new Set(reviewers)),
          ];
    return {
      findings: byUrgency(found, isOpenBlocker),
      warnings: [...unknown, ...unseenWarnings(ledger, found.length > 0)],
    };
  });
}
