// The routes that the page uses, and its shells.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./api.js";
import { gatewayFor, ptyctl } from "./guest.js";

const openShell = (gateway, name) => gateway.request("POST", "/web/shells", { name });

async function runJob(gateway, id) {
  await ptyctl("write", id, "sleep 600", "--enter");
  await eventually(async () => (await gateway.session(id)).foreground === "sleep");
}

test("attaching by name starts one shell, however many ask at once", async (t) => {
  const gateways = [await gatewayFor(t), await gatewayFor(t)];
  const answers = await Promise.all(Array.from({ length: 12 }, (_, i) => openShell(gateways[i % 2], "main")));
  const [shell, ...others] = await gateways[0].sessions();
  assert.deepEqual(others, []);
  assert.deepEqual(answers.map(({ body }) => body.id), Array(12).fill(shell.id));

  await ptyctl("write", shell.id, "exit 0", "--enter");
  await ptyctl("wait", shell.id);
  const { body: second } = await openShell(gateways[0], "main");
  assert.notEqual(second.id, shell.id);
  assert.deepEqual([second.name, second.state], ["main", "running"]);
});

test("only busy shells count against the cap", async (t) => {
  const gateway = await gatewayFor(t, { options: ["--max-busy-shells", "2"] });
  const ids = [];
  for (const name of "abc") ids.push((await openShell(gateway, name)).body.id);
  await runJob(gateway, ids[0]);
  await runJob(gateway, ids[1]);
  await eventually(async () => !(await gateway.session(ids[2])).busy);
  assert.deepEqual((await gateway.sessions()).map(({ busy }) => busy), [true, true, false]);

  const refusal = await openShell(gateway, "d");
  assert.equal(refusal.status, 429);
  assert.match(refusal.body.message, /limit of 2 busy shells/);
  assert.equal((await openShell(gateway, "a")).body.id, ids[0]);

  await ptyctl("keys", ids[0], "C-c");
  await eventually(async () => (await openShell(gateway, "d")).status === 200);
});

test("a shell of the page goes when it is idle and unwatched, and nothing else does", async (t) => {
  const starter = await gatewayFor(t);
  const foreign = await ptyctl("spawn", "--", "bash");
  const busy = (await openShell(starter)).body.id;
  await runJob(starter, busy);
  const watched = (await openShell(starter)).body.id;
  const viewer = await starter.connect(`/web/sessions/${watched}/connect`);
  const sweeper = await gatewayFor(t, { options: ["--shell-idle-timeout", "300ms"] });
  const ids = async () => (await sweeper.sessions()).map(({ id }) => id);

  // The others have been idle for longer than this one.
  const idle = (await openShell(starter)).body.id;
  await eventually(async () => !(await ids()).includes(idle));
  assert.deepEqual(await ids(), [foreign, busy, watched]);

  await viewer.close();
  await ptyctl("keys", busy, "C-c");
  await eventually(async () => (await ids()).length === 1);
  assert.deepEqual(await ids(), [foreign]);
});

test("a burst of resizes is applied once", async (t) => {
  const gateway = await gatewayFor(t);
  const id = await ptyctl("spawn", "--size", "80x24", "--", "cat");
  const viewer = await gateway.connect(`/web/sessions/${id}/connect`);
  for (let cols = 81; cols <= 100; cols++) viewer.socket.send(JSON.stringify({ size: { cols, rows: 30 } }));
  const widths = () => [...viewer.text.matchAll(/"cols":(\d+)/g)].map((match) => Number(match[1]));
  await viewer.until(() => widths().includes(100));
  assert.deepEqual(widths(), [80, 100]);
});

test("output waits for the page's acknowledgements", async (t) => {
  const gateway = await gatewayFor(t);
  const window = 512 * 1024;
  const id = await ptyctl("spawn", "--", "sh", "-c", `head -c ${2 * window} /dev/zero; printf end; exec cat`);
  await ptyctl("wait", id, "--for", "end");
  const viewer = await gateway.connect(`/web/sessions/${id}/connect`);
  const cursor = () => Number(viewer.messages.findLast(Buffer.isBuffer)?.readBigUInt64BE());
  for (const ack of [0, window / 2, window]) {
    viewer.socket.send(JSON.stringify({ ack }));
    await viewer.until(() => cursor() >= ack + window);
    // The notice of a resize comes after all output that was on its way.
    const cols = 50 + viewer.messages.length;
    await ptyctl("resize", id, `${cols}x30`);
    await viewer.sees(`"cols":${cols},"rows":30`);
    assert.equal(cursor(), ack + window);
  }
});

test("without redraw, the socket replays from its cursor and tells of a gap", async (t) => {
  const gateway = await gatewayFor(t);
  const overflow = "head -c 3000000 /dev/zero";
  const script = String.raw`stty -echo; printf onetwo; read _; ${overflow}; printf three; read _
    printf '\033[?1049hfull'; ${overflow}; printf four; exec cat`;
  const id = await ptyctl("spawn", "--", "sh", "-c", script);
  const replay = async (query, last) => {
    await ptyctl("wait", id, "--for", last);
    const viewer = await gateway.connect(`/web/sessions/${id}/connect${query}`);
    const output = () => viewer.messages.filter(Buffer.isBuffer);
    const acknowledge = () => viewer.socket.send(JSON.stringify({ ack: Number(output().at(-1)?.readBigUInt64BE() ?? 0) }));
    viewer.on("change", acknowledge);
    acknowledge();
    await viewer.sees('"live"');
    viewer.off("change", acknowledge);
    await viewer.close();
    const notices = viewer.messages.filter((message) => !Buffer.isBuffer(message)).map((text) => JSON.parse(text).type);
    return { notices, text: output().map((message) => message.subarray(8)).join("").replaceAll("\0", "") };
  };

  assert.deepEqual(await replay("", "two"), { notices: ["resize", "live"], text: "onetwo" });
  assert.deepEqual(await replay("?cursor=3", "two"), { notices: ["resize", "live"], text: "two" });
  await ptyctl("keys", id, "Enter");
  assert.deepEqual(await replay("?cursor=6", "three"), { notices: ["resize", "gap", "live"], text: "three" });
  await ptyctl("keys", id, "Enter");
  const { notices, text } = await replay("?cursor=6", "four");
  assert.deepEqual(notices, ["gap", "resize", "redraw", "live"]);
  assert.match(text, /\[\?1049h.*fullfour/s);
});

test("the daemon refuses a read-only viewer's input", async (t) => {
  const gateway = await gatewayFor(t);
  const id = await ptyctl("spawn", "--", "cat");
  const viewer = await gateway.connect(`/web/sessions/${id}/connect?readonly=true`);
  viewer.socket.send(Buffer.from("refused\n"));
  const { code, reason } = await viewer.ended();
  assert.equal(code, 1008);
  assert.match(reason, /read-only/);
  await ptyctl("write", id, "allowed", "--enter");
  await ptyctl("wait", id, "--for", "allowed");
  assert.doesNotMatch(await ptyctl("read", id), /refused/);
});

test("a malformed control message closes the socket with its cause", async (t) => {
  const gateway = await gatewayFor(t);
  const path = `/web/sessions/${await ptyctl("spawn", "--", "cat")}/connect`;
  const viewer = await gateway.connect(path);
  viewer.socket.send(JSON.stringify({ size: { cols: 1001, rows: 1 } }));
  const { code, reason } = await viewer.ended();
  assert.equal(code, 1008);
  assert.match(reason, /at most 1000, got 1001/);
  assert.match((await gateway.connect(`${path}?cursor=-1`)).refusal.body.message, /count of bytes/);
  assert.match((await gateway.connect(`${path}?readonly=perhaps`)).refusal.body.message, /true or false/);
  assert.match((await gateway.connect(`${path}?redraw=true&cursor=0`)).refusal.body.message, /either/);
});
