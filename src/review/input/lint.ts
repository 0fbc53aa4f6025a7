import { type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { findLineage } from "../../ledger/read/find.js";
import { subjectLineage } from "../../records/identity.js";
import type { Input } from "../../records/kind.js";
import { allInputKinds, documentKinds } from "../../records/registry.js";
import { type Problem, problemsOf, ReviewReportError } from "../../util/errors.js";
import { citedDecisionWarnings } from "../write/cited-decision.js";
import { inputHint, loadResult, type ResultInput, readInput, requireKindName } from "./read.js";

export interface Lint {
  ok: boolean;
  problems: Problem[];
  warnings: string[];
}

export interface LintOptions extends ResultInput {
  /** The kind of review, as `--gate` takes it. Default: `five-lens`. */
  gate?: string;
}

/** What only a repository can tell. Where none can be read, `write` is the first to say it. */
async function ledgerWarnings(name: string, value: unknown, options: RepositoryOptions): Promise<string[]> {
  const review = value as Record<string, unknown>;
  const named = documentKinds().get(name);
  const cited = named?.rules.citedDecision?.(review);
  if (!named || !cited) return [];
  const id = subjectLineage(named.kind, named.rules.conclude(review).subject);
  return withLedger(options, async (ledger) =>
    citedDecisionWarnings(ledger, await findLineage(ledger, id, "standalone"), cited),
  ).catch((error: unknown) => {
    if (error instanceof ReviewReportError) return [];
    throw error;
  });
}

/** Validates a result of any kind. It needs no repository, and writes nothing. A file that cannot be opened is an error. */
export async function lintResult({ gate = "five-lens", ...input }: LintOptions): Promise<Lint> {
  const name = requireKindName(allInputKinds().keys(), gate, "lint");
  const rules = allInputKinds().get(name) as Input;
  const result = await loadResult(input, inputHint(name));
  try {
    const { value, warnings } = await readInput(name, rules, { ...input, result });
    const fromLedger = await ledgerWarnings(name, value, input);
    return {
      ok: true,
      problems: [],
      warnings: [...warnings, ...(rules.warnings?.(value) ?? []), ...fromLedger],
    };
  } catch (error) {
    return { ok: false, problems: problemsOf(error), warnings: [] };
  }
}
