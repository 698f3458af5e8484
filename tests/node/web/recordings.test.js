// Recordings in Chromium: asciinema's own player plays an export, and the page searches one.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { Page, spawnAs } from "./browser.js";
import { gatewayFor, ptyctl } from "./guest.js";

const PLAYER = new URL("../node_modules/asciinema-player/dist/bundle/asciinema-player", import.meta.url);
// It exists only as the routes below.
const PLAYER_PAGE = "http://127.0.0.1:1";

/**
 * A page that has played `cast` to its end, and the length in seconds that the player found.
 * @param {import("node:test").TestContext} t
 * @param {string} cast
 */
async function play(t, cast) {
  const html = `<link rel=stylesheet href=player.css><script src=player.js></script><div id=player></div>`;
  const files = {
    "/": { body: html, contentType: "text/html" },
    "/player.js": { body: await readFile(new URL(`${PLAYER}.min.js`)), contentType: "text/javascript; charset=utf-8" },
    "/player.css": { body: await readFile(new URL(`${PLAYER}.css`)), contentType: "text/css" },
    "/export.cast": { body: cast },
  };
  const serve = (tab) => tab.route("**", (route) => route.fulfill(files[new URL(route.request().url()).pathname]));
  const page = await Page.open(t, PLAYER_PAGE, undefined, serve);
  const seconds = await page.tab.locator("#player").evaluate(async (element) => {
    const player = globalThis.AsciinemaPlayer.create("/export.cast", element);
    const ended = new Promise((resolve) => player.addEventListener("ended", resolve));
    await player.play();
    await ended;
    return player.getDuration();
  });
  return { page, seconds };
}

for (const format of ["asciicast-v2", "asciicast-v3"]) {
  test(`asciinema's player plays an export as ${format}`, async (t) => {
    await gatewayFor(t);
    const script = String.raw`printf '\033[31mrot\033[m é\n'; sleep 0.2; echo one; sleep 0.2; echo two; exit 3`;
    const id = await spawnAs("agent", "Cast", script, "--record", "--size", "30x5");
    await assert.rejects(ptyctl("wait", id), { code: 3 });
    const cast = await ptyctl("export", "--format", format, id);
    const { page, seconds } = await play(t, cast);
    await page.says("#player", /rot é\s+one\s+two/);
    const { startedAtMs, endedAtMs } = JSON.parse(await ptyctl("--json", "status", id));
    assert.ok(seconds >= 0.4 && seconds <= (endedAtMs - startedAtMs) / 1000 + 0.1, `${seconds}`);
    const last = JSON.parse(cast.split("\n").at(-1)).slice(1);
    assert.deepEqual(last, format === "asciicast-v3" ? ["x", "3"] : ["o", "two\r\n"]);
  });
}

test("the page's search finds what only the recording has", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Log", "echo early needle; seq 400000; exec cat", "--record");
  await ptyctl("wait", session, "--for", "^400000$");
  const page = await Page.signedIn(t, gateway, { session });
  await page.inView("400000");
  await page.button("Search").click();
  await page.tab.locator("#query").fill("needle");
  await page.says("#kept-lines", "early needle");
  assert.equal(await page.tab.locator("#kept-summary").textContent(), "1 line in the kept output.");
});
