import { expect, test } from "vitest";
import { finalMessage } from "../../../src/runner/agent-output.js";

const lines = (...events) => events.map((event) => JSON.stringify(event)).join("\n");
const said = (text) => ({ type: "item.completed", item: { type: "agent_message", text } });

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
  ['{"findings":[]}', { message: '{"findings":[]}' }],
])("the final message of an agent's output %#", (output, expected) => {
  expect(finalMessage(output)).toEqual(expected);
});
