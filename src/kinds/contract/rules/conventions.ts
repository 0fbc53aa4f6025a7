import * as z from "zod";
import { inFile, requireNoProblems } from "../../../util/errors.js";
import { checkSchema, keyword, nonBlank } from "../../../util/schema-check.js";
import { isObject } from "../../../util/text.js";
import { BUDGET_FIELDS } from "./behavior.js";
import { type CriticName, criticNamed, NOT_A_CRITIC } from "./critics.js";
import { asPolicy, type PerfPolicy } from "./frontmatter.js";
import { asFlag, asNumber, type Fields, knownKey } from "./values.js";

/** What `.manifest/repos.yml` says. */
export interface Conventions {
  criticModels: Partial<Record<CriticName, string>>;
  perfBudget: PerfPolicy;
  criticAdvisor: boolean;
  maxFixIterations: number;
  defaultPerfBudget: Fields;
  hotPaths: string[];
  /** What guides the regression critic. */
  scan: { repos: Fields[]; scanDepth: string; fullSweepOnUnmatchedApi: boolean };
  warnings: string[];
}

/** The frontmatter's name for `perfBudget`. */
const POLICY_ALIAS = "perfBudgetPolicy";

function respelled(value: unknown, known: readonly string[]): unknown {
  if (!isObject(value)) return value;
  const spell = (key: string): string =>
    knownKey(knownKey(key, [POLICY_ALIAS]) ? "perfBudget" : key, known) ?? key;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [spell(key), item]));
}

function buildSchema() {
  const flag = z.preprocess(
    (value) => (/^(?:yes|no|on|off|true|false)$/i.test(String(value)) ? asFlag(value) : value),
    z.boolean(),
  );
  const number = (value: unknown): unknown => asNumber(value) ?? value;
  const shape = {
    criticModels: z.record(z.string(), z.unknown()).nullish(),
    perfBudget: z
      .preprocess((value) => asPolicy(value) ?? value, z.enum(["required", "warn", "off"]))
      .nullish(),
    criticAdvisor: flag.nullish(),
    maxFixIterations: z.preprocess(number, z.int().min(0)).nullish(),
    defaultPerfBudget: z.partialRecord(z.enum(BUDGET_FIELDS), z.preprocess(number, z.number())).nullish(),
    hotPaths: z.array(nonBlank).nullish(),
    scanDepth: keyword(["declared", "inventory", "full"]).nullish(),
    fullSweepOnUnmatchedApi: flag.nullish(),
  };
  // Other tools share the file, so keys that are not ours are left alone.
  const conventions = z.preprocess((value) => respelled(value, Object.keys(shape)), z.object(shape));
  const file = {
    conventions: conventions.nullish(),
    repos: z.array(z.record(z.string(), z.unknown())).nullish(),
  };
  return {
    settingNames: [...Object.keys(shape), POLICY_ALIAS],
    schema: z.preprocess((value) => respelled(value, Object.keys(file)), z.object(file)),
  };
}

/** Checks the parsed file. Null stands for no file. */
export function readConventions(document: unknown, label: string, hint: string): Conventions {
  const { schema, settingNames } = buildSchema();
  const checked = checkSchema(schema, document ?? {}, label);
  const unindented = Object.keys(isObject(document) ? document : {}).filter((key) =>
    knownKey(key, settingNames),
  );
  const problems = [
    ...checked.problems,
    ...unindented.map((path) => ({ path, message: "must be indented under conventions" })),
  ];
  const given = checked.value?.conventions ?? {};
  const criticModels: Conventions["criticModels"] = {};
  const warnings: string[] = [];
  for (const [key, model] of Object.entries(given.criticModels ?? {})) {
    const [name, path] = [criticNamed(key), `conventions.criticModels.${key}`];
    if (key === "strong" || key === "fast")
      warnings.push(`${path} in ${label} has no effect; give a critic its model, as in "security: opus".`);
    else if (!name) problems.push({ path, message: NOT_A_CRITIC });
    else if (typeof model === "string" && model.trim()) criticModels[name] = model;
    else problems.push({ path, message: "must be a model's name" });
  }
  requireNoProblems(inFile(problems, label), hint);
  return {
    criticModels,
    perfBudget: given.perfBudget ?? "warn",
    criticAdvisor: given.criticAdvisor ?? false,
    maxFixIterations: given.maxFixIterations ?? 3,
    defaultPerfBudget: given.defaultPerfBudget ?? {},
    hotPaths: given.hotPaths ?? [],
    scan: {
      repos: checked.value?.repos ?? [],
      scanDepth: given.scanDepth ?? "inventory",
      fullSweepOnUnmatchedApi: given.fullSweepOnUnmatchedApi ?? false,
    },
    warnings,
  };
}
