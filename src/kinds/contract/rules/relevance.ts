import {
  type Behavior,
  BUDGET_FIELDS,
  eventNames,
  isServerOnly,
  isServerPlatform,
  mapOf,
} from "./behavior.js";
import { type Contract, criteriaByBehavior, sectionText } from "./contract.js";
import type { Conventions } from "./conventions.js";
import type { CriticName } from "./critics.js";
import { asNumber } from "./values.js";

export interface Relevance {
  applies: boolean;
  reason: string;
  /** The behaviors that it applies to, when not all. */
  only?: string[];
}

// The word lists lean towards running a critic: a needless run costs tokens, a missed one a defect.
const DATA_WORDS =
  /\b(?:data\w*|db|sql|schemas?|tables?|quer(?:y|ies)|api|endpoints?|requests?|server|backend|stor(?:e[ds]?|ing|age)|sav(?:e[ds]?|ing)|delet\w+|persist\w*|records?|sync\w*|cache\w*|queue\w*|uploads?|downloads?|imports?|exports?|search\w*|fetch\w*|webhooks?)\b/i;
const ACCESS_WORDS =
  /\b(?:o?auth\w*|unauthori\w+|(?:log|sign)[ -]?(?:in|out|up|on)|sso|passwords?|tokens?|sessions?|cookies?|permissions?|roles?|admins?|access|accounts?|secrets?|credentials?|encrypt\w*|secur\w+|priva\w+|pii|personal|leak\w*|pay\w*|billing|cards?|e-?mails?|inputs?|forms?|fields?|submit\w*|validat\w+|sanit\w+|inject\w+|xss|csrf|urls?|redirects?)\b/i;
const COPY_WORDS =
  /\b(?:copy|wording|reword\w*|typos?|misspel\w+|labels?|translations?|(?:error|success) (?:message|text)s?)\b/i;

const runs = (reason: string, only?: string[]): Relevance => ({ applies: true, reason, only });
const skips = (reason: string): Relevance => ({ applies: false, reason });

function mention(text: string, words: RegExp): string | undefined {
  const word = words.exec(text)?.[0];
  return word && `it mentions "${word.toLowerCase()}"`;
}

/** Which critics have something to judge. `copyEdited` are the behaviors whose texts are known to be changing. */
export function relevanceOf(
  contract: Contract,
  conventions: Conventions,
  copyEdited: ReadonlySet<string>,
): Record<CriticName, Relevance> {
  const { behaviors, platforms, risks } = contract;
  const criteria = criteriaByBehavior(contract);
  const wordsOf = ({ id, title, prose, fields }: Behavior): string => {
    const { instrumentation: _event, perfBudget: _budget, commsStates: _states, ...extra } = fields;
    return [
      title,
      prose,
      JSON.stringify(Object.values(extra)),
      ...(criteria.get(id) ?? []).map(({ text }) => text),
    ].join("\n");
  };
  const purpose = `${contract.title ?? ""}\n${sectionText(contract, "Goal")}`;
  const text = [purpose, ...behaviors.map(wordsOf)].join("\n");

  const isOnServer = [platforms, ...behaviors.map((behavior) => behavior.platforms)]
    .flat()
    .some(isServerPlatform);
  const migration = risks.includes("schemaMigration") && "schemaMigration is set";
  const data = migration || (isOnServer && "it runs on a server") || mention(text, DATA_WORDS);
  const exposure = (risks[0] && `${risks[0]} is set`) || data || mention(text, ACCESS_WORDS);
  const hotPath = conventions.hotPaths.find((path) => text.toLowerCase().includes(path.toLowerCase()));
  const onHotPath = hotPath && runs(`it touches the hot path "${hotPath}"`);
  const userFacing = behaviors.filter((behavior) => !isServerOnly(behavior));
  const always = {
    minimality: runs("it always runs"),
    "edge-cases": runs("it always runs"),
    regression: runs("it always runs"),
  };

  if (contract.changeType === "bug-fix") {
    const lean = skips("a bug fix gets the lean set");
    const isAboutCopy = COPY_WORDS.test(purpose);
    const reworded = userFacing.filter(
      (behavior) => isAboutCopy || copyEdited.has(behavior.id) || COPY_WORDS.test(wordsOf(behavior)),
    );
    return {
      ...always,
      security: exposure ? runs(exposure) : skips("this bug fix touches no auth, data or input"),
      instrumentation: lean,
      "comms-completeness":
        reworded.length > 0
          ? runs(
              "this bug fix changes copy",
              reworded.map(({ id }) => id),
            )
          : skips("this bug fix changes no copy"),
      "platform-parity": lean,
      scalability: migration ? runs(migration) : lean,
      "perf-budget": onHotPath || lean,
    };
  }
  const hasMetrics = !/^\W*(?:n\/a|none)?\W*$/i.test(sectionText(contract, "Success metrics").slice(0, 200));
  const hasOwnBudget = behaviors.some((behavior) =>
    BUDGET_FIELDS.some(
      (field) =>
        ![undefined, conventions.defaultPerfBudget[field]].includes(
          asNumber(mapOf(behavior, "perfBudget")[field]),
        ),
    ),
  );
  return {
    ...always,
    security:
      exposure || !contract.isCosmetic
        ? runs(exposure || "the change is not marked cosmetic")
        : skips("the change is cosmetic, with no auth, data or input"),
    instrumentation:
      hasMetrics || behaviors.some((behavior) => eventNames(behavior).length > 0)
        ? runs("it declares metrics or events")
        : skips("it declares no metric and no event"),
    "comms-completeness":
      userFacing.length > 0
        ? runs(
            "it has user-facing behaviors",
            userFacing.map(({ id }) => id),
          )
        : skips("no behavior is user-facing"),
    "platform-parity":
      platforms.length > 1
        ? runs(`it has ${platforms.length} platforms`)
        : skips("it has no second platform"),
    scalability: data ? runs(data) : skips("it touches no data and no server"),
    "perf-budget":
      onHotPath ||
      (hasOwnBudget
        ? runs("it sets a budget of its own")
        : skips("it sets no budget of its own and touches no hot path")),
  };
}
