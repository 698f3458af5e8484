// A client of the PTY API that works with any server, and lets a test send what it likes.
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import WebSocket from "ws";

export const PASSWORD = "correct horse";
export const DEADLINE_MS = 60_000;
const POLL_MS = 25;

export const token = (password) => Buffer.from(`opencode:${password}`).toString("base64");
export const basic = (password) => `Basic ${token(password)}`;

/** The first truthy result of `probe`. */
export async function eventually(probe) {
  for (const deadline = Date.now() + DEADLINE_MS; Date.now() < deadline; await pause(POLL_MS)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`It never held: ${probe}`);
}

async function readAnswer(response) {
  const body = await text(response);
  const type = response.headers["content-type"];
  const parsed = type === "application/json" ? JSON.parse(body) : body;
  return { status: response.statusCode, type, headers: response.headers, body: parsed };
}

/** What arrives on a stream, and a way to wait for it. */
class Inbox extends EventEmitter {
  async until(condition) {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    while (!condition()) {
      await once(this, "change", { signal }).catch(() => {
        throw new Error(`It never held: ${condition}\n${this.describe().slice(-1000)}`);
      });
    }
    return this;
  }
}

export class Events extends Inbox {
  all = [];

  constructor(response) {
    super();
    this.close = () => response.destroy();
    const lines = createInterface(response).on("error", () => {});
    lines.on("line", (line) => {
      if (line.startsWith("data: ")) this.all.push(JSON.parse(line.slice("data: ".length)));
      this.emit("change");
    });
  }

  next(type) {
    return this.until(() => this.all.some((event) => event.type === type));
  }

  describe() {
    return JSON.stringify(this.all);
  }
}

/** A WebSocket in opencode's plain framing. `messages` serves for the others. */
export class Viewer extends Inbox {
  messages = [];
  text = "";
  cursors = [];
  /** Where to resume, counted as opencode's own client does. */
  cursor;
  /** The HTTP answer, if there was no upgrade; or else, in the end, the close frame. */
  refusal;
  closed;

  constructor(url, headers) {
    super();
    const changing = (change) => async (...args) => {
      await change(...args);
      this.emit("change");
    };
    this.socket = new WebSocket(url, { headers });
    this.socket.on("open", changing(() => (this.opened = true)));
    this.socket.on("message", (data, binary) => this.receive(data, binary));
    this.socket.on("error", changing((error) => (this.error = error)));
    this.socket.on("close", changing((code, reason) => (this.closed = { code, reason: `${reason}` })));
    this.socket.on("unexpected-response", changing(async (request, response) => {
      this.refusal = await readAnswer(response);
      request.destroy();
    }));
  }

  receive(data, binary) {
    this.messages.push(binary ? data : `${data}`);
    if (!binary) {
      this.text += data;
      this.cursor += `${data}`.length;
    } else if (data[0] === 0 && data[1] === "{".charCodeAt(0)) {
      this.cursors.push(JSON.parse(data.subarray(1)));
      this.cursor = this.cursors.at(-1).cursor;
    }
    this.emit("change");
  }

  replayed() {
    return this.until(() => this.cursors.length > 0);
  }

  sees(wanted) {
    return this.until(() => this.text.includes(wanted));
  }

  async ended() {
    return (await this.until(() => this.closed)).closed;
  }

  async close() {
    this.socket.close();
    await this.ended();
    return this;
  }

  describe() {
    return JSON.stringify([this.text, this.cursors, this.refusal, this.closed, this.error?.message]);
  }
}

export class Api {
  authorization = basic(PASSWORD);

  constructor(url) {
    this.url = url;
  }

  /** A header that is given as null is left out. */
  headers(given) {
    const all = Object.entries({ authorization: this.authorization, ...given });
    return Object.fromEntries(all.filter(([, value]) => value !== null));
  }

  async send(method, path, body, headers) {
    const type = body === undefined ? null : "application/json";
    const options = { method, agent: false, headers: this.headers({ "content-type": type, ...headers }) };
    const request = http.request(this.url + path, options);
    request.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    return (await once(request, "response"))[0];
  }

  /** `body` is sent as JSON, unless it is a string or a Buffer. */
  async request(method, path, body, headers) {
    return readAnswer(await this.send(method, path, body, headers));
  }

  async events(path) {
    return new Events(await this.send("GET", path));
  }

  /** Resolves once the socket is open or refused. */
  connect(path, headers) {
    const viewer = new Viewer(this.url.replace("http", "ws") + path, this.headers(headers));
    return viewer.until(() => viewer.opened || viewer.refusal);
  }

  /** Starts a shell script, and gives its path below `root`. */
  async script(script, root = "/pty") {
    const { body } = await this.request("POST", root, { command: "/bin/sh", args: ["-c", script] });
    return `${root}/${(body.data ?? body).id}`;
  }
}
