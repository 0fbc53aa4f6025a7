export const CRITIC_NAMES = [
  "minimality",
  "comms-completeness",
  "edge-cases",
  "instrumentation",
  "perf-budget",
  "platform-parity",
  "regression",
  "security",
  "scalability",
] as const;

export type CriticName = (typeof CRITIC_NAMES)[number];

interface Critic {
  /** How its findings' ids start. */
  prefix: string;
  tier: "light" | "default" | "heavy";
  /** It judges each behavior by itself, so an edit to one leaves its findings on the others standing. */
  localized: boolean;
}

export const CRITICS: Record<CriticName, Critic> = {
  minimality: { prefix: "MIN", tier: "light", localized: false },
  "comms-completeness": { prefix: "COMMS", tier: "light", localized: true },
  "edge-cases": { prefix: "EC", tier: "default", localized: false },
  instrumentation: { prefix: "INS", tier: "default", localized: true },
  "perf-budget": { prefix: "PERF", tier: "default", localized: true },
  "platform-parity": { prefix: "PP", tier: "default", localized: true },
  regression: { prefix: "RG", tier: "heavy", localized: false },
  security: { prefix: "SEC", tier: "heavy", localized: false },
  scalability: { prefix: "SC", tier: "heavy", localized: false },
};

export const PROTOCOL_VERSION = 2;
export const MAX_FINDINGS_PER_CRITIC = 12;

/** A critic's name as a person types it: `Edge cases`, `critic-edge-cases`. */
export function criticNamed(typed: string): CriticName | undefined {
  const name = typed
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-")
    .replace(/^critic-/, "");
  return CRITIC_NAMES.find((known) => known === name);
}

export const NOT_A_CRITIC = `is not a critic; known: ${CRITIC_NAMES.join(", ")}`;

export function perCritic<T>(value: (name: CriticName) => T): Record<CriticName, T> {
  return Object.fromEntries(CRITIC_NAMES.map((name) => [name, value(name)])) as Record<CriticName, T>;
}

export function findingId(prefix: string, number: number): string {
  return `${prefix}-${String(number).padStart(3, "0")}`;
}
