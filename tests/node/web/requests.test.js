// Starting ptyd-web, and what it does with requests that opencode has no opinion on.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { basic, eventually, PASSWORD } from "./api.js";
import { asAlice, asRoot, gatewayFor, ptyctl } from "./guest.js";

const MIB = 1 << 20;

async function connectRaw(gateway) {
  const socket = net.connect(new URL(gateway.url).port, "127.0.0.1");
  await once(socket, "connect");
  return socket;
}

async function sendRaw(gateway, bytes) {
  return text((await connectRaw(gateway)).end(bytes));
}

test("without a password it makes one up, and shows it in the address", async (t) => {
  const gateway = await gatewayFor(t, { password: null });
  const [, password] = gateway.address.match(/^http:\/\/127\.0\.0\.1:\d+\/#password=(\w{32})$/);
  assert.equal((await gateway.request("GET", "/pty")).status, 401);
  gateway.authorization = basic(password);
  assert.equal((await gateway.request("GET", "/pty")).status, 200);
  assert.match(await asRoot("ss", "-Hltn", `sport = :${new URL(gateway.url).port}`), /127\.0\.0\.1:/);
});

test("a start that cannot work says why", async (t) => {
  const { port } = new URL((await gatewayFor(t)).url);
  const fails = (stderr, ...args) => assert.rejects(asAlice(...args), { code: 125, stderr });
  await fails(/127\.0\.0\.1:\d+.*EADDRINUSE/, "ptyctl", "web", "--port", port);
  await fails(/--port.*65535/, "ptyctl", "web", "--port", "65536");
  await fails(/--origin.*http:\/\//, "ptyctl", "web", "--origin", "localhost:3000");
  await fails(/ENOENT/, "ptyctl", "--socket", "/home/alice/missing.sock", "web", "--port", "0");
  await fails(/PTYD_WEB_PASSWORD is empty/, "env", "PTYD_WEB_PASSWORD=", "ptyctl", "web");
});

test("the password is neither printed nor passed on", async (t) => {
  const gateway = await gatewayFor(t);
  assert.equal(gateway.address, `${gateway.url}/`);
  const viewer = await gateway.connect(`${await gateway.script("env; echo END; exec cat")}/connect`);
  await viewer.sees("END");
  assert.match(viewer.text, /HOME=/);
  assert.doesNotMatch(viewer.text, new RegExp(`PTYD_WEB_PASSWORD|${PASSWORD}`));
});

test("every route but the page's files needs the password", async (t) => {
  const gateway = await gatewayFor(t);
  const pty = await gateway.script("exec cat");
  const own = pty.replace("/pty", "/web/sessions");
  const routes = {
    GET: ["/pty/shells", "/pty", pty, `${pty}/connect`, "/event", `/api${pty}`, "/api/event",
      "/web/sessions", `${own}/connect`, `${own}/search`, "/web/events", "/missing"],
    POST: ["/pty", `${pty}/connect-token`, "/web/shells", "/web/answers", `${own}/stop`, `${own}/connect-token`],
    PUT: [pty],
    DELETE: [pty, own, `${pty}?ticket=x`],
  };
  for (const [method, paths] of Object.entries(routes)) {
    for (const path of paths) {
      const headers = { authorization: basic(`${PASSWORD}!`), "x-opencode-ticket": "1" };
      assert.equal((await gateway.request(method, path, undefined, headers)).status, 401, path);
    }
  }
  assert.deepEqual((await gateway.sessions()).map(({ state }) => state), ["running"]);
});

test("bad input is refused with its cause, and starts nothing", async (t) => {
  const gateway = await gatewayFor(t);
  const { host, port } = new URL(gateway.url);
  const cases = [
    [403, /Origin not allowed/, {}, { origin: `http://127.0.0.1:${Number(port) + 1}` }],
    [403, /Origin not allowed/, {}, { origin: `http://${host}.foreign.example` }],
    [403, /Origin not allowed/, {}, { origin: "null" }],
    [403, /Host not allowed/, {}, { host: `foreign.example:${port}`, origin: `http://foreign.example:${port}` }],
    [400, /Malformed JSON.*column 12/, '{"command":}'],
    [400, /Malformed JSON.*UTF-8/, Buffer.from('{"title":"\xff"}', "latin1")],
    [400, /Expected object, got array/, "[".repeat(MIB / 4) + "]".repeat(MIB / 4)],
    [400, /variable's name/, { env: { "A=B": "c" } }],
    [400, /NUL/, { command: "cat", args: ["a\0b"] }],
    [413, /limit of 1048576 bytes/, { title: "x".repeat(MIB) }],
    [413, /limit of 1048576 bytes/, { title: "x".repeat(8 * MIB) }, { "transfer-encoding": "chunked" }],
    [431, /limit of 16384 bytes/, {}, { "x-filler": "x".repeat(20_000) }],
  ];
  for (const [status, cause, body, headers] of cases) {
    const answer = await gateway.request("POST", "/pty", body, headers);
    assert.match(JSON.stringify(answer.body), cause);
    assert.equal(answer.status, status, `${cause}`);
  }
  assert.match(await sendRaw(gateway, "not HTTP\r\n\r\n"), /^HTTP\/1.1 400 .*Malformed HTTP request/s);
  assert.match(await sendRaw(gateway, "POST /pty HTTP/1.0\r\n\r\n"), /^HTTP\/1.1 403 .*Host not allowed/s);
  assert.equal((await gateway.request("PATCH", "/pty")).headers.allow, "GET, POST");
  assert.deepEqual(await gateway.sessions(), []);
});

test("--origin admits one more site", async (t) => {
  const origin = "http://localhost:3000";
  const gateway = await gatewayFor(t, { options: ["--origin", `${origin}/`] });
  const preflight = await gateway.request("OPTIONS", "/pty", undefined, { origin, authorization: null });
  assert.equal(preflight.headers["access-control-allow-origin"], origin);
  assert.match(preflight.headers["access-control-allow-headers"], /authorization/);
  const forwarded = await gateway.request("GET", "/pty", undefined, { origin, host: "localhost:3000" });
  assert.equal(forwarded.status, 200);
});

test("connections are limited, and one that is silent holds up nobody", async (t) => {
  const gateway = await gatewayFor(t);
  const status = () => gateway.request("GET", "/pty").then((answer) => answer.status, () => 0);
  const silent = [];
  while (silent.length < 250) silent.push(await connectRaw(gateway));
  assert.equal(await status(), 200);
  while (silent.length < 260) silent.push(await connectRaw(gateway));
  assert.match(await text(await connectRaw(gateway)), /^HTTP\/1.1 503 .*limit of 256 connections/s);
  for (const socket of silent) socket.destroy();
  await eventually(async () => (await status()) === 200);
});

test("sessions from elsewhere show in the projects that hold them", async (t) => {
  const gateway = await gatewayFor(t);
  const events = await (await gateway.events("/event?directory=/usr")).next("server.connected");
  const id = await ptyctl("--owner", "agent", "spawn", "--name", "pty-named", "--cwd", "/usr/bin", "--", "cat");
  (await events.next("pty.created")).close();
  const titles = async (query) => (await gateway.request("GET", `/pty${query}`)).body.map(({ title }) => title);
  assert.deepEqual(await titles(""), ["pty-named"]);
  assert.deepEqual(await titles("?directory=/usr/"), ["pty-named"]);
  assert.deepEqual(await titles("?directory=/us"), []);
  assert.equal((await gateway.request("GET", `/pty/${id}`)).status, 200);
  assert.equal((await gateway.request("GET", "/pty/pty-named")).status, 404);
});

test("another user's session does not exist", async (t) => {
  const gateway = await gatewayFor(t);
  const asBob = (...args) => asRoot("runuser", "-u", "bob", "--", "ptyctl", ...args);
  const id = await asBob("spawn", "--cwd", "/", "--", "cat");
  t.after(() => asBob("rm", id));
  assert.deepEqual(await gateway.sessions(), []);
  assert.equal((await gateway.connect(`/web/sessions/${id}/connect`)).refusal.status, 404);
  assert.equal((await gateway.request("DELETE", `/pty/${id}`)).status, 404);
});

test("-H serves another host's sessions, and --owner only that owner's", async (t) => {
  const trust = "cp .ssh/id_ed25519.pub .ssh/authorized_keys; echo StrictHostKeyChecking accept-new >.ssh/config";
  await asAlice("sh", "-c", `mkdir -m 700 .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519; ${trust}`);
  const gateway = await gatewayFor(t, { options: ["-H", "localhost", "--owner", "mine"] });
  const other = await ptyctl("--owner", "other", "spawn", "--", "cat");
  t.after(() => Promise.all([ptyctl("rm", other), asAlice("rm", "-r", ".ssh")]));
  const viewer = await gateway.connect(`${await gateway.script("stty -echo; echo ready; exec cat")}/connect`);
  (await viewer.sees("ready")).socket.send("through ssh\n");
  await viewer.sees("through ssh");
  assert.match(await asRoot("pgrep", "--list-name", "--parent", gateway.pid), /ssh/);
  assert.deepEqual((await gateway.sessions()).map(({ owner }) => owner), ["mine"]);
});

test("without the daemon it answers 503, and it recovers by itself", async (t) => {
  const gateway = await gatewayFor(t);
  await asRoot("systemctl", "stop", "ptyd.socket", "ptyd.service");
  const answer = await gateway.request("POST", "/pty", {});
  await asRoot("systemctl", "start", "ptyd.socket");
  assert.equal(answer.status, 503);
  assert.match(answer.body.message, /ptyd\.sock/);
  assert.deepEqual(await gateway.sessions(), []);
});
