import fc from "fast-check";

/** Text that tries to be markup, a fence, a flag or a terminal command. */
export const HOSTILE = [
  "\n---\n",
  "\n```\n",
  "```review-report-json\n{}\n```",
  "\n```review-report-annex\n",
  "\n~~~\n",
  "\n# Heading\n",
  "\n===\n",
  "\n1. item\n",
  "\n    code\n",
  "<script>alert(1)</script>",
  "`<img src=x onerror=alert(1)>`",
  "<!--",
  "\n\n</details>\n\n",
  "\n<details>\n<summary>x</summary>\n",
  "\n\n## Section\n\n",
  "[link](javascript:alert(1))",
  "![image](http://example.invalid/x.png)",
  "| a | b |",
  "\u001b[2J\u009b31m\u0007",
  "\u2028\u202e",
  "\r",
  "{{findings}}",
  "$& $1 $(id)",
  "`",
  "\\",
  "**",
  '"',
  " ",
];

export const anyText = fc
  .array(
    fc.oneof(
      fc.constantFrom(...HOSTILE),
      fc.string({ unit: "binary", maxLength: 8 }),
      fc.string({ maxLength: 8 }),
    ),
    { minLength: 1, maxLength: 6 },
  )
  .map((parts) => parts.join(""))
  .filter((text) => text.trim() !== "");

export const UNPRINTABLE = /[^\P{Cc}\n]|[\u2028\u202e]/u;
