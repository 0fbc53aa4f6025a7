import { findingsInCheckout, type LedgerFinding } from "../../gate/findings/in-checkout.js";
import type { PlacedFinding } from "../../gate/findings/place.js";
import { ledgerFindings } from "../../gate/judge-ledger.js";
import { FINDING_STATES } from "../../gate/rules/finding-state.js";
import { isOfGoal, isOpenBlocker } from "../../gate/rules/judged-finding.js";
import type { Repository } from "../../git/repository.js";
import { type RepositoryOptions, repositoryPath, withLedger } from "../../ledger/ledger.js";
import { indexLedger, ledgerWarnings } from "../../ledger/read/find.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { LENSES, lensesOf, pathsMeantBy, SEVERITIES } from "../../records/findings.js";
import { byUrgency } from "../../records/five-lens/page.js";
import { seeHelp } from "../../util/commands/hints.js";
import { allInputs, invalidValue } from "../../util/errors.js";
import { compareUtf8, isInFolder } from "../../util/paths.js";
import { keyword, requireSchema } from "../../util/schema-check.js";
import { foldText } from "../../util/text.js";
import { type FirstRaised, firstRaised } from "./finding-trace.js";
import { unheardOf } from "./list.js";

export interface FindingsOptions extends RepositoryOptions {
  /** A state, or `all`. Default: `open`. */
  state?: string;
  /** The goal that raised it, or one that took that goal over. */
  goal?: string;
  /** The file that it cites, by its name then or now, or a folder above that. */
  file?: string;
  severity?: string;
  lens?: string;
  /** The reviewer who raised it first. */
  reviewer?: string;
}

export type ListedFinding = PlacedFinding & FirstRaised;

export interface FindingList {
  /** Open blockers first, then by severity, then oldest first. */
  findings: ListedFinding[];
  warnings: string[];
}

/** The names that its file may have, then and now. */
export function pathsOfFinding({ file, location, place }: PlacedFinding): string[] {
  return [...(file === null ? pathsMeantBy(location) : [file]), ...(place ? [place.path] : [])];
}

/** Each with its place in the checkout, the oldest first. */
export async function listed(repo: Repository, raised: readonly LedgerFinding[]): Promise<ListedFinding[]> {
  const places = await findingsInCheckout(repo, raised);
  return raised
    .map((one) => ({ ...one.finding, ...firstRaised(one.first), place: places.get(one) ?? null }))
    .sort((left, right) => compareUtf8(left.first_raised_at, right.first_raised_at));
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
    const isWanted = ({ finding, first }: LedgerFinding): boolean =>
      (state === "all" || finding.state === state) &&
      (goal === undefined || isOfGoal(finding, goal)) &&
      (severity ?? finding.severity) === finding.severity &&
      lensesOf(finding).includes(lens ?? finding.lens) &&
      (reviewer === undefined || foldText(first.record.reviewer ?? "") === foldText(reviewer));

    const isInFile = (finding: PlacedFinding): boolean =>
      place === undefined || pathsOfFinding(finding).some(isThere);

    const index = await indexLedger(ledger);
    const raised = await ledgerFindings(ledger, { index });
    const goals = raised.flatMap(({ finding }) => [finding.goal, ...finding.inherited_by]);
    const reviewers = raised.flatMap(({ first }) => first.record.reviewer ?? []);
    const found = (await listed(ledger.repo, raised.filter(isWanted))).filter(isInFile);
    const unknown =
      found.length > 0
        ? []
        : [
            ...unheardOf("finding", "goal", goal, new Set(goals)),
            ...unheardOf("finding", "reviewer", reviewer, new Set(reviewers)),
          ];
    return {
      findings: byUrgency(found, isOpenBlocker),
      warnings: [
        ...unknown,
        ...unseenWarnings(ledger, found.length > 0),
        ...(await ledgerWarnings(ledger, index)),
      ],
    };
  });
}
