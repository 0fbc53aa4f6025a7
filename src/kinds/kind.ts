import type { DocumentKindName } from "../record/name.js";
import type { Problem } from "../support/errors.js";
import type { Validity } from "../support/schema-check.js";

export interface GateVerdict {
  /** The kind's own word, such as `stop_reframe` or `FAIL`. */
  verdict: string;
  /** Whether the work may go on without a person's override. */
  passes: boolean;
}

/** Judges a stored result again: its verdict and the id that its lineage comes from, or why it is not valid. */
export type Judge = (
  result: Record<string, unknown>,
) => (GateVerdict & { subject: string }) | { problems: Problem[] };

export type Judges = Partial<Record<DocumentKindName, Judge>>;

/** What a valid document concludes. */
export interface Conclusion extends GateVerdict {
  /** The id that its lineage comes from. */
  subject: string;
}

export function judgeWith<T>(
  check: (input: unknown, label: string) => Validity<T>,
  conclude: (document: T) => Conclusion,
): Judge {
  return (result) => {
    const { value, problems } = check(result, "result");
    return value === undefined ? { problems } : conclude(value);
  };
}
