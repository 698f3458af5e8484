// The page's list and controls, in Chromium.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { basic, eventually, PASSWORD } from "./api.js";
import { Page, PHONE, PROMPT, spawnAs } from "./browser.js";
import { appendInGuest, asAlice, asRoot, gatewayFor, ptyctl, statusOf } from "./guest.js";

// Shows every byte that it is sent.
const SHOW_INPUT = String.raw`stty raw -echo; printf 'ready\r\n'; exec cat -v`;
const ASKING_PROFILE = `
[profiles.asking]
allow = ["*"]
sandbox = { unlisted = "ask", private_addresses = ["127.0.0.2"] }`;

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

test("looking sends nothing, and neither does a redraw", async (t) => {
  const gateway = await gatewayFor(t);
  const modes = String.raw`printf '\033[?1049h\033[?1004h\033[H'`;
  const session = await spawnAs("agent", "Pager", `${modes}; ${SHOW_INPUT}`);
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["ready"]);
  await page.tab.locator("#terminal").click();
  await page.tab.mouse.wheel(0, 300);
  await page.enter("ignored");
  await page.tab.locator("#filter").click();
  await page.tab.setViewportSize({ width: 1000, height: 620 });

  await page.takeControl();
  await ptyctl("resize", session, "100x20");
  await page.says("#size", "100×20");
  await page.keys.type("typed");
  await page.shows(["ready", "typed"]);
  await page.tab.locator("#terminal").hover();
  await page.tab.mouse.wheel(0, 300);
  await page.says(".xterm-rows", "typed^[[B");
  assert.equal((await statusOf(session)).cols, 100);
});

test("keys that are typed at once all arrive, or none does", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Echo", SHOW_INPUT);
  const page = await Page.signedIn(t, gateway);
  await page.row("Echo").click();
  await page.keys.type("none");
  await page.shows(["ready"]);
  await page.whileHolding("**/connect-token", async () => {
    await page.button("Take control").click();
    await page.keys.type("all");
  });
  await page.keys.type(" of it");
  await page.shows(["ready", "all of it"]);

  await gateway.restart(async () => {
    await page.says("#connection", "Reconnecting");
    await page.keys.type("start");
  });
  await page.says("#connection", "Live");
  await page.keys.type("rest");
  await page.says("#dropped", "not sent");
  await page.takeControl();
  await page.keys.type(".");
  await page.shows(["ready", "all of it."]);

  await page.whileHolding("**/shells", async () => {
    await page.button("New shell").click();
    await page.keys.type("echo start");
  });
  await page.says("#dropped", "not sent");
  await page.keys.type("rest");
  await page.takeControl();
  await page.keys.type("#");
  await page.shows([`${PROMPT} #`]);
  assert.equal(await ptyctl("read", session), "ready\nall of it.");
});

test("a change of control as a session ends loses no line", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Build", "echo ready; read _; seq 3000");
  const page = await Page.signedIn(t, gateway, { session });
  await page.shows(["ready"]);
  await page.whileHolding("**/connect-token", async () => {
    await page.button("Take control").click();
    await page.button("Release").click();
    await ptyctl("keys", session, "Enter");
    await ptyctl("wait", session);
  });
  await page.says("#connection", "Ended");
  await page.equalsScreen("3000");
});

test("the list follows what agents do", async (t) => {
  const gateway = await gatewayFor(t);
  const page = await Page.signedIn(t, gateway);
  await page.says("#no-sessions", "No sessions");
  const state = (title, text) => page.row(title).locator(".state").filter({ hasText: text }).waitFor();

  const listing = "ls -l --color /usr/lib/systemd/system | grep -v dbus-org | head -n 34; printf 'Apply these units? [y/N] '";
  await spawnAs("backend", "Migrations", "true");
  await spawnAs("backend", "Dev server", "exec sleep 600");
  const asking = await spawnAs("deploy", "Review units", `${listing}; read _; exit 3`);
  await spawnAs("deploy", "Log in", "stty -echo; read _");
  await ptyctl("--owner", "deploy", "spawn", "--title", "Agent's bash", "--", "bash", "--norc");
  await spawnAs("frontend", "Unit tests", "exit 1");
  await spawnAs("frontend", "Slow build", "exec sleep 600", "--timeout", "100ms");
  await page.button("New shell").click();
  await page.shows([PROMPT]);
  await state(/^Shell/, "idle");
  await page.enter("sleep 600");
  await state(/^Shell/, "busy: sleep");
  await state("Review units", "waiting for input");
  await state("Log in", "wants a password");
  await state("Agent's bash", "idle");
  await state("Dev server", "running");
  await state("Migrations", "success");
  await state("Unit tests", "exit 1");
  await state("Slow build", "timeout");
  assert.match(await page.row("Dev server").innerText(), /backend/);

  const names = () => page.tab.locator("li:visible .name").allTextContents();
  assert.deepEqual(await names(), ["Review units", "Log in", "Dev server", "Agent's bash", "Shell", "Migrations", "Unit tests", "Slow build"]);
  assert.equal(await page.tab.title(), "(2) Shell · ptyd");
  await page.tab.locator("#filter").fill("FRONT exit");
  assert.deepEqual(await names(), ["Unit tests"]);
  await page.tab.locator("#filter").fill("absent");
  await page.says("#no-sessions", "No session matches");
  assert.equal(await page.tab.title(), "(2) Shell · ptyd");
  await page.tab.locator("#filter").fill("");

  await page.row("Review units").click();
  await page.inView("Apply these units?");
  await page.says("#connection", "Live");
  await page.screenshot("web");
  await page.takeControl();
  await page.enter("y");
  await state("Review units", "exit 3");
  assert.equal(await page.tab.title(), "(1) Review units · ptyd");
  await page.says("#connection", "Ended");

  await ptyctl("rm", asking);
  await page.row("Review units").waitFor({ state: "detached" });
  await page.says("#none-chosen", "gone");
});

test("fit, release, stop and remove", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Echo", SHOW_INPUT);
  const page = await Page.signedIn(t, gateway, { session });
  await page.takeControl();
  await page.button("Fit").click();
  await eventually(async () => (await statusOf(session)).cols !== 120);
  await page.keys.type("typed");
  await page.shows(["ready", "typed"]);
  await page.tab.reload();
  await page.says("#mode", "Only looking");

  page.tab.once("dialog", (dialog) => dialog.dismiss());
  await page.button("Remove").click();
  page.tab.on("dialog", (dialog) => dialog.accept());
  await gateway.restart(async () => {
    await page.button("Stop").click();
    await page.says("#problem", "does not answer");
  });
  await page.tab.locator("#problem").waitFor({ state: "hidden" });
  await page.button("Stop").click();
  await page.says(".state", "stopped");
  await page.tab.reload();
  await page.shows(["ready", "typed"]);

  const refusal = page.tab.waitForResponse((response) => response.status() === 404);
  await page.whileHolding(`**/${session}`, () => page.button("Remove").dblclick());
  await (await refusal).finished();
  await page.says("#no-sessions", "No sessions");
  assert.deepEqual(await gateway.sessions(), []);
  assert.equal(await page.tab.locator("#problem").textContent(), "");
});

test("copying takes the selection, and without one leaves the clipboard alone", async (t) => {
  const gateway = await gatewayFor(t);
  const page = await Page.signedIn(t, gateway, { session: await spawnAs("agent", "Echo", SHOW_INPUT) });
  await page.tab.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const clipboard = () => page.tab.evaluate("navigator.clipboard.readText()");
  await page.shows(["ready"]);
  await page.tab.evaluate("navigator.clipboard.writeText('earlier')");
  await page.keys.press("Control+Shift+C");
  assert.equal(await clipboard(), "earlier");
  await page.tab.locator(".xterm-screen").dblclick({ position: { x: 10, y: 5 } });
  await page.keys.press("Control+Shift+C");
  await eventually(async () => (await clipboard()) === "ready");
});

test("a prompt is answered from a phone, and its session keeps its size", async (t) => {
  const gateway = await gatewayFor(t);
  await spawnAs("backend", "Dev server", "exec sleep 600");
  const ask = "ls -l --color /etc; printf 'Overwrite? [y/N] '; read answer; stty size";
  const session = await spawnAs("deploy", "Install", `${ask}; ${SHOW_INPUT}`);
  const page = await Page.signedIn(t, gateway, { device: PHONE });
  await page.says("li:first-child", "waiting for input");
  await page.screenshot("phone-list");
  await page.row("Install").tap();
  await page.inView("Overwrite?");
  await page.button("Take control").tap();
  await page.says("#connection", "Live");
  // A phone's keyboard sends text and no keys, and takes room.
  await page.tab.setViewportSize({ width: 390, height: 460 });
  await page.keys.insertText("y");
  await page.inView("Overwrite? [y/N] y");
  await page.screenshot("phone");
  await page.button("Enter").tap();
  await page.inView("ready");
  for (const key of ["Escape", "Up", "Ctrl+C"]) await page.button(key).tap();
  await page.inView("^[^[[A^C");
  assert.deepEqual((await page.lines()).slice(-3, -2), ["40 120"]);
  assert.equal((await statusOf(session)).cols, 120);
  for (const control of await page.tab.locator("button:visible, a:visible").all()) {
    const { x, width, height } = await control.boundingBox();
    assert.ok(x >= 0 && x + width <= 390 && height >= 40, await control.innerText());
  }
  await page.tab.getByRole("link", { name: "All sessions" }).tap();
  await page.row("Dev server").waitFor();
});

test("it works by keyboard in a narrow window, search too", async (t) => {
  const gateway = await gatewayFor(t);
  await spawnAs("agent", "First", "echo first; exec cat");
  await spawnAs("agent", "Second", "seq -f 'line %.0f.' 3000; exec cat");
  const page = await Page.open(t, gateway.url, { viewport: { width: 380, height: 700 } });
  await page.says("#sign-in-hint", "Enter the password");
  await page.enter("wrong");
  await page.says("#sign-in-hint", "refused");
  await page.enter(PASSWORD);
  await page.says("li:last-child", "waiting for input");

  for (const key of ["Control+Shift+L", "ArrowDown", "Enter"]) await page.keys.press(key);
  await page.inView("line 3000.");
  await page.keys.press("Control+Shift+F");
  await page.keys.insertText("777.");
  await page.says("#matches", "3 of 3");
  for (const key of ["Enter", "Enter"]) await page.keys.press(key);
  await page.says("#matches", "1 of 3");
  await page.inView(/^line 777\./);
  await page.keys.insertText("absent");
  await page.says("#matches", "No match");

  for (const key of ["Escape", "Control+Shift+Enter", "x"]) await page.keys.press(key);
  await page.inView(/^x\s*$/);
  for (const key of ["Control+Shift+L", "Home", "Shift+Tab", "Shift+Tab", "Enter"]) await page.keys.press(key);
  await page.shows([PROMPT]);
  await eventually(async () => (await statusOf(page.chosen())).cols < 50);
  await page.enter("echo narrow");
  await page.shows([`${PROMPT} echo narrow`, "narrow", PROMPT]);
  for (const control of await page.tab.locator("button:visible, input:visible, a:visible").all()) {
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

test("a tab that was refused is let in by the new address", async (t) => {
  const gateway = await gatewayFor(t);
  const page = await Page.open(t, `${gateway.url}/#password=old`);
  await page.says("#sign-in-hint", "refused");
  await page.tab.goto(`${gateway.url}/#${new URLSearchParams({ password: PASSWORD })}`);
  await page.button("New shell").click();
  await page.shows([PROMPT]);
});

test("a flood does not bury the page, and Ctrl-C ends it", async (t) => {
  const gateway = await gatewayFor(t);
  const session = await spawnAs("agent", "Flood", "trap 'echo; echo interrupted; exec cat' INT; yes 0123456789");
  const page = await Page.signedIn(t, gateway, { session });
  await eventually(async () => (await statusOf(session)).cursor > 16 << 20);
  await page.says(".xterm-rows", "0123456789");
  await page.button("Take control").click();
  await page.keys.press("Control+C");
  await page.says(".xterm-rows", "interrupted");
});

test("a sandbox's request for a host needs a person, who allows or denies it", async (t) => {
  const server = http.createServer((request, response) => response.end("hello from outside"));
  await once(server.listen(0, "127.0.0.2"), "listening");
  t.after(() => server.close());
  const { port } = server.address();
  await appendInGuest(t, "/etc/hosts", "127.0.0.2 good.test bad.test");
  await appendInGuest(t, "/etc/ptyd/policy.toml", ASKING_PROFILE);
  await asRoot("systemctl", "reload-or-restart", "ptyd.service");
  const gateway = await gatewayFor(t);
  await asAlice("mkdir", "-p", "shop");
  const inSandbox = ["--profile", "asking", "--sandbox", "shop", "--cwd", "shop"];
  const get = (host) => spawnAs("agent", host, `curl -sS ${host}:${port}`, ...inSandbox);
  const page = await Page.signedIn(t, gateway, { session: await get("good.test") });
  t.after(() => ptyctl("--owner", "agent", "sandbox", "rm", "shop"));
  const card = (host) => page.tab.locator(".request").filter({ hasText: `shop of agent wants to reach ${host}:${port}` });
  const denied = await get("bad.test");
  for (const host of ["good.test", "bad.test"]) await card(host).waitFor();
  assert.match(await card("good.test").innerText(), /User 1000 · waits until \d+:\d\d/);
  assert.equal(await page.tab.title(), "(2) good.test · ptyd");
  await page.screenshot("requests");

  await card("good.test").getByRole("button", { name: "Allow" }).click();
  await page.shows(["hello from outside"]);
  await card("good.test").waitFor({ state: "detached" });
  await card("bad.test").getByRole("button", { name: "Deny" }).click();
  await ptyctl("wait", denied, "--for", "a person denied it");
  await eventually(async () => (await page.tab.title()) === "good.test · ptyd");
});
