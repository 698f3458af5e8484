// The page in Chromium, which runs for as long as the test file that imports this.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";
import { DEADLINE_MS, eventually, PASSWORD } from "./api.js";
import { asAlice, ptyctl } from "./guest.js";

export const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };
export const PROMPT = "ready>";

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

async function eventuallyEqual(pair) {
  await eventually(async () => isDeepStrictEqual(...(await pair()))).catch(async () => {
    assert.deepEqual(...(await pair()));
  });
}

export class Page {
  /** A test fails if its page throws, breaks its content policy, or asks another server. */
  static async open(t, address, device = { viewport: { width: 1200, height: 680 } }, prepare = undefined) {
    const context = await browser.newContext(device);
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
    await prepare?.(tab);
    await tab.goto(address);
    return Object.assign(new Page(), { tab, keys: tab.keyboard });
  }

  static signedIn(t, gateway, { session = "", device, prepare } = {}) {
    const address = `${gateway.url}/#${new URLSearchParams({ password: PASSWORD, session })}`;
    return Page.open(t, address, device, prepare);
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

  /** Holds the page's requests for `path` back until `steps` is done. */
  async whileHolding(path, steps) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await this.tab.route(path, (route) => released.then(() => route.continue()));
    await steps();
    release();
  }

  async takeControl() {
    await this.button("Take control").click();
    await this.says("#connection", "Live");
  }

  /** The terminal's rows, and the one that has the cursor. */
  screen() {
    return this.tab.locator(".xterm-rows > div").evaluateAll((rows) => ({
      lines: rows.map((row) => row.textContent.replaceAll("\u00a0", " ").trimEnd()),
      cursorRow: rows.findIndex((row) => row.querySelector(".xterm-cursor")),
    }));
  }

  async lines() {
    return (await this.screen()).lines.filter(Boolean);
  }

  shows(expected) {
    return eventuallyEqual(async () => [await this.lines(), expected]);
  }

  /** Waits until `ptyctl screen` has the text, and the page has the same rows and cursor. */
  equalsScreen(text) {
    return eventuallyEqual(async () => {
      const { lines, cursor } = JSON.parse(await ptyctl("--json", "screen", this.chosen()));
      const expected = { lines, cursorRow: cursor.visible ? cursor.row : -1 };
      return [await this.screen(), lines.join("").includes(text) ? expected : text];
    });
  }

  /** Waits until the element is wholly inside the terminal's frame. */
  framed(locator, { sideways = true } = {}) {
    return eventually(async () => {
      const frame = await this.tab.locator("#terminal").boundingBox();
      const box = await locator.boundingBox();
      if (!box || box.y < frame.y || box.y + box.height > frame.y + frame.height) return false;
      return !sideways || (box.x >= frame.x && box.x + box.width <= frame.x + frame.width);
    });
  }

  inView(text) {
    return this.framed(this.tab.locator(".xterm-rows > div").filter({ hasText: text }), { sideways: false });
  }

  /** Drags a finger over the terminal, and rests it: the next tap would only stop a fling. */
  async swipe(yDistance) {
    const browserInput = await this.tab.context().newCDPSession(this.tab);
    const touch = (type, ...touchPoints) => browserInput.send("Input.dispatchTouchEvent", { type, touchPoints });
    const start = 420 - yDistance / 2;
    await touch("touchStart", { x: 200, y: start });
    for (let step = 1; step <= 5; step++) await touch("touchMove", { x: 200, y: start + (yDistance * step) / 5 });
    await browserInput.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp: Date.now() / 1000 + 1 });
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

export const spawnAs = (owner, title, script, ...options) =>
  ptyctl("--owner", owner, "spawn", "--title", title, ...options, "--", "sh", "-c", script);
