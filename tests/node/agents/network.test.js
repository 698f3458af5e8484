// Node's own clients in a sandbox. They ignore proxy variables, and need none.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { npm } from "../programs.js";
import { eventually, run, temporaryDirectory } from "./support.js";

const outside = temporaryDirectory();
const project = temporaryDirectory();
const socket = join(outside, "ptyd.sock");
let server, daemon, allowed, unlisted;

/** An npm registry with the package "tiny", and a WebSocket that says hello. */
async function startRegistry() {
  const certificate = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock
    -addext subjectAltName=DNS:registry.test -keyout ${outside}/key.pem -out ${project}/cert.pem`;
  await run("openssl", certificate.split(/\s+/));
  const tiny = { name: "tiny", version: "1.0.0" };
  mkdirSync(join(outside, "package"));
  writeFileSync(join(outside, "package/package.json"), JSON.stringify(tiny));
  const tarball = await run("tar", ["-cz", "package"], { cwd: outside, encoding: "buffer" });

  const [key, cert] = [`${outside}/key.pem`, `${project}/cert.pem`].map((path) => readFileSync(path));
  server = createServer({ key, cert }, (request, response) => {
    const versions = { "1.0.0": { ...tiny, dist: { tarball: `https://${allowed}/tiny.tgz` } } };
    response.end(request.url === "/tiny.tgz" ? tarball : JSON.stringify({ ...tiny, versions }));
  });
  server.on("upgrade", (request, connection) => {
    const accept = createHash("sha1")
      .update(`${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      .digest("base64");
    connection.on("error", () => {});
    connection.write("HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n");
    connection.write(`Sec-WebSocket-Accept: ${accept}\r\n\r\n`);
    connection.once("data", () => connection.end(Buffer.from("\x81\x05hello", "latin1")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

before(async () => {
  const port = await startRegistry();
  [allowed, unlisted] = [`registry.test:${port}`, `unlisted.test:${port}`];
  // The shipped policy, with the mock registry, and with nobody to ask about other hosts.
  const policy = join(outside, "policy.toml");
  writeFileSync(
    policy,
    readFileSync(new URL("../../../policy/policy.toml", import.meta.url), "utf8")
      .replace(/^hosts = \[$/m, `$& "${allowed}",`)
      .replace(/^unlisted = "ask"$/m, 'private_addresses = ["127.0.0.1"]'),
  );
  daemon = spawn("ptyd", ["--direct", "--socket", socket, "--policy", policy]);
  await eventually(() => existsSync(socket));
});

after(() => {
  daemon.kill();
  server.close();
});

const inSandbox = (...command) =>
  run("ptyctl", ["--socket", socket, "run", "--profile", "agent", "--", ...command], {
    cwd: project,
    env: { ...process.env, NODE_EXTRA_CA_CERTS: "cert.pem" },
  });

const node = (code) => inSandbox("node", "--experimental-websocket", "--no-warnings", "-e", code);

/** The program's own error is followed by ptyctl's explanation. */
const refused = (command, error) =>
  assert.rejects(command, ({ stdout, stderr }) => {
    assert.match(stdout, error);
    assert.match(stderr, /refused.*unlisted\.test/s);
    return true;
  });

test("fetch", async () => {
  const get = (host) =>
    node(`fetch("https://${host}/tiny").then((reply) => reply.text()).then(console.log)`);
  assert.match(await get(allowed), /"name":"tiny"/);
  await refused(get(unlisted), /ENOTFOUND/);
});

test("a WebSocket", async () => {
  const talk = (host) =>
    node(`const socket = new WebSocket("wss://${host}/");
      socket.onopen = () => socket.send("hi");
      socket.onmessage = ({ data }) => { console.log(data); process.exit(0); };
      socket.onerror = () => { console.log("failed"); process.exit(1); };`);
  assert.match(await talk(allowed), /hello/);
  await refused(talk(unlisted), /failed/);
});

test("npm install", async () => {
  // Otherwise npm tries again for 70 s, whatever the error.
  const options = ["--fetch-retries=0", "--prefix=.", "--no-audit", "--no-update-notifier"];
  const install = (host) =>
    inSandbox("node", npm, "install", ...options, `--registry=https://${host}`, "tiny");
  await refused(install(unlisted), /ENOTFOUND/);
  await install(allowed);
  assert.ok(existsSync(join(project, "node_modules/tiny/package.json")));
});
