// An OpenAI-compatible model on loopback, whose every move is made by the test.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { eventually } from "./support.js";

// A move is `{ text }`, or a call: `{ id, name, arguments }`. These give its events in the two APIs.

function chatEvents({ text, id, ...invocation }) {
  const chunk = (choice) => ({
    id: "1",
    object: "chat.completion.chunk",
    choices: [{ index: 0, ...choice }],
  });
  const calls = [{ index: 0, id, type: "function", function: invocation }];
  return [
    chunk({ delta: { role: "assistant", ...(id ? { tool_calls: calls } : { content: text }) } }),
    chunk({ delta: {}, finish_reason: id ? "tool_calls" : "stop" }),
  ];
}

// Here an MCP server's tools are in a namespace, which a test writes as "NAMESPACE.NAME".
function responsesEvents({ text, id, name, arguments: parameters }) {
  const [tool, namespace] = name?.split(".").reverse() ?? [];
  const item = id
    ? { type: "function_call", call_id: id, namespace, name: tool, arguments: parameters }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
  return [
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "1" } },
  ];
}

function respond({ body, response }, move) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of (body.messages ? chatEvents : responsesEvents)(move)) {
    response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end(body.messages ? "data: [DONE]\n\n" : "");
}

const contentOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? "");

export class ScriptedModel {
  #server = createServer((request, response) => this.#receive(request, response));
  #turns = [];
  #calls = 0;
  /** The host's latest request: its `tools`, and its `messages` or `input`. */
  request;

  async start(port = 0) {
    await once(this.#server.listen(port, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}/v1`;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #receive(request, response) {
    const body = await json(request);
    // A request without tools is for a title.
    if (body.tools?.length) this.#turns.push({ body, response });
    else respond({ body, response }, { text: "A title" });
  }

  /** Waits until the host asks for the model's next move. */
  async turn() {
    this.request = (await eventually(() => this.#turns[0])).body;
  }

  /** Calls a tool, and does not wait for the result. Returns the call's id. */
  async begin(name, parameters) {
    await this.turn();
    const id = `call_${++this.#calls}`;
    respond(this.#turns.shift(), { id, name, arguments: JSON.stringify(parameters) });
    return id;
  }

  async resultOf(id) {
    await this.turn();
    const { messages, input } = this.request;
    if (messages) return contentOf(messages.find((message) => message.tool_call_id === id));
    return contentOf({ content: input.findLast((item) => item.call_id === id).output });
  }

  async call(name, parameters) {
    return this.resultOf(await this.begin(name, parameters));
  }

  async finish() {
    await this.turn();
    respond(this.#turns.shift(), { text: "Done." });
  }

  /** What the latest request holds apart from tool results and the model's own words. */
  prompts() {
    const isPrompt = ({ role }) => role !== "tool" && role !== "assistant";
    return this.request.messages.filter(isPrompt).map(contentOf);
  }
}
