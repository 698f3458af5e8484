// The page, in Chromium.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { basic, DEADLINE_MS, eventually, PASSWORD } from "./api.js";
import { asAlice, asRoot, gatewayFor, ptyctl, statusOf } from "./guest.js";

const PROMPT = "ready>";

let browser;
before(async () => {
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
  await asAlice("sh", "-c", `echo "PS1='${PROMPT} '" >.bash_profile`);
});
after(async () => {
  await browser.close();
  await asAlice("rm", ".bash_profile");
});

class Page {
  /** A test fails if its page throws, breaks its content policy, or asks another server. */
  static async open(t, address, viewport = { width: 1200, height: 680 }) {
    const context = await browser.newContext({ viewport });
    context.setDefaultTimeout(DEADLINE_MS);
    const tab = await context.newPage();
    const faults = [];
    tab.on("pageerror", (error) => faults.push(error.stack));
    tab.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    tab.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(address).origin) faults.push(request.url());
    });
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    await tab.goto(address);
    return Object.assign(new Page(), { tab, keys: tab.keyboard });
  }

  static signedIn(t, gateway, { session = "", viewport } = {}) {
    const address = `${gateway.url}/#${new URLSearchParams({ password: PASSWORD, session })}`;
    return Page.open(t, address, viewport);
  }

  button(name) {
    return this.tab.getByRole("button", { name, exact: true });
  }

  row(text) {
    return this.tab.getByRole("link").filter({ hasText: text });
  }

  says(selector, text) {
    return this.tab.locator(selector).filter({ hasText: text }).waitFor();
  }

  chosen() {
    return this.tab.url().match(/session=(\w+)/)[1];
  }

  async lines() {
    const rows = await this.tab.locator(".xterm-rows > div").allTextContents();
    return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd()).filter(Boolean);
  }

  async shows(expected) {
    const same = async () => `${await this.lines()}` === `${expected}`;
    await eventually(same).catch(async () => assert.deepEqual(await this.lines(), expected));
  }

  /** Waits until the line is wholly inside the terminal's frame. */
  inView(text) {
    return eventually(async () => {
      const frame = await this.tab.locator("#terminal").boundingBox();
      const line = await this.tab.locator(".xterm-rows > div").filter({ hasText: text }).boundingBox();
      return line && line.y >= frame.y && line.y + line.height <= frame.y + frame.height;
    });
  }

  async enter(command) {
    await this.keys.type(command);
    await this.keys.press("Enter");
  }

  async screenshot(name) {
    const directory = process.env.SCREENSHOTS;
    if (directory) await this.tab.screenshot({ path: `${directory}/${name}.png` });
  }
}

const spawnAs = (owner, title, script, ...options) =>
  ptyctl("--owner", owner, "spawn", "--title", title, ...options, "--", "sh", "-c", script);

test("a shell survives a resize, a reload and both restarts, with nothing doubled or typed", async (t) => {
  const gateway = await gatewayFor(t);
  const page = await Page.signedIn(t, gateway);
  const screen = [];
  const run = async (command, ...output) => {
    await page.says("#connection", "Live");
    await page.enter(command);
    screen.push(`${PROMPT} ${command}`, ...output);
    await page.shows([...screen, PROMPT]);
  };
  const fitted = async (wanted) => {
    const { cols, rows } = await eventually(async () => {
      const status = await statusOf(page.chosen());
      return wanted(status.cols) && status;
    });
    await page.says("#size", `${cols}×${rows}`);
    await run("stty size", `${rows} ${cols}`);
    return cols;
  };

  await page.button("New shell").click();
  await page.shows([PROMPT]);
  const wide = await fitted((cols) => cols > 80);
  await run("echo $((6 * 7)) é€", "42 é€");
  // Answered once, now. If a replay were answered too, that would show at the prompt.
  await run(String.raw`read -rsd c -p $'\e[c' id; echo "${"${id:2}"}"`, "?1;2");
  await page.tab.setViewportSize({ width: 1000, height: 620 });
  await fitted((cols) => cols < wide);

  await page.tab.reload();
  await page.shows([...screen, PROMPT]);
  await run("echo reloaded", "reloaded");

  await gateway.restart(async () => {
    await page.says("#connection", "Reconnecting");
    await page.says("#offline", "ptyd-web does not answer");
    await ptyctl("write", page.chosen(), "echo meanwhile", "--enter");
    screen.push(`${PROMPT} echo meanwhile`, "meanwhile");
  });
  await run("echo new gateway", "new gateway");

  await asRoot("systemctl", "restart", "ptyd.service");
  await run("echo new daemon", "new daemon");
  await asRoot("systemctl", "kill", "--signal=KILL", "ptyd.service");
  await run("echo crashed daemon", "crashed daemon");

  await page.tab.locator("#offline").waitFor({ state: "hidden" });
  await page.tab.reload();
  await run("echo done", "done");
  await page.screenshot("shell");
});

test("a replay that turns on focus reports types nothing", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Editor", String.raw`printf '\033[?1004h\033[?1004lgone\n'; exec cat`);
  await ptyctl("wait", session, "--for", "gone");
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["gone"]);
  await page.enter("typed");
  await page.shows(["gone", "typed", "typed"]);
});

test("the list follows what agents do", async (t) => {
  const gateway = await gatewayFor(t);
  const page = await Page.signedIn(t, gateway);
  await page.says("#no-sessions", "No sessions");
  const state = (title, text) => page.row(title).locator(".state").filter({ hasText: text }).waitFor();

  const listing = "ls -l --color /usr/lib/systemd/system | grep -v dbus-org | head -n 34; printf 'Apply these units? [y/N] '";
  const asking = await spawnAs("deploy", "Review units", `${listing}; read _; exit 3`);
  await spawnAs("deploy", "Log in", "stty -echo; read _");
  await spawnAs("backend", "Dev server", "exec sleep 600");
  await spawnAs("backend", "Migrations", "true");
  await spawnAs("frontend", "Unit tests", "exit 1");
  await spawnAs("frontend", "Slow build", "exec sleep 600", "--timeout", "100ms");
  await page.button("New shell").click();
  await page.shows([PROMPT]);
  await state("Shell", "idle");
  await page.enter("sleep 600");
  await state("Shell", "busy: sleep");
  await state("Review units", "waiting for input");
  await state("Log in", "wants a password");
  await state("Dev server", "running");
  await state("Migrations", "success");
  await state("Unit tests", "exit 1");
  await state("Slow build", "timeout");
  assert.match(await page.row("Dev server").innerText(), /backend/);

  await page.row("Review units").click();
  await page.inView("Apply these units?");
  await page.says("#connection", "Live");
  await page.screenshot("web");
  assert.equal((await statusOf(asking)).cols, 120);
  await page.enter("y");
  await state("Review units", "exit 3");
  await page.says("#connection", "Ended");

  await ptyctl("rm", asking);
  await page.row("Review units").waitFor({ state: "detached" });
  await page.says("#none-chosen", "gone");
});

test("read-only, stop and remove", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Echo", "stty -echo; echo ready; exec cat");
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["ready"]);

  await page.tab.getByRole("switch").check();
  await page.tab.reload();
  await page.says("#connection", "Live");
  await page.enter("ignored");
  await ptyctl("write", session, "from the agent", "--enter");
  await page.shows(["ready", "from the agent"]);
  assert.ok((await page.button("Stop").isDisabled()) && (await page.button("Remove").isDisabled()));
  assert.equal((await statusOf(session)).cols, 120);

  await page.tab.getByRole("switch").uncheck();
  await page.says("#connection", "Live");
  await page.row("Echo").click();
  await page.enter("typed");
  await page.shows(["ready", "from the agent", "typed"]);
  assert.notEqual((await statusOf(session)).cols, 120);

  page.tab.once("dialog", (dialog) => dialog.dismiss());
  await page.button("Remove").click();
  await page.button("Stop").click();
  await page.says(".state", "stopped");
  await page.tab.reload();
  await page.shows(["ready", "from the agent", "typed"]);
  await page.button("Remove").click();
  await page.says("#no-sessions", "No sessions");
  assert.deepEqual(await gateway.sessions(), []);
});

test("it works by keyboard in a narrow window, search too", async (t) => {
  const gateway = await gatewayFor(t);
  await spawnAs("agent", "First", "echo first; exec cat");
  await spawnAs("agent", "Second", "seq -f 'line %.0f.' 30000; exec cat");
  const page = await Page.open(t, gateway.url, { width: 380, height: 700 });
  await page.says("#sign-in-hint", "Enter the password");
  await page.enter("wrong");
  await page.says("#sign-in-hint", "refused");
  await page.enter(PASSWORD);
  await page.row("Second").waitFor();

  for (const key of ["Control+Shift+L", "ArrowDown", "Enter"]) await page.keys.press(key);
  await page.inView("line 30000.");
  await page.keys.press("Control+Shift+F");
  await page.keys.insertText("7777.");
  await page.says("#matches", "3 of 3");
  for (const key of ["Enter", "Enter"]) await page.keys.press(key);
  await page.says("#matches", "1 of 3");
  await page.inView(/^line 7777\./);
  await page.screenshot("narrow");
  await page.keys.insertText("absent");
  await page.says("#matches", "No match");

  for (const key of ["Escape", "Control+Shift+L", "Home", "Shift+Tab", "Enter"]) await page.keys.press(key);
  await page.shows([PROMPT]);
  await eventually(async () => (await statusOf(page.chosen())).cols < 50);
  await page.enter("echo narrow");
  await page.shows([`${PROMPT} echo narrow`, "narrow", PROMPT]);
  for (const control of await page.tab.locator("button:visible, input:visible, a").all()) {
    const { x, width } = await control.boundingBox();
    assert.ok(x >= 0 && x + width <= 380, await control.innerText());
  }
});

test("titles, owners and commands stay text", async (t) => {
  const gateway = await gatewayFor(t);
  const markup = "<img src=x onerror=alert(1)>";
  const session = await spawnAs("<i>owner</i>", markup, "cat # <b>command</b>");
  const page = await Page.signedIn(t, gateway, { session });
  await page.says("#title", markup);
  await page.says("#command", "<b>command</b>");
  assert.match(await page.row(markup).textContent(), /<i>owner<\/i>.*<b>command<\/b>/);
  assert.equal(await page.tab.locator("img, b, i").count(), 0);
});

test("the printed address signs in, a name finds its shell, and a refusal is shown", async (t) => {
  const gateway = await gatewayFor(t, { password: null, options: ["--max-busy-shells", "1"] });
  gateway.authorization = basic(gateway.address.split("=")[1]);
  const page = await Page.open(t, `${gateway.address}&shell=main`);
  await page.shows([PROMPT]);
  assert.doesNotMatch(page.tab.url(), /password/);
  await page.says("#connection", "Live");
  await page.enter("sleep 600");
  await page.says(".state", "busy: sleep");
  const again = await Page.open(t, `${gateway.address}&shell=main`);
  await again.shows([`${PROMPT} sleep 600`]);
  await again.button("New shell").click();
  await again.says("#problem", "limit of 1 busy shells");
});

test("a flood does not bury the page, and Ctrl-C ends it", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Flood", "trap 'echo; echo interrupted; exec cat' INT; yes 0123456789");
  const page = await Page.signedIn(t, gateway, { session });
  await eventually(async () => (await statusOf(session)).cursor > 16 << 20);
  await page.says(".xterm-rows", "0123456789");
  await page.keys.press("Control+C");
  await page.says(".xterm-rows", "interrupted");
});

test("a full-screen program is redrawn when its start has left the ring", async (t) => {
  const gateway = await gatewayFor(t);
  const draw = String.raw`printf '\033[?1049h\033[?1h\033[Hheading'`;
  const update = String.raw`yes "$(printf '\033[2;1Hworking')" | head -n 100000; printf '\033[2;1Hround %s\n' $n`;
  const session = await spawnAs("agent", "Screen", `${draw}; for n in 1 2; do read _; ${update}; done; exec cat`);
  await ptyctl("wait", session, "--for", "heading");
  // A round fits in the ring, and the screen catches up after each: so it misses nothing.
  for (const round of ["round 1", "round 2"]) {
    await ptyctl("keys", session, "Enter");
    await ptyctl("wait", session, "--for", round);
    await ptyctl("screen", session);
  }
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["heading", "round 2"]);
  await page.keys.press("ArrowUp");
  await page.says(".xterm-rows", "^[OA");
});
