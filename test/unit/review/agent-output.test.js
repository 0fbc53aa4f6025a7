import { expect, test } from "vitest";
import { finalMessage } from "../../../src/review/agents/agent-output.js";

const lines = (...events) => events.map((event) => JSON.stringify(event)).join("\n");
const said = (text) => ({ type: "item.completed", item: { type: "agent_message", text } });
const gemini = (content) => ({ type: "message", role: "assistant", content });

test.each([
  [
    lines({ type: "result", subtype: "success", result: "", structured_output: { a: 1 } }),
    { message: { a: 1 } },
  ],
  [lines({ type: "system" }, { type: "result", subtype: "success", result: "last" }), { message: "last" }],
  [
    lines({ type: "result", subtype: "success", is_error: true, result: "No key" }),
    { failure: "reported an error: No key" },
  ],
  [
    lines({ type: "turn.started" }, said("first"), said("last"), { type: "turn.completed" }),
    { message: "last" },
  ],
  [lines({ type: "turn.started" }, said("{}")), { failure: "did not finish its turn" }],
  [
    lines(said("{}"), { type: "turn.failed", error: { message: "Limit" } }),
    { failure: "did not finish its turn: Limit" },
  ],
  [lines({ type: "thread.started" }), { failure: "did not finish its turn" }],
  [
    lines({ type: "result", subtype: "error_max_turns", errors: ["Too long"] }),
    { failure: "reported an error: error_max_turns: Too long" },
  ],
  [lines({ session_id: "s", response: "{}", warnings: ["Slow"] }), { message: "{}" }],
  [
    lines({ session_id: "s", response: "", error: { message: "Blocked" } }),
    { failure: "reported an error: Blocked" },
  ],
  [
    lines({ session_id: "s", response: "", warnings: ["Loop detected"] }),
    { failure: "reported an error: Loop detected" },
  ],
  [
    lines(gemini("Reading."), { type: "tool_result" }, gemini("{"), gemini("}"), {
      type: "result",
      status: "success",
    }),
    { message: "{}" },
  ],
  [
    lines({ type: "result", status: "error", error: { message: "Quota" } }),
    { failure: "reported an error: Quota" },
  ],
  ['{"findings":[]}', { message: '{"findings":[]}' }],
])("the final message of an agent's output %#", (output, expected) => {
  const { message, failure } = finalMessage(output);
  expect({ message, failure }).toEqual(expected);
});

test("cached tokens count as input, and the model that wrote the most is the one that answered", () => {
  const usage = {
    input_tokens: 1,
    cache_read_input_tokens: 20,
    cache_creation_input_tokens: 300,
    output_tokens: 9,
  };
  const modelUsage = { small: { outputTokens: 2 }, large: { outputTokens: 7 } };
  expect(finalMessage(lines({ type: "result", usage, modelUsage, total_cost_usd: "free" })).usage).toEqual({
    model: "large",
    input_tokens: 321,
    output_tokens: 9,
  });
});
