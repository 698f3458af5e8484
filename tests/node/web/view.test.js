// The page's terminal, in Chromium: that it shows what ptyd's screen does, and its search.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./api.js";
import { Page, PHONE, PROMPT, spawnAs } from "./browser.js";
import { asRoot, gatewayFor, ptyctl, statusOf } from "./guest.js";

const RED_TARGET = String.raw`\033[31mtarget\033[m`;

async function resizeWindow(page, viewport) {
  const size = page.tab.locator("#size");
  const before = await size.textContent();
  await page.tab.setViewportSize(viewport);
  await eventually(async () => (await size.textContent()) !== before);
}

async function openShell(t, gateway) {
  const page = await Page.signedIn(t, gateway);
  await page.button("New shell").click();
  await page.shows([PROMPT]);
  await eventually(async () => (await statusOf(page.chosen())).cols > 80);
  return page;
}

async function search(page, text) {
  await page.button("Search").click();
  await page.tab.locator("#query").fill(text);
}

/** WCAG's ratio for two CSS colours. */
function contrast(...colors) {
  const linear = (value) => (value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const [dark, light] = colors
    .map((color) => color.match(/\d+/g).map(Number).map(linear))
    .map(([red, green, blue]) => 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
    .sort((a, b) => a - b);
  return light / dark;
}

test("vim is as on the screen after resizes, a reload and a restart of the daemon", async (t) => {
  const page = await openShell(t, await gatewayFor(t));
  await page.enter("seq -f 'line %.0f' 200 | vim --clean +100 -");
  await page.equalsScreen("line 100");
  await resizeWindow(page, { width: 1200, height: 900 });
  await page.equalsScreen("line 120");
  await page.tab.reload();
  await page.equalsScreen("line 120");
  await resizeWindow(page, { width: 900, height: 500 });
  await page.keys.type("G");
  await page.equalsScreen("line 200");

  await asRoot("systemctl", "restart", "ptyd.service");
  await page.keys.type("kx");
  await page.equalsScreen("198ine 199");
  await page.tab.reload();
  await page.equalsScreen("198ine 199");
  await page.enter(":q!");
  await page.equalsScreen("vim --clean");
});

test("a wrapped command is as on the screen after widening, a reload and a restart", async (t) => {
  const page = await openShell(t, await gatewayFor(t));
  const command = `echo ${"0123456789".repeat(12)}`;
  await page.enter("echo above");
  await page.keys.insertText(command);
  await page.equalsScreen(command);
  await resizeWindow(page, { width: 1600, height: 680 });
  await page.equalsScreen(command);
  const lines = await page.lines();
  assert.equal(lines.at(-1), `${PROMPT} ${command}`);
  await asRoot("systemctl", "restart", "ptyd.service");
  await page.tab.reload();
  await page.equalsScreen(command);
  await page.shows(lines);
});

test("a dashboard is as on the screen when its start has left the ring, and after a gap", async (t) => {
  const gateway = await gatewayFor(t);
  const draw = String.raw`stty -echo; printf '\033[?1h\033[Hheading 👩‍💻\033[12G|'`;
  const update = String.raw`yes "$(printf '\033[2;1H%0100d' 0)" | head -n 10000; printf '\033[%s;1Hround %s' $n $n`;
  const session = await spawnAs("agent", "Top", `${draw}; for n in $(seq 3 9); do read _; ${update}; done; exec cat`);
  await ptyctl("wait", session, "--for", "heading");
  // A round fits in the ring, and the screen catches up after each: so it misses nothing.
  const play = async (...rounds) => {
    for (const round of rounds) {
      await ptyctl("keys", session, "Enter");
      await eventually(async () => (await ptyctl("screen", session)).includes(`round ${round}`));
    }
  };
  await play(3, 4, 5);
  const page = await Page.signedIn(t, gateway, { session });
  await page.equalsScreen("round 5");

  // A page that stands still acknowledges nothing, so the ring overtakes it.
  const tools = await page.tab.context().newCDPSession(page.tab);
  await tools.send("Debugger.enable");
  await tools.send("Debugger.pause");
  await play(6, 7, 8, 9);
  await tools.send("Debugger.disable");
  await page.equalsScreen("round 9");
  assert.match((await page.lines()).join(), /^heading.*round 3.*round 6/);
});

test("the page says that the screen is approximate, until it is known again", async (t) => {
  const gateway = await gatewayFor(t);
  const draw = String.raw`printf '\033[Hheading'; yes "$(printf '\033[2;1H%0100d' 0)" | head -n 25000`;
  const session = await spawnAs("agent", "Top", `${draw}; echo drawn; read _; clear; echo cleared; exec cat`);
  await ptyctl("wait", session, "--for", "drawn");
  await asRoot("systemctl", "restart", "ptyd.service");
  const page = await Page.signedIn(t, gateway, { session });
  await page.tab.locator("#approximate").waitFor();
  await ptyctl("keys", session, "Enter");
  await page.tab.locator("#approximate").waitFor({ state: "hidden" });
  await page.equalsScreen("cleared");
});

test("the search finds what a full-screen program hides, and says what it could not search", async (t) => {
  const gateway = await gatewayFor(t);
  const script = String.raw`echo lost; seq -f %0100g 25000; echo '<b>a kept (line)'; printf '\033[?1049hfull'; exec cat`;
  const session = await spawnAs("agent", "Editor", script);
  await ptyctl("wait", session, "--for", "full");
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["full"]);
  await search(page, "KEPT (");
  await page.says("#kept-lines li", "25002<b>a kept (line)");
  await page.says("#matches", "Not in the terminal");
  await page.screenshot("search");
  await search(page, "lost");
  await page.says("#kept", /^\s*0 lines.*before line \d+ is no longer kept, and was not searched/);
});

test("on a phone it scrolls by touch, shows a far match legibly, and leaves the search", async (t) => {
  const gateway = await gatewayFor(t);
  const script = String.raw`seq 100; printf '%90s${RED_TARGET}\n'; seq -f 'line %.0f.' 100; exec cat`;
  const session = await spawnAs("agent", "Log", script);
  const page = await Page.signedIn(t, gateway, { session, device: PHONE });
  await page.inView("line 100.");
  await page.swipe(300);
  await eventually(async () => !(await page.lines()).includes("line 100."));

  await page.button("Search").tap();
  await page.keys.insertText("target");
  await page.says("#matches", "1 of 1");
  const match = page.tab.locator(".xterm-rows span").filter({ hasText: /^t(arget)?$/ }).first();
  await page.framed(match);
  await page.screenshot("phone-search");
  const colors = await match.evaluate((span) => {
    const { color, backgroundColor } = span.ownerDocument.defaultView.getComputedStyle(span);
    return [color, backgroundColor];
  });
  assert.ok(contrast(...colors) >= 4.5, `${colors}`);

  await page.button("Close search").tap();
  await ptyctl("write", session, "later");
  await page.framed(page.tab.locator(".xterm-rows span").filter({ hasText: "later" }));
});

test("a session with pipes shows its lines once, and takes typed ones", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "piped", "printf 'one\\ntwo\\n'; read x; echo got $x >&2; cat", "--pipe");
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["one", "two"]);
  await page.takeControl();
  await page.enter("it");
  await page.shows(["one", "two", "got it"]);
});
