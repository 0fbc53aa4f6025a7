import { groupBy } from "../../../util/groups.js";
import { isObject, shorten } from "../../../util/text.js";
import { type Behavior, BUDGET_FIELDS, COMMS_STATES, isServerOnly, mapOf } from "./behavior.js";
import { type Contract, criteriaByBehavior, sectionText } from "./contract.js";
import { type CriticName, findingId } from "./critics.js";
import type { PerfPolicy } from "./frontmatter.js";
import { CRITERIA_SECTION } from "./outline.js";
import type { ContractSeverity } from "./readiness.js";
import type { ContractFinding } from "./schemas.js";
import { asNumber, isPlaceholder } from "./values.js";

// A message is part of a finding's identity, so rewording one reopens what people have closed.

const CRITIC_BY_PREFIX = {
  INS: "instrumentation",
  PERF: "perf-budget",
  COMMS: "comms-completeness",
  PP: "platform-parity",
  AC: "instrumentation",
  DUP: "instrumentation",
  TBD: "instrumentation",
} as const satisfies Record<string, CriticName>;

type Gap = [
  prefix: keyof typeof CRITIC_BY_PREFIX,
  severity: ContractSeverity,
  message: string,
  suggestion: string,
];

const BUDGET_NAMES = {
  ttiMs: "time to interactive",
  p95LatencyMs: "95th-percentile latency",
  errorRatePct: "error rate",
};

function* instrumentationGaps(behavior: Behavior): Generator<Gap> {
  const { id, fields } = behavior;
  const fix = `Under ${id}, give instrumentation an eventName, or write "instrumentation: none" if it needs no event.`;
  const { eventName } = mapOf(behavior, "instrumentation");
  if (!fields.instrumentation || eventName === null || eventName === "")
    yield ["INS", "blocker", `${id} does not say which analytics event it sends.`, fix];
  else if (
    isPlaceholder(
      isObject(fields.instrumentation) ? fields.instrumentation.eventName : fields.instrumentation,
    )
  )
    yield ["INS", "blocker", `${id}'s analytics event is still a placeholder.`, fix];
}

function* budgetGaps(behavior: Behavior, policy: PerfPolicy): Generator<Gap> {
  if (policy === "off") return;
  const { id } = behavior;
  const severity = policy === "required" ? "blocker" : "warning";
  const budget = mapOf(behavior, "perfBudget");
  const relevant = BUDGET_FIELDS.filter((field) => field !== "ttiMs" || !isServerOnly(behavior));
  const fix = `Under ${id}, give perfBudget a number for at least one of ${relevant.join(", ")}.`;
  if (!behavior.fields.perfBudget) yield ["PERF", severity, `${id} has no performance budget.`, fix];
  else if (relevant.every((field) => asNumber(budget[field]) === undefined))
    yield ["PERF", severity, `${id}'s performance budget has no number that applies to it.`, fix];
  for (const field of BUDGET_FIELDS.filter((name) => name in budget)) {
    const number = asNumber(budget[field]);
    const subject = `${id}'s budget for ${BUDGET_NAMES[field]}`;
    const mend = `Under ${id}, set perfBudget's ${field} to ${field === "errorRatePct" ? "a number from 0 to 100" : "a number of milliseconds"}, without a unit.`;
    if (number === undefined) yield ["PERF", severity, `${subject} is not a number.`, mend];
    else if (number < 0) yield ["PERF", severity, `${subject} is negative.`, mend];
    else if (field === "errorRatePct" && number > 100)
      yield ["PERF", severity, `${subject} is above 100%.`, mend];
  }
}

function* commsGaps(behavior: Behavior): Generator<Gap> {
  if (isServerOnly(behavior)) return;
  const { id, fields } = behavior;
  if (!fields.commsStates) {
    const fix = `Under ${id}, add commsStates with a text for each of ${COMMS_STATES.join(", ")}.`;
    yield ["COMMS", "blocker", `${id} does not say what the user is told.`, fix];
    return;
  }
  for (const state of COMMS_STATES) {
    const text = mapOf(behavior, "commsStates")[state];
    const fix = `Under ${id}'s commsStates, write what the user sees for "${state}".`;
    if (!text || String(text).trim() === "")
      yield ["COMMS", "blocker", `${id} has no text for its ${state} state.`, fix];
    else if (isPlaceholder(text))
      yield ["COMMS", "blocker", `${id}'s text for its ${state} state is still a placeholder.`, fix];
  }
}

function* platformGaps({ id, platforms }: Behavior, contract: Contract): Generator<Gap> {
  if (platforms.length === 0 || isPlaceholder(platforms))
    yield [
      "PP",
      "blocker",
      `${id} does not say which platforms it is for.`,
      `Under ${id}, add a list such as "platforms: [web]".`,
    ];
  for (const platform of platforms) {
    if (contract.platforms.includes(platform) || isPlaceholder(platform)) continue;
    const name = shorten(platform, 40);
    yield [
      "PP",
      "warning",
      `${id} is for ${name}, which is not among the contract's platforms.`,
      `Add ${name} to the platforms in the frontmatter, or take it out of ${id}.`,
    ];
  }
}

function unfinished(what: string): Gap {
  return ["TBD", "warning", `${what} is still a placeholder.`, "Write the real value, or take it out."];
}

/** Placeholders that no other check speaks for. */
function* placeholderGaps(behavior: Behavior): Generator<Gap> {
  const { instrumentation: _event, perfBudget: _budget, commsStates: _states, ...others } = behavior.fields;
  const { eventName: _name, ...details } = mapOf(behavior, "instrumentation");
  for (const [key, value] of Object.entries({ title: behavior.title, ...others, ...details }))
    if (isPlaceholder(value)) yield unfinished(`${behavior.id}'s ${shorten(key, 40)}`);
}

function repeatedIds(items: readonly { id: string }[]): Set<string> {
  const repeated = [...groupBy(items, ({ id }) => id)].filter(([, same]) => same.length > 1);
  return new Set(repeated.map(([id]) => id));
}

function* contractGaps(contract: Contract): Generator<[fragment: string, Gap]> {
  const { behaviors, criteria } = contract;
  const known = new Set(behaviors.map(({ id }) => id));
  for (const id of repeatedIds(behaviors))
    yield [
      id,
      [
        "DUP",
        "blocker",
        `More than one behavior is called ${id}.`,
        "Give each its own number, and update the criteria that refer to them.",
      ],
    ];
  for (const id of repeatedIds(criteria))
    yield [id, ["DUP", "warning", `More than one criterion is called ${id}.`, "Give each its own number."]];
  for (const { id, text, behaviors: named, isExplicit } of criteria) {
    if (text === "" || isPlaceholder(text))
      yield [
        id,
        ["AC", "blocker", `${id} does not say what must be true.`, `Write ${id} out as Given, When, Then.`],
      ];
    // In running text, a word like B2 need not mean a behavior.
    for (const missing of named.filter((name) => !known.has(name)))
      yield [
        id,
        [
          "AC",
          isExplicit ? "blocker" : "warning",
          `${id} refers to ${missing}, and there is no such behavior.`,
          `Name the right behavior in brackets after ${id}, or add ${missing}.`,
        ],
      ];
  }
  for (const key of ["title", "platforms"] as const)
    if (isPlaceholder(contract[key])) yield ["frontmatter", unfinished(`The frontmatter's ${key}`)];
  for (const name of ["Goal", "Success metrics"]) {
    const values = sectionText(contract, name)
      .split("\n")
      .map((line) => line.replace(/^[\s*-]*(?:\w+: )?/, ""));
    if (isPlaceholder(values)) yield [name, unfinished(`Something under "${name}"`)];
  }
}

function* allGaps(contract: Contract, policy: PerfPolicy): Generator<[fragment: string, Gap]> {
  const covered = criteriaByBehavior(contract);
  for (const behavior of contract.behaviors) {
    const { id } = behavior;
    const gaps = [
      ...instrumentationGaps(behavior),
      ...budgetGaps(behavior, policy),
      ...commsGaps(behavior),
      ...platformGaps(behavior, contract),
    ];
    if (!covered.has(id))
      gaps.push([
        "AC",
        "blocker",
        `${id} has no acceptance criterion.`,
        `Under "${CRITERIA_SECTION}", add a Given, When, Then that names it, as in "- AC1 (${id}): Given …".`,
      ]);
    for (const gap of [...gaps, ...placeholderGaps(behavior)]) yield [id, gap];
  }
  yield* contractGaps(contract);
}

function toFinding(
  number: number,
  fragmentRef: string,
  [prefix, severity, message, suggestion]: Gap,
): ContractFinding {
  const critic = CRITIC_BY_PREFIX[prefix];
  return {
    id: findingId(prefix, number),
    critic,
    severity,
    message,
    suggestion,
    fragmentRef,
    references: [],
    source: "contract-only",
    status: "open",
  };
}

/** Everything about a contract that code can prove wrong. */
export function deterministicFindings(contract: Contract, policy: PerfPolicy): ContractFinding[] {
  if (contract.isEpic) return [];
  if (contract.behaviors.length === 0)
    return [
      toFinding(0, "Behaviors", [
        "INS",
        "blocker",
        "The contract has no behaviors.",
        'Add one under "Behaviors", with a heading such as "### B1. User saves a draft".',
      ]),
    ];
  const counters = new Map<string, number>();
  return [...allGaps(contract, policy)].map(([fragment, gap]) => {
    const number = (counters.get(gap[0]) ?? 0) + 1;
    counters.set(gap[0], number);
    return toFinding(number, fragment, gap);
  });
}
