import { expect, test } from "vitest";
import { finalMessage } from "../../../src/review/agents/agent-output.js";

const read = (events) => finalMessage(events.map((event) => JSON.stringify(event)).join("\n"));

const ofOpenCode = (type, part) => ({ type, sessionID: "s", part });
const tokens = { input: 10, output: 3, reasoning: 1, cache: { read: 5, write: 2 } };
const step = (text, cost) => [
  ofOpenCode("step_start"),
  ofOpenCode("text", { text }),
  ofOpenCode("step_finish", { tokens, cost }),
];

test("OpenCode's answer is its last step's, and its use is that of all steps", () => {
  expect(read([...step("Looking.", 0.25), ...step("{}", 0.5)])).toMatchObject({
    message: "{}",
    drafts: ["Looking."],
    usage: { input_tokens: 34, output_tokens: 8, cost_usd: 0.75 },
  });
  expect(read(step("{}", 0)).usage.cost_usd).toBeUndefined();
});

const says = (content) => ({ type: "assistant.message", data: { content, model: "m" } });
const ends = (exitCode) => ({ type: "result", exitCode });

test("Copilot's answer is its last message, and its result is not taken for Claude Code's", () => {
  const events = [says("Looking."), { type: "tool.execution_complete" }, says("Wait."), says("{}"), ends(0)];
  expect(read(events)).toMatchObject({
    message: "{}",
    aside: expect.stringContaining("Wait."),
    drafts: ["Looking."],
    usage: { model: "m" },
  });
});

const refused = { message: "Slow down.", statusCode: 429 };
const fails = (error) => ({ type: "error", sessionID: "s", error });

test.each([
  [[...step("{}"), fails({ name: "APIError", data: refused })], "reported an error: HTTP 429: Slow down."],
  [[fails({ name: "MessageOutputLengthError", data: {} })], "reported an error: MessageOutputLengthError"],
  [[...step("{}"), ofOpenCode("step_start")], "did not finish its turn"],
  [[{ type: "session.error", data: refused }, ends(1)], "reported an error: HTTP 429: Slow down."],
  [[says("{}")], "did not finish its turn"],
])("a turn that fails or breaks off gives no answer (%#)", (events, failure) => {
  expect(read(events).failure).toBe(failure);
});
