import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { code, inline, paragraph, table, unescaped, withoutMentions } from "../../../src/util/markdown.js";
import { anyText } from "../../support/text.js";

const markdown = new MarkdownIt({ html: true, linkify: true });
const tokens = (text) => markdown.parse(text, {}).flatMap((token) => [token, ...(token.children ?? [])]);
const codeIn = (text) =>
  tokens(text).flatMap(({ type, content }) => (["fence", "code_inline"].includes(type) ? [content] : []));

test("a long text is escaped just as a short one is", () => {
  const piece = "a <b> `c*d` *e* \u202e_f_ &amp; g";
  expect(inline(piece.repeat(5_000))).toBe(inline(piece).repeat(5_000));
});

test.each([
  "a || {}",
  "Use `a || {}` here.",
  "`<T>(x: T[]) => x.join('\\n') && y`",
  "`` `a$b` `` and `grep 'a\\|b'`",
  "`https://example.invalid/<id>`",
])("%s stays as typed", (text) => {
  expect([paragraph(text), unescaped(paragraph(text))]).toEqual([text, text]);
});

test("a fenced block stays as typed, in a list item and outside one, however it is fenced", () => {
  const body = "const a = b || {};\n\n\tif (x<y && z) `\\*`;\n---\n```\n</details>\n";
  for (const typed of [
    `Before:\n\`\`\`\`js\n${body}\`\`\`\`\nAfter.`,
    `~~~\n${body}~~~`,
    `1. Step\n${`~~~JS\n${body}~~~`.replace(/^(?=.)/gm, "   ")}`.replaceAll("\n", "\r\n"),
    `Never closed:\n~~~\n${body.trimEnd()}`,
  ]) {
    for (const page of [`- **Evidence:** ${paragraph(typed, "  ")}\n- End`, `${paragraph(typed)}\n\n- End`]) {
      expect(codeIn(page)).toEqual([body]);
      expect(markdown.render(page)).toMatch(/<li>\s*(?:<p>)?End/);
      expect(unescaped(page)).toContain("`\\*`");
      expect(page).not.toMatch(/^---$/m);
    }
  }
});

test("a fence cannot be one that a host draws, or one of a record's own", () => {
  expect(paragraph("```mermaid\ngraph\n```\n```js\nx\n```").match(/`+\w+/g)).toEqual(["```text", "```js"]);
  for (const write of [paragraph, code])
    expect(write("~~~\n```review-report-json\n~~~ ```review-report-json {} ```")).not.toContain(
      "```review-report-",
    );
});

test("a code span cannot be undone by an address before it", () => {
  for (const start of ["http://example.invalid/", "<=", `http://example.invalid/${"é".repeat(9_000)}`])
    expect(markdown.render(inline(`${start}\`a@b.c> <img src=x>\``))).not.toContain("<img");
});

test("no text leaves its cell, and a border in code stays as typed", () => {
  expect(codeIn(table(["A"], [[inline("`a || b`")]]))).toEqual(["a || b"]);
  const property = fc.property(anyText, anyText, (first, second) => {
    const html = markdown.render(table(["A", "B", "C"], [[inline(first), code(second), "end"]]));
    expect(html).toMatch(/<td>end<\/td>\n<\/tr>\n<\/tbody>\n<\/table>\n$/);
    expect(html).not.toMatch(/<(?:script|img|!--)/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a comment calls nobody, and its code is left alone", () => {
  const page = withoutMentions(paragraph("#1 @a, \\@b, GH-2 `@c #3`\n```\n@d\n```"));
  expect(page.replaceAll("\u2060", "·")).toBe("\\#·1 @·a, \\\\@·b, GH-·2 `@c #3`\n  ```text\n  @d\n  ```");
});
