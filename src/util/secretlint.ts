import { createRequire } from "node:module";
import type * as Preset from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";

/** A secret's place in a text, and what sort it is. */
export interface SecretSpan {
  start: number;
  end: number;
  sort: string;
}

// The first three would hide a whole URL or file, code and all. The last lets a comment in the text switch the rules off.
const UNUSED_RULES = /-(?:database-connection-string|basicauth|gcp|filter-comments)$/;

interface Report {
  message: Record<string, string>;
  range: readonly [number, number];
}

let scanners: ((source: SecretLintSourceCode) => unknown)[] | undefined;
let reports: { sort: string; report: Report }[] = [];

/** Secretlint's own engine is asynchronous, and an error's message cannot wait for it, so its rules are called directly. */
function loadScanners(): NonNullable<typeof scanners> {
  const { rules } = createRequire(import.meta.url)("#secretlint") as typeof Preset;
  return rules
    .filter(({ meta }) => !UNUSED_RULES.test(meta.id))
    .flatMap((rule) => {
      const sort = `a secret of ${rule.meta.id.replace(/.*-rule-/, "")}`;
      const context = {
        createTranslator: () => (_id: string, values: Report["message"]) => values,
        report: (report: Report) => reports.push({ sort, report }),
      };
      return rule.create(context as unknown as SecretLintRuleContext, { enableIDScanRule: true }).file ?? [];
    });
}

/** What secretlint's recommended rules find. */
export function secretlintSpans(content: string): SecretSpan[] {
  // Each of its secrets is longer than this, and most texts need not load the rules.
  if (!/\S{20}/.test(content)) return [];
  scanners ??= loadScanners();
  reports = [];
  for (const scan of scanners) scan({ content, ext: "" } as SecretLintSourceCode);
  return reports.flatMap(({ sort, report: { message, range } }) => {
    // Some rules' ranges start at the name before the secret.
    const [value = ""] = Object.values(message);
    const start = content.indexOf(value, range[0]);
    const isAccountNumber = /\d{4}-?\d{4}-?\d{4}\W?$/.test(value) && /account/i.test(value);
    return start < 0 || isAccountNumber ? [] : [{ start, end: start + value.length, sort }];
  });
}
