// One walk through the PTY API, which notes down all that a server says and judges none of it.
import { basic, PASSWORD, token } from "./api.js";

const TICKET = { "x-opencode-ticket": "1" };
const FOREIGN = { origin: "http://foreign.example" };
const ANONYMOUS = { authorization: null };
const ECHO = "stty -echo; printf 'aé€😀z'; exec cat";

/** Joins neighbouring text frames, because where live output is cut depends on timing. */
function frames(viewer) {
  const joined = [];
  for (const message of viewer.messages) {
    if (typeof message !== "string") joined.push({ binary: message.toString() });
    else if (typeof joined.at(-1) === "string") joined.push(joined.pop() + message);
    else joined.push(message);
  }
  return joined;
}

export class Scenario {
  notes = new Map();

  /** `root` is /pty or /api/pty. `home` is the directory in which the server runs. */
  constructor(api, root, home) {
    Object.assign(this, { api, root, home });
    this.directory = root === "/pty" ? "directory" : "location[directory]";
  }

  async run() {
    await this.passwords();
    await this.creating();
    await this.badBodies();
    await this.updating();
    await this.tickets();
    await this.cursors();
    await this.replays();
    await this.ending();
    await this.events();
    return this.notes;
  }

  /** Names that differ from run to run are replaced, if they have the right form. */
  note(step, value) {
    const stable = JSON.stringify(value)
      .replaceAll(/pty_[0-9A-Za-z]{8,}/g, "ID")
      .replaceAll(/evt_[0-9A-Za-z]{26}/g, "EVENT")
      .replaceAll(/Terminal \w{4}/g, "Terminal TAIL")
      .replaceAll(/"pid":[1-9]\d*/g, '"pid":"PID"')
      .replaceAll(/"ticket":"[0-9a-f-]{32,}"/g, '"ticket":"TICKET"')
      .replaceAll(this.home, "HOME")
      .replaceAll(/,"project":\{[^}]*\}/g, "");
    this.notes.set(step, JSON.parse(stable));
  }

  async ask(step, ...request) {
    const { status, type, headers, body } = await this.api.request(...request);
    this.note(step, { status, type, challenge: headers["www-authenticate"], body });
    return body.data ?? body;
  }

  async knock(step, path, headers) {
    const viewer = await this.api.connect(path, headers);
    await viewer.until(() => viewer.refusal || viewer.closed || viewer.cursors.length > 0);
    const { status, body } = viewer.refusal ?? { status: 101 };
    this.note(step, { status, body, frames: frames(viewer), closed: viewer.closed });
    if (!viewer.refusal) await viewer.close();
  }

  /** A session that has printed `wanted`, and is now quiet. */
  async started(script, wanted) {
    // opencode can lose what a command prints at its very start, so the command waits for a viewer.
    // Ctrl-D is the one key that is not echoed.
    const path = await this.api.script(`read _; ${script}`, this.root);
    const viewer = await (await this.api.connect(`${path}/connect`)).replayed();
    viewer.socket.send("\x04");
    await (await viewer.sees(wanted)).close();
    return path;
  }

  async clear() {
    const { body } = await this.api.request("GET", this.root);
    for (const { id } of body.data ?? body) await this.api.request("DELETE", `${this.root}/${id}`);
  }

  async passwords() {
    const { root } = this;
    await this.ask("an empty list", "GET", root);
    await this.ask("no password", "GET", root, undefined, ANONYMOUS);
    await this.ask("a wrong password", "GET", root, undefined, { authorization: basic("wrong") });
    const query = new URLSearchParams({ auth_token: token(PASSWORD) });
    await this.ask("a password in the query", "GET", `${root}?${query}`, undefined, ANONYMOUS);
    await this.ask("a foreign Origin", "GET", root, undefined, FOREIGN);
    await this.ask("a foreign Host", "GET", root, undefined, { host: "foreign.example" });
    const { body } = await this.api.request("GET", "/pty/shells");
    this.note("shells", body.filter(({ path }) => ["/bin/sh", "/bin/bash"].includes(path)));
  }

  async creating() {
    const { root, directory } = this;
    await this.ask("the default shell", "POST", root, {});
    const full = { command: "cat", args: ["-u"], cwd: "/usr", title: "é <b>", unknown: 1 };
    const { id } = await this.ask("every field", "POST", root, full);
    await this.ask("a list", "GET", root);
    await this.ask("one session", "GET", `${root}/${id}`);
    await this.ask("an unknown id", "GET", `${root}/pty_unknown0`);
    await this.ask("a malformed id", "GET", `${root}/abc`);
    await this.ask("another project's list", "GET", `${root}?${directory}=/usr`);
    const header = { "x-opencode-directory": encodeURIComponent("/usr") };
    await this.ask("another project's session", "GET", `${root}/${id}`, undefined, header);
    const far = await this.ask("create in a project", "POST", root, { command: "cat" }, header);
    await this.ask("delete in a project", "DELETE", `${root}/${far.id}?${directory}=/usr`);
    await this.ask("delete", "DELETE", `${root}/${id}`);
    await this.ask("delete twice", "DELETE", `${root}/${id}`);
    const args = ["-c", 'echo "$TERM $OPENCODE_TERMINAL $GIVEN $0 $(stty size) $PWD."; exec cat'];
    const env = { GIVEN: "a b", TERM: "dumb" };
    const probe = await this.ask("a shell with arguments", "POST", root, { command: "sh", args, env });
    const viewer = await (await this.api.connect(`${root}/${probe.id}/connect`)).sees(".\r\n");
    this.note("a command's surroundings", (await viewer.close()).text);
    await this.clear();
  }

  async badBodies() {
    const bodies = {
      "an array as the body": [],
      "a number as the command": { command: 3 },
      "a number as an argument": { args: ["a", 1] },
      "a string as the arguments": { args: "a" },
      "null as the title": { title: null },
      "a number in the environment": { env: { A: 1 } },
      "malformed JSON": "{",
      "no body": undefined,
      "a missing command": { command: "/missing" },
      "a missing directory": { command: "cat", cwd: "/missing" },
    };
    for (const [step, body] of Object.entries(bodies)) await this.ask(step, "POST", this.root, body);
    await this.ask("a body that is not JSON", "POST", this.root, "{}", { "content-type": "text/plain" });
    await this.clear();
  }

  async updating() {
    const path = await this.started("stty -echo; echo ready; while read _; do stty size; done", "\n");
    await this.ask("a new title", "PUT", path, { title: "renamed" });
    await this.ask("an empty title", "PUT", path, { title: "" });
    await this.ask("a size of zero", "PUT", path, { size: { rows: 0, cols: 1 } });
    await this.ask("a fractional size", "PUT", path, { size: { rows: 1.5, cols: 1 } });
    await this.ask("half a size", "PUT", path, { size: { rows: 10 } });
    await this.ask("a new size", "PUT", path, { size: { rows: 37, cols: 113 } });
    await this.ask("update an unknown id", "PUT", `${this.root}/pty_unknown0`, { title: "x" });
    const viewer = await (await this.api.connect(`${path}/connect?cursor=-1`)).replayed();
    viewer.socket.send("\n");
    this.note("the size as the command sees it", frames(await (await viewer.sees("\n")).close()));
    await this.clear();
  }

  async tickets() {
    const [path, other] = [await this.started(ECHO, "z"), await this.started(ECHO, "z")];
    const unknown = `${this.root}/pty_unknown0`;
    await this.ask("a ticket without the header", "POST", `${path}/connect-token`);
    await this.ask("no header and an unknown id", "POST", `${unknown}/connect-token`);
    await this.ask("a ticket for an unknown id", "POST", `${unknown}/connect-token`, undefined, TICKET);
    const { ticket } = await this.ask("a ticket", "POST", `${path}/connect-token`, undefined, TICKET);
    await this.knock("another session's ticket", `${other}/connect?ticket=${ticket}`, ANONYMOUS);
    await this.knock("connect by ticket", `${path}/connect?ticket=${ticket}`, ANONYMOUS);
    await this.knock("a used ticket", `${path}/connect?ticket=${ticket}`, ANONYMOUS);
    await this.knock("connect without a password", `${path}/connect`, ANONYMOUS);
    await this.knock("connect to an unknown id", `${unknown}/connect`);
    await this.knock("connect from a foreign Origin", `${path}/connect`, FOREIGN);
    await this.knock("a connection id", `${path}/connect?connection=c`);
    await this.ask("connect without an upgrade", "GET", `${path}/connect`);
    await this.clear();
  }

  async cursors() {
    const path = await this.started(ECHO, "z");
    for (const cursor of ["0", "1", "3", "4", "5", "6", "99", "-1", "-2", "1.5", "x"]) {
      await this.knock(`cursor ${cursor}`, `${path}/connect?cursor=${cursor}`);
    }
    const viewer = await (await this.api.connect(`${path}/connect`)).replayed();
    viewer.socket.send("text 🌲\n");
    viewer.socket.send(Buffer.from("binary é\n"));
    await viewer.sees("binary é\r\n");
    await this.knock("resume after live output", `${path}/connect?cursor=${viewer.cursor - 3}`);
    await this.api.request("DELETE", path);
    this.note("live frames, then a delete", [await viewer.ended(), frames(viewer)]);
  }

  async replays() {
    const long = "printf a; yes 😀 | head -n 70000 | tr -d '\\n'; printf .; exec cat";
    const viewer = await this.api.connect(`${await this.started(long, ".")}/connect`);
    const texts = (await (await viewer.replayed()).close()).messages.slice(0, -1);
    this.note("a long replay", {
      whole: viewer.text === `a${"😀".repeat(70000)}.`,
      bounded: texts.every((text) => text.length <= 65536),
      cursors: viewer.cursors,
    });
    const asking = await this.started("stty -echo; printf 'a\\033[6nb'; exec sleep 600", "b");
    await this.knock("a query in the replay", `${asking}/connect`);
    await this.clear();
  }

  async exited(script) {
    const path = await this.started(`stty -echo; printf .; read _; ${script}`, ".");
    const viewer = await (await this.api.connect(`${path}/connect`)).replayed();
    viewer.socket.send("\n");
    await viewer.ended();
    return { path, viewer };
  }

  async ending() {
    const { path, viewer } = await this.exited("exit 7");
    this.note("an exit", [viewer.closed, frames(viewer)]);
    await this.ask("a list after the exit", "GET", this.root);
    await this.ask("an exited session", "GET", path);
    await this.ask("update an exited session", "PUT", path, { title: "t", size: { rows: 3, cols: 4 } });
    await this.ask("a ticket for an exited session", "POST", `${path}/connect-token`, undefined, TICKET);
    await this.knock("connect to an exited session", `${path}/connect`);
    await this.ask("delete an exited session", "DELETE", path);
    const events = await this.listen();
    await this.exited("kill -TERM $$");
    (await events.next("pty.exited")).close();
    const death = events.all.find(({ type }) => type === "pty.exited");
    this.note("death by a signal", (death.data ?? death.properties).exitCode);
    await this.clear();
  }

  async listen() {
    return (await this.api.events(this.root.replace("pty", "event"))).next("server.connected");
  }

  async events() {
    const events = await this.listen();
    const path = await this.started("printf .; read _; exit 3", ".");
    await this.api.request("PUT", path, { title: "renamed" });
    await events.next("pty.updated");
    (await this.api.connect(`${path}/connect`)).socket.send("\n");
    await events.next("pty.exited");
    await this.api.request("DELETE", await this.started(ECHO, "z"));
    (await events.next("pty.deleted")).close();
    const all = events.all.filter(({ type }) => /^pty\.|^server\.connected/.test(type));
    const ofDelete = all.splice(all.findLastIndex(({ type }) => type === "pty.created") + 1);
    this.note("events", [...all, ofDelete.at(-1)]);
    this.note("the events of a delete", ofDelete.map(({ type }) => type));
  }
}
