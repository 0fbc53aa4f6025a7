import { type Problem, requireNoProblems } from "./errors.js";

export interface PeriodOptions {
  /** `YYYY-MM-DD` in UTC, or an ISO 8601 instant. Both ends are included. */
  since?: string;
  until?: string;
}

/** A span of time in milliseconds, both ends included. */
export interface Period {
  from: number;
  to: number;
}

const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/i;

export function parsePeriod({ since, until }: PeriodOptions, hint: string): Period {
  const problems: Problem[] = [];
  const instant = (flag: string, text: string, timeOfDay: string): number => {
    const [, day = "", time = timeOfDay, zone = "Z"] = ISO_8601.exec(text.trim()) ?? [];
    const value = Date.parse(`${day}T${time}${zone.toUpperCase()}`);
    // `Date` rolls 30 February over into March.
    if (Number.isNaN(value) || !new Date(day).toISOString().startsWith(day)) {
      const message = `is "${text}"; write a date as YYYY-MM-DD, or an instant as YYYY-MM-DDTHH:MM:SSZ`;
      problems.push({ path: flag, message });
    }
    return value;
  };
  const from = since === undefined ? -Infinity : instant("--since", since, "00:00:00");
  const to = until === undefined ? Infinity : instant("--until", until, "23:59:59.999");
  if (from > to) problems.push({ path: "--until", message: "is before --since" });
  requireNoProblems(problems, hint);
  return { from, to };
}
