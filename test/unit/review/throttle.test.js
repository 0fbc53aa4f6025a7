import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { isRateLimit, Throttle } from "../../../src/review/agents/throttle.ts";

const LIMITED = { failure: "429", isRateLimit: true };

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
  expect(await Promise.all([1, 2].map(() => throttle.run(async () => LIMITED)))).toEqual([LIMITED, LIMITED]);
  expect(waits).toEqual([2, 4, 8, 16, 32, 64, 128]);
});

test.each([
  ["API Error: 429 {}", true],
  ["exceeded retry limit, last status: 429 Too Many Requests", true],
  ['{"type":"overloaded_error"}', true],
  ["Rate limit reached for model", true],
  ['{"code":429,"status":"RESOURCE_EXHAUSTED"}', true],
  ["429 insufficient_quota", false],
  ["cannot read src/rate-limit.js:429", false],
  ["took 4290 ms", false],
])("%s is a rate limit: %s", (failure, expected) => expect(isRateLimit(failure)).toBe(expected));
