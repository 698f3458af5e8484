// An OpenAI-compatible model on loopback, whose every move is made by the test.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { eventually } from "./support.js";

function respond(response, delta) {
  const send = (choice) => {
    const chunk = { id: "1", object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ delta: { role: "assistant", ...delta } });
  send({ delta: {}, finish_reason: delta.tool_calls ? "tool_calls" : "stop" });
  response.end("data: [DONE]\n\n");
}

const contentOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text).join("") : (content ?? "");

export class ScriptedModel {
  #server = createServer((request, response) => this.#receive(request, response));
  #turns = [];
  #calls = 0;
  /** The host's latest request: its `messages` and `tools`. */
  request;

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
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
    else respond(response, { content: "A title" });
  }

  /** Waits until the host asks for the model's next move. */
  async turn() {
    this.request = (await eventually(() => this.#turns[0])).body;
  }

  /** Calls a tool, and does not wait for the result. Returns the call's id. */
  async begin(name, parameters) {
    await this.turn();
    const id = `call_${++this.#calls}`;
    const invocation = { name, arguments: JSON.stringify(parameters) };
    const delta = { tool_calls: [{ index: 0, id, type: "function", function: invocation }] };
    respond(this.#turns.shift().response, delta);
    return id;
  }

  async resultOf(id) {
    await this.turn();
    return contentOf(this.request.messages.find((message) => message.tool_call_id === id));
  }

  async call(name, parameters) {
    return this.resultOf(await this.begin(name, parameters));
  }

  async finish() {
    await this.turn();
    respond(this.#turns.shift().response, { content: "Done." });
  }

  /** What the latest request holds apart from tool results and the model's own words. */
  prompts() {
    const isPrompt = ({ role }) => role !== "tool" && role !== "assistant";
    return this.request.messages.filter(isPrompt).map(contentOf);
  }
}
