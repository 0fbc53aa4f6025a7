// A model server for the real agent packages. It speaks just enough of each maker's streaming API.
import { once } from "node:events";
import { createServer } from "node:http";

export const TOKENS = { input: 1200, output: 34 };

const event = (data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
let calls = 0;

function anthropic({ text, tool }, { model }) {
  const blocks = [
    text && [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ],
    tool && [
      { type: "tool_use", id: `toolu_${++calls}`, name: tool.name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(tool.input) },
    ],
  ].filter(Boolean);
  const usage = { input_tokens: TOKENS.input, output_tokens: 0 };
  return [
    {
      type: "message_start",
      message: { id: `msg_${++calls}`, role: "assistant", model, content: [], usage },
    },
    ...blocks.flatMap(([block, delta], index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: tool ? "tool_use" : "end_turn" },
      usage: { output_tokens: TOKENS.output },
    },
    { type: "message_stop" },
  ];
}

function openai({ text, tool }) {
  const id = `item_${++calls}`;
  const items = [
    text && {
      type: "message",
      id: `${id}_text`,
      role: "assistant",
      content: [{ type: "output_text", text }],
    },
    tool && {
      type: "function_call",
      id,
      call_id: id,
      ...tool,
      input: undefined,
      arguments: JSON.stringify(tool.input),
    },
  ].filter(Boolean);
  const usage = {
    input_tokens: TOKENS.input,
    output_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
  };
  return [
    { type: "response.created", response: { id } },
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id, usage } },
  ];
}

function google({ text, tool }) {
  const parts = [text && { text }, tool && { functionCall: { name: tool.name, args: tool.input } }].filter(
    Boolean,
  );
  const usageMetadata = {
    promptTokenCount: TOKENS.input,
    candidatesTokenCount: TOKENS.output,
    totalTokenCount: TOKENS.input + TOKENS.output,
  };
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
}

function chat({ text, tool }, { model }) {
  const id = `call_${++calls}`;
  const called = tool && { name: tool.name, arguments: JSON.stringify(tool.input) };
  const tool_calls = tool && [{ index: 0, id, type: "function", function: called }];
  const usage = {
    prompt_tokens: TOKENS.input,
    completion_tokens: TOKENS.output,
    total_tokens: TOKENS.input + TOKENS.output,
  };
  return [
    { choices: [{ index: 0, delta: { role: "assistant", content: text, tool_calls } }] },
    { choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }], usage },
  ].map((chunk) => ({ id, object: "chat.completion.chunk", created: 0, model, ...chunk }));
}

const APIS = [
  [/\/chat\/completions$/, chat],
  [/\/v1\/messages(?:\?|$)/, anthropic],
  [/\/responses$/, openai],
  [/:streamGenerateContent/, google],
];

/** `reply` gets each request's body and headers, and gives `{text}`, `{tool: {name, input}}`, both, or `{status, message}` for an HTTP error. */
export async function startModelServer(reply) {
  const server = createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const [, stream] = APIS.find(([path]) => path.test(request.url)) ?? [];
    if (!stream || request.method !== "POST") return response.writeHead(404).end();
    const body = JSON.parse(Buffer.concat(chunks));
    const said = reply(body, request.headers);
    if (said.status) {
      const error = { type: "invalid_request_error", code: said.status, message: said.message };
      response.writeHead(said.status, { "content-type": "application/json", "retry-after": "1" });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(stream(said, body).map(event).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
