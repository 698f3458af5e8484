// opencode's WebSocket in both framings, under load and across restarts.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { eventually } from "./api.js";
import { asRoot, gatewayFor, ptyctl } from "./guest.js";

const MIB = 1 << 20;
const tagged = (kind, id, text) => Buffer.from([kind, Buffer.byteLength(id), ...Buffer.from(id + text)]);
const idOf = (path) => path.split("/").at(-1);
const printed = (path, text) => ptyctl("wait", idOf(path), "--for", text);

/** The output in `viewer`'s frames, all of which must carry the tag `id`. */
function taggedText(viewer, id) {
  const tag = tagged(1, id, "");
  const output = viewer.messages.filter((message) => message[0] !== 0);
  for (const message of output) assert.deepEqual(message.subarray(0, tag.length), tag);
  return output.map((message) => message.subarray(tag.length)).join("");
}

test("two viewers that reconnect 1,000 times with the same ids never see each other's output", async (t) => {
  const gateway = await gatewayFor(t);
  const viewSession = async (name) => {
    const path = await gateway.script("stty -echo; echo ready; exec cat");
    await printed(path, "ready");
    let cursor = "ready\r\n".length;
    for (let round = 0; round < 1000; round++) {
      const id = `connection-${round % 3}`;
      const viewer = await gateway.connect(`${path}/connect?connection=${id}&cursor=${cursor}`);
      viewer.socket.send(tagged(2, id, `${name} ${round}\n`));
      await viewer.until(() => taggedText(viewer, id).endsWith("\n") && viewer.cursors.length > 0);
      // Half of them leave without a close frame.
      viewer.socket[round % 2 ? "close" : "terminate"]();
      await viewer.ended();
      assert.equal(taggedText(viewer, id), `${name} ${round}\r\n`);
      assert.equal(viewer.cursors[0].connection, id);
      cursor += taggedText(viewer, id).length;
    }
  };
  await Promise.all([viewSession("left 🌲"), viewSession("right é")]);
  // Only the listener and the sweeper of idle shells stay.
  await eventually(async () => (await gateway.statistic("Threads")) === 2);
});

test("input with another connection's tag is dropped, and ids have a limit", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script("stty -echo; echo ready; exec cat");
  await printed(path, "ready");
  const connect = (id) => gateway.connect(`${path}/connect?cursor=-1&connection=${encodeURIComponent(id)}`);
  const id = "€".repeat(85);
  const viewer = await connect(id);
  for (const other of ["other", id.slice(1), ""]) viewer.socket.send(tagged(2, other, "wrong\n"));
  viewer.socket.send(Buffer.from([2]));
  viewer.socket.send(tagged(2, id, "right\n"));
  await viewer.until(() => taggedText(viewer, id).endsWith("\n"));
  assert.equal(taggedText(viewer, id), "right\r\n");
  assert.ok((await connect("x".repeat(200))).opened);
  for (const long of ["x".repeat(201), `${id}x`]) {
    assert.match((await connect(long)).refusal.body.data.message, /200 characters and 255 bytes/);
  }
});

test("cursors hold after the ring has wrapped and the gateway has restarted", async (t) => {
  const gateway = await gatewayFor(t);
  const line = `${"é€😀".repeat(100)}\r\n`;
  const path = await gateway.script(
    `stty -echo; echo ready; while read n; do yes ${line.trim()} | head -n $n; echo "end $n"; done`,
  );
  const viewer = await (await gateway.connect(`${path}/connect`)).sees("ready\r\n");
  for (const count of [1000, 1001, 1002, 1003]) {
    viewer.socket.send(`${count}\n`);
    await viewer.sees(`end ${count}\r\n`);
  }
  assert.deepEqual([viewer.cursor, viewer.cursors.length], [viewer.text.length, 1]);
  await gateway.restart();
  await ptyctl("write", idOf(path), "2", "--enter");
  await printed(path, "end 2");
  const all = `${viewer.text}${line}${line}end 2\r\n`;
  for (const cursor of [viewer.cursor, all.indexOf("end 1001")]) {
    const resumed = await (await gateway.connect(`${path}/connect?cursor=${cursor}`)).replayed();
    assert.equal(resumed.cursor, all.length);
    assert.ok(resumed.text === all.slice(cursor), `from ${cursor}`);
  }
});

test("once its checkpoint has left the ring, all that is kept is replayed", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script("seq -f 'é%.0f' 400000; echo end; exec cat");
  await printed(path, "end");
  const viewer = await (await gateway.connect(`${path}/connect?cursor=10`)).replayed();
  assert.ok(Buffer.byteLength(viewer.text) >= 2 * MIB - 1);
  assert.ok(viewer.text.endsWith("é400000\r\nend\r\n"));
  const resumed = await gateway.connect(`${path}/connect?cursor=${viewer.cursor - 14}`);
  assert.equal((await resumed.replayed()).text, "é400000\r\nend\r\n");
});

test("a viewer rides through a restart of the daemon", async (t) => {
  const gateway = await gatewayFor(t);
  const viewer = await gateway.connect(`${await gateway.script("stty -echo; echo ready; exec cat")}/connect`);
  await viewer.sees("ready");
  let expected = "ready\r\n";
  const type = () => {
    viewer.socket.send(`${expected.length}\n`);
    expected += `${expected.length}\r\n`;
  };
  const typing = setInterval(type, 5);
  await asRoot("systemctl", "restart", "ptyd.service").finally(() => clearInterval(typing));
  type();
  await viewer.until(() => viewer.text.length >= expected.length);
  assert.equal(viewer.text, expected);
});

test("characters that are split or malformed come as whole text", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script(
    String.raw`stty -echo; printf 'a\360\237'; read _; printf '\214\262b\377\200c.'; exec cat`,
  );
  const first = await (await (await gateway.connect(`${path}/connect`)).sees("a")).replayed();
  const late = await (await gateway.connect(`${path}/connect?cursor=-1`)).replayed();
  assert.deepEqual([first.cursor, late.cursor], [1, 1]);
  first.socket.send("\n");
  assert.equal((await first.sees(".")).text, "a🌲b��c.");
  assert.equal((await late.sees(".")).text, "🌲b��c.");
  const { cursor } = await (await gateway.connect(`${path}/connect?cursor=-1`)).replayed();
  await first.until(() => first.cursor === cursor);
});

test("a live query reaches one viewer, and a replayed one none", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script(
    String.raw`stty -echo; echo ready; read _; printf 'a\033[6'; read _; printf 'nb\033]11;?\007c'; exec sleep 600`,
  );
  const other = await (await gateway.connect(`${path}/connect`)).sees("ready");
  const typist = await (await gateway.connect(`${path}/connect`)).sees("ready");
  typist.socket.send("\n");
  await typist.sees("\r\na");
  typist.socket.send("\n");
  await Promise.all([typist.sees("c"), other.sees("c")]);
  const texts = [typist.text, other.text].sort();
  assert.deepEqual(texts, ["ready\r\na\x1b[6nb\x1b]11;?\x07c", "ready\r\nabc"]);
  const late = await (await gateway.connect(`${path}/connect`)).replayed();
  assert.deepEqual([late.text, late.cursor], ["ready\r\nabc", texts[0].length]);
  for (const viewer of [typist, other]) await viewer.until(() => viewer.cursor === late.cursor);
});

test("a paste of megabytes arrives whole, and a message over the limit not at all", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script(`stty raw -echo; echo ready; head -c ${3 * MIB} | sha256sum; exec cat`);
  const greedy = await (await gateway.connect(`${path}/connect`)).sees("ready");
  greedy.socket.send("x".repeat(MIB + 1));
  assert.deepEqual(await greedy.ended(), { code: 1009, reason: "The limit is 1048576 bytes" });
  const viewer = await gateway.connect(`${path}/connect`);
  const hash = createHash("sha256");
  for (const letter of "abc") {
    viewer.socket.send(letter.repeat(MIB));
    hash.update(letter.repeat(MIB));
  }
  await viewer.sees(hash.digest("hex"));
});

test("input that is sent just before leaving is delivered", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script("stty -echo; echo ready; head -n 500 | wc -l; exec cat");
  const viewer = await (await gateway.connect(`${path}/connect`)).sees("ready");
  for (let line = 0; line < 500; line++) viewer.socket.send("line\n");
  await viewer.close();
  await (await gateway.connect(`${path}/connect`)).sees("500");
});

test("a viewer that stops reading costs little, slows nobody, and is told of its gap", async (t) => {
  const gateway = await gatewayFor(t);
  const path = await gateway.script(
    `stty -echo -opost; echo ready; read _; yes 0123456789abcde | head -c ${64 * MIB}; echo end; exec cat`,
  );
  const stalled = await (await gateway.connect(`${path}/connect`)).sees("ready");
  const before = await gateway.statistic("VmHWM");
  stalled.socket.send("\n");
  stalled.socket.pause();
  const length = "ready\n".length + 64 * MIB + "end\n".length;
  await eventually(async () => JSON.parse(await ptyctl("--json", "status", idOf(path))).cursor === length);
  const grown = (await gateway.statistic("VmHWM")) - before;
  t.diagnostic(`the gateway grew by ${grown} kB`);
  assert.ok(grown < 16 * 1024);
  const other = await (await gateway.connect(`${path}/connect?cursor=-1`)).replayed();
  other.socket.send("served\n");
  await other.sees("served");
  stalled.socket.resume();
  await stalled.until(() => stalled.cursor === length + "served\n".length);
  assert.ok(stalled.text.endsWith("abcde\nend\nserved\n"));
  assert.ok(stalled.cursors.some(({ gap }) => gap));
});
