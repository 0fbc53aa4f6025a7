import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { limitIn, Throttle } from "../../../src/review/agents/throttle.ts";

const LIMITED = { failure: "429", limit: "rate" };

test("an account that takes one call at a time gets every call through", async () => {
  const throttle = new Throttle(7, () => tick());
  let [busy, refused] = [false, 0];
  const call = async () => {
    if (busy && ++refused) return LIMITED;
    busy = true;
    for (let turn = 0; turn < 50; turn++) await tick();
    busy = false;
    return { answer: true };
  };
  const answers = await Promise.all(Array.from({ length: 20 }, () => throttle.run(call)));
  expect([answers.filter(({ answer }) => answer).length, refused < 12]).toEqual([20, true]);
});

test("the waits double, and a limit that never lifts is a failure for every call", async () => {
  const waits = [];
  const throttle = new Throttle(1, async (ms) => waits.push(ms / 1000));
  const outcomes = await Promise.all([1, 2].map(() => throttle.run(async () => LIMITED)));
  expect(outcomes.map(({ failure }) => failure).sort()).toEqual([
    "429",
    expect.stringContaining("was not started"),
  ]);
  expect(waits).toEqual([2, 4, 8, 16, 32, 64, 128]);
});

test.each([
  ["API Error: 429 {}", "rate"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "rate"],
  ['{"type":"overloaded_error"}', "rate"],
  ["Rate limit reached for model", "rate"],
  ['{"code":429,"status":"RESOURCE_EXHAUSTED"}', "rate"],
  ["429 insufficient_quota", "quota"],
  ["cannot read src/rate-limit.js:429", undefined],
  ["took 4290 ms", undefined],
])("%s is this limit: %s", (failure, expected) => expect(limitIn(failure)).toBe(expected));
