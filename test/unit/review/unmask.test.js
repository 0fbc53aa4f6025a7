import { expect, test } from "vitest";
import { unmasked } from "../../../src/review/agents/unmask.js";

const file = (...lines) => lines.join("\n");
const TWO = {
  text: file("[a]", "key = one", "[b]", "key = two"),
  shown: file("[a]", "key = [masked]", "[b]", "key = [masked]"),
};

test.each([
  [
    "lines that are left alone get their own secrets",
    `# New\n${TWO.shown}\nmore`,
    `# New\n${TWO.text}\nmore`,
  ],
  ["lines that are taken out stay out", file("[a]", "key = env"), file("[a]", "key = env")],
  [
    "lines that look alike are not swapped",
    file("[b]", "key = [masked]", "[a]", "key = [masked]"),
    file("[b]", "key = [masked]", "[a]", "key = [masked]"),
  ],
  ["nor guessed, when one is gone", file("[b]", "key = [masked]"), file("[b]", "key = [masked]")],
])("%s", (_name, edited, expected) => {
  expect(unmasked(edited, TWO)).toBe(expected);
});

test("the only secret of its line may move, and keeps its line end", () => {
  const one = { text: "a\r\nkey = one\r\n", shown: "a\r\nkey = [masked]\r\n" };
  expect(unmasked("key = [masked]\r\nb\r\n", one)).toBe("key = one\r\nb\r\n");
});
