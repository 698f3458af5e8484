// The four APIs by which hosts reach a model. For each one:
//
//   events(move)       the server-sent events of a move: `{ text }`, or a call `{ id, name, input }`
//   result(body, id)   the text that a request gives the model as the result of that call
//   tools(body)        the names of the tools that a request offers

export const contentOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? "");

const openaiChat = {
  path: /\/chat\/completions$/,
  events({ text, id, name, input }) {
    const chunk = (choice) => ({
      id: "1",
      object: "chat.completion.chunk",
      choices: [{ index: 0, ...choice }],
    });
    const invocation = { name, arguments: JSON.stringify(input) };
    const calls = [{ index: 0, id, type: "function", function: invocation }];
    return [
      chunk({ delta: { role: "assistant", ...(id ? { tool_calls: calls } : { content: text }) } }),
      chunk({ delta: {}, finish_reason: id ? "tool_calls" : "stop" }),
      "[DONE]",
    ];
  },
  result: ({ messages }, id) => contentOf(messages.find((message) => message.tool_call_id === id)),
  tools: ({ tools = [] }) => tools.map((tool) => tool.function.name),
};

// Here an MCP server's tools are in a namespace, which a test writes as "NAMESPACE.NAME".
// An input that is a string is for a tool that takes free text.
const openaiResponses = {
  path: /\/responses$/,
  events({ text, id, name, input }) {
    const [tool, namespace] = name?.split(".").reverse() ?? [];
    const form =
      typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) };
    const item = id
      ? { call_id: id, namespace, name: tool, ...form }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
    return [
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: "1" } },
    ];
  },
  result: ({ input }, id) =>
    contentOf({ content: input.findLast((item) => item.call_id === id).output }),
  tools: ({ tools = [], input }) =>
    [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
      ({ name, tools: inner }) => inner?.map((x) => `${name}.${x.name}`) ?? name,
    ),
};

const anthropic = {
  path: /\/messages$/,
  events({ text, id, name, input }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", content: [], usage };
    const block = id ? { type: "tool_use", id, name, input: {} } : { type: "text", text: "" };
    const delta = id
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text };
    return [
      { type: "message_start", message: { ...message, model: "model" } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: id ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
  result: ({ messages }, id) =>
    contentOf(messages.flatMap(({ content }) => content).find((x) => x.tool_use_id === id)),
  tools: ({ tools = [] }) => tools.map(({ name }) => name),
};

const gemini = {
  path: /:streamGenerateContent$/,
  events({ text, id, name, input }) {
    const part = id ? { functionCall: { id, name, args: input } } : { text };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
  result({ contents }, id) {
    const answers = contents.flatMap(({ parts }) => parts.flatMap((x) => x.functionResponse ?? []));
    const { response } = answers.find((answer) => answer.id.endsWith(id));
    return response.output ?? response.error;
  },
  tools: ({ tools = [] }) =>
    tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
};

export const APIS = [openaiChat, openaiResponses, anthropic, gemini];
