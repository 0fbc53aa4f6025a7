import type { Problem } from "../../../util/errors.js";
import { checkSchema } from "../../../util/schema-check.js";
import { isObject, shorten, someOf } from "../../../util/text.js";
import { type CriticName, MAX_FINDINGS_PER_CRITIC } from "./critics.js";
import { type ContractFinding, contractFindingSchema, type Tokens, tokensSchema } from "./schemas.js";

/** What a critic said. */
export interface CriticAnswer {
  findings: ContractFinding[];
  usage?: Tokens;
  advisor?: Tokens;
  regressionScan?: Record<string, unknown>;
}

/** What is known of the question. Whatever is left out is not checked. */
export interface CriticQuestion {
  critic?: CriticName;
  fragments?: readonly string[];
  contentSha256?: string;
}

export interface CheckedAnswer {
  answer: CriticAnswer;
  problems: Problem[];
  warnings: string[];
}

const ANSWER_KEYS = ["findings", "contentSha256", "usage", "advisor", "regressionScan"];
const ONLY_PEOPLE_CLOSE =
  "a critic's findings are open, and only `contract acknowledge` and `contract dismiss` close one";

function ruleProblems(item: Record<string, unknown>, asked: CriticQuestion): Problem[] {
  const { critic, fragmentRef, severity, status, metadata } = item;
  const is = (value: unknown): string => `is ${shorten(JSON.stringify(value), 60)}`;
  const problems: Problem[] = [];
  if (severity === "blocker" && isObject(metadata) && metadata.advisorConsulted)
    problems.push({
      path: "metadata.advisorConsulted",
      message: "is set on a blocker; the advisor may only weigh in on a warning or an info",
    });
  if (status !== undefined && status !== "open" && (asked.critic || severity === "blocker"))
    problems.push({ path: "status", message: `${is(status)}; ${ONLY_PEOPLE_CLOSE}` });
  if (asked.critic && critic !== undefined && critic !== asked.critic)
    problems.push({ path: "critic", message: `${is(critic)}, in the answer of ${asked.critic}` });
  if (asked.fragments && typeof fragmentRef === "string" && !asked.fragments.includes(fragmentRef))
    problems.push({
      path: "fragmentRef",
      message: `${is(fragmentRef)}, which is not in the contract; allowed: ${someOf(asked.fragments, 40)}`,
    });
  return problems;
}

function findingProblems(item: unknown, index: number, asked: CriticQuestion): Problem[] {
  const { problems } = checkSchema(contractFindingSchema, item, "");
  const broken = new Set(problems.map(({ path }) => path));
  const more = isObject(item) ? ruleProblems(item, asked).filter(({ path }) => !broken.has(path)) : [];
  const author = asked.critic ?? (isObject(item) && typeof item.critic === "string" ? item.critic : null);
  return [...problems, ...more].map(({ path, message }) => ({
    path: `[${index}]${path && `.${path}`}`,
    message: author && !asked.critic ? `${message} (from ${shorten(author, 40)})` : message,
  }));
}

function crowdProblems(items: readonly unknown[]): Problem[] {
  const counts = new Map<unknown, number>();
  for (const { critic } of items.filter(isObject)) counts.set(critic, (counts.get(critic) ?? 0) + 1);
  return [...counts]
    .filter(([critic, amount]) => typeof critic === "string" && amount > MAX_FINDINGS_PER_CRITIC)
    .map(([critic, amount]) => ({
      path: "findings",
      message: `has ${amount} from ${shorten(String(critic), 40)}; the limit is ${MAX_FINDINGS_PER_CRITIC} for each critic`,
    }));
}

/** The strict check of a critic's answer: a list of findings, bare or under `findings`. It mends nothing. */
export function checkAnswer(document: unknown, asked: CriticQuestion): CheckedAnswer {
  const wrapper = isObject(document) ? document : { findings: document };
  const { findings: items, contentSha256, regressionScan } = wrapper;
  if (!Array.isArray(items)) {
    const message = "must be a JSON array of findings, bare or under the key findings; [] means none";
    return { answer: { findings: [] }, problems: [{ path: "findings", message }], warnings: [] };
  }
  const problems = [
    ...Object.keys(wrapper)
      .filter((key) => !ANSWER_KEYS.includes(key))
      .map((key) => ({
        path: shorten(key, 80),
        message: `is not a known key; known: ${ANSWER_KEYS.join(", ")}`,
      })),
    ...items.flatMap((item, index) => findingProblems(item, index, asked)),
    ...crowdProblems(items),
  ];
  if (asked.contentSha256 && contentSha256 !== undefined && contentSha256 !== asked.contentSha256)
    problems.push({ path: "contentSha256", message: "is that of another version of the contract" });
  const findings = problems.length > 0 ? [] : items.map((item) => contractFindingSchema.parse(item));

  const warnings = findings
    .filter(({ status }) => status !== "open")
    .map(
      ({ id, status }) => `${id} is ${status}. \`contract verify\` would refuse that: ${ONLY_PEOPLE_CLOSE}.`,
    );
  // Token counts never decide anything, so bad ones are dropped rather than refused.
  const [usage, advisor] = (["usage", "advisor"] as const).map((key) => {
    const { value } = checkSchema(tokensSchema, wrapper[key], key);
    if (wrapper[key] && !value)
      warnings.push(
        `The ${key} of ${asked.critic ?? "the answer"} was left out: it needs whole numbers for inputTokens and outputTokens.`,
      );
    return value;
  });
  return {
    answer: {
      findings,
      usage,
      advisor,
      regressionScan: isObject(regressionScan) ? regressionScan : undefined,
    },
    problems,
    warnings,
  };
}
