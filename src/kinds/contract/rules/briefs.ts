import comms from "../../../../templates/critics/comms-completeness.md?raw";
import edgeCases from "../../../../templates/critics/edge-cases.md?raw";
import instrumentation from "../../../../templates/critics/instrumentation.md?raw";
import minimality from "../../../../templates/critics/minimality.md?raw";
import perfBudget from "../../../../templates/critics/perf-budget.md?raw";
import platformParity from "../../../../templates/critics/platform-parity.md?raw";
import regression from "../../../../templates/critics/regression.md?raw";
import rules from "../../../../templates/critics/rules.md?raw";
import scalability from "../../../../templates/critics/scalability.md?raw";
import security from "../../../../templates/critics/security.md?raw";
import { fillTemplate } from "../../../util/markdown.js";
import { CRITICS, type CriticName, MAX_FINDINGS_PER_CRITIC } from "./critics.js";

const FOCUS: Record<CriticName, string> = {
  minimality,
  "comms-completeness": comms,
  "edge-cases": edgeCases,
  instrumentation,
  "perf-budget": perfBudget,
  "platform-parity": platformParity,
  regression,
  security,
  scalability,
};

export function briefFor(critic: CriticName): string {
  const values = { critic, prefix: CRITICS[critic].prefix, limit: String(MAX_FINDINGS_PER_CRITIC) };
  return `${FOCUS[critic]}\n${fillTemplate(rules, values)}`;
}
