import * as z from "zod";
import { isObject } from "../../../util/text.js";
import type { CriticAnswer } from "./answer.js";
import type { CriticName } from "./critics.js";
import type { CriticStep } from "./plan.js";
import { type Tokens, tokensSchema } from "./schemas.js";

// Token counts are for people to look at. Nothing that decides a verdict imports this file.

const usageSchema = z.object({
  recordedAt: z.string().optional(),
  byCritic: z.record(z.string(), tokensSchema),
  advisor: tokensSchema.nullish(),
});

/** One run's token counts. */
export type Usage = z.infer<typeof usageSchema>;

export interface TokenTotals {
  inputTokens: number;
  outputTokens: number;
}

export interface Cost extends TokenTotals {
  /** The runs that recorded any. */
  runs: number;
  byCritic: Record<string, TokenTotals>;
  byModel: Record<string, TokenTotals>;
}

function total(counts: readonly Tokens[]): TokenTotals {
  const sum = (key: keyof TokenTotals): number => counts.reduce((amount, tokens) => amount + tokens[key], 0);
  return { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
}

/** Every run's counts in a parsed findings file, oldest first, and how many could not be read. */
export function readUsage(document: unknown): { runs: Usage[]; unreadable: number } {
  const { earlierUsage, usage } = isObject(document) ? document : {};
  const written = [earlierUsage, usage].flat().filter(Boolean);
  const runs = written.flatMap((run) => usageSchema.safeParse(run).data ?? []);
  return { runs, unreadable: written.length - runs.length };
}

/** The keys under which a findings file holds these runs. */
export function usageKeys(runs: readonly Usage[]): object {
  return { usage: runs.at(-1), earlierUsage: runs.length > 1 ? runs.slice(0, -1) : undefined };
}

/** This run's counts; none when no critic gave any. */
export function usageOfRun(
  steps: readonly CriticStep[],
  answers: ReadonlyMap<CriticName, CriticAnswer>,
  recordedAt: string,
): Usage[] {
  const used = steps.flatMap(({ critic, model }) => {
    const usage = answers.get(critic)?.usage;
    return usage ? [[critic, { model, ...usage }] as const] : [];
  });
  const advice = [...answers.values()].flatMap(({ advisor }) => advisor ?? []);
  if (used.length + advice.length === 0) return [];
  return [
    {
      recordedAt,
      byCritic: Object.fromEntries(used),
      advisor: advice[0] ? { ...advice[0], ...total(advice) } : null,
    },
  ];
}

export function sumUsage(runs: readonly Usage[]): Cost {
  const entries = runs.flatMap(({ byCritic, advisor }) =>
    Object.entries({ ...byCritic, ...(advisor && { advisor }) }).map(([critic, tokens]) => ({
      ...tokens,
      critic,
      model: tokens.model ?? "unknown",
    })),
  );
  const by = (key: "critic" | "model"): Record<string, TokenTotals> =>
    Object.fromEntries(
      [...new Set(entries.map((entry) => entry[key]))]
        .sort()
        .map((name) => [name, total(entries.filter((entry) => entry[key] === name))]),
    );
  return { runs: runs.length, ...total(entries), byCritic: by("critic"), byModel: by("model") };
}
