import { expect, test } from "vitest";
import { inline } from "../../../src/support/markdown.js";

test("a long text is escaped just as a short one is", () => {
  const piece = "a <b> `c*d` *e* \u202e_f_ &amp; g";
  expect(inline(piece.repeat(5_000))).toBe(inline(piece).repeat(5_000));
});
