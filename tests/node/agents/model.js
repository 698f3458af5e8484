// A model on loopback, whose every move is made by the test.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { APIS, contentOf } from "./model-apis.js";
import { eventually } from "./support.js";

function respond({ api, response }, move) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of api.events(move)) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

export class ScriptedModel {
  #server = createServer((request, response) => this.#receive(request, response));
  #turns = [];
  #calls = 0;
  /** The body of the host's latest request. */
  request;
  /** The names of the tools that it offers. */
  tools;

  async start(port = 0) {
    await once(this.#server.listen(port, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}/v1`;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #receive(request, response) {
    const api = APIS.find(({ path }) => path.test(request.url.split("?")[0]));
    if (!api) return void response.writeHead(404).end();
    const body = await json(request);
    // A request without tools is for a title.
    if (api.tools(body).length) this.#turns.push({ api, body, response });
    else respond({ api, response }, { text: "A title" });
  }

  /** Waits until the host asks for the model's next move. */
  async turn() {
    const { api, body } = await eventually(() => this.#turns[0]);
    this.request = body;
    this.tools = api.tools(body);
  }

  /** Calls a tool, and does not wait for the result. Returns the call's id. */
  async begin(name, parameters) {
    await this.turn();
    const id = `call_${++this.#calls}`;
    respond(this.#turns.shift(), { id, name, input: parameters });
    return id;
  }

  async resultOf(id) {
    await this.turn();
    return this.#turns[0].api.result(this.request, id);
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
