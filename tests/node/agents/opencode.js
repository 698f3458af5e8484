// The real opencode, offline, with one way to drive both of its major versions.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";

import { opencode1, opencode2 } from "../programs.js";
import { PLUGIN_DIR, eventually, temporaryDirectory } from "./support.js";

const PASSWORD = "test";
const SDK = "@ai-sdk/openai-compatible";

const ONLINE_FEATURES =
  "AUTOUPDATE MODELS_FETCH SHARE DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS FREE_MODELS";
// Left on, 2.x probes local ports for models.
const ONLINE_PLUGINS = ["provider.*", "websearch.*", "wellknown", "models.dev", "browser"];

export const OFFLINE = {
  ...Object.fromEntries(ONLINE_FEATURES.split(" ").map((x) => [`OPENCODE_DISABLE_${x}`, "1"])),
  npm_config_offline: "true",
};

function offlineEnvironment(home) {
  const xdg = ["CONFIG", "DATA", "STATE", "CACHE"].map((k) => [`XDG_${k}_HOME`, `${home}/${k}`]);
  return {
    PATH: "/usr/bin:/bin",
    HOME: home,
    ...Object.fromEntries(xdg),
    ...OFFLINE,
    OPENCODE_SERVER_PASSWORD: PASSWORD,
  };
}

export function writeConfiguration(directory, config) {
  // Without these, 1.x runs npm to install its plugin package.
  mkdirSync(`${directory}/node_modules`, { recursive: true });
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  writeFileSync(`${directory}/package-lock.json`, JSON.stringify(lock));
  writeFileSync(`${directory}/opencode.json`, JSON.stringify(config));
}

class Opencode {
  directory = temporaryDirectory();
  log = "";

  /**
   * `plugin` holds the plugin's options, or is true for none.
   * `rules` maps patterns of shell commands to "allow", "ask" or "deny".
   */
  launch(args, { model, plugin, rules = {} }) {
    const home = temporaryDirectory();
    writeConfiguration(`${home}/CONFIG/opencode`, this.configuration(model.url, plugin, rules));
    this.process = spawn(this.program, [...args, "--print-logs"], {
      cwd: this.directory,
      env: offlineEnvironment(home),
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.ended = once(this.process, "exit");
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream.on("data", (data) => (this.log += data));
    }
  }

  async serve(settings) {
    this.launch(["serve", "--hostname", "127.0.0.1", "--port", "0"], settings);
    [, this.url] = await eventually(() =>
      /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(this.log),
    );
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.ended;
  }

  async request(method, path, body) {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}`,
        "content-type": "application/json",
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
}

export class Opencode1 extends Opencode {
  static version = "1.18.31";
  program = opencode1;
  runOnce = ["run", "--format", "json", "Go."];

  modelConfiguration(baseURL) {
    return {
      model: "mock/model",
      enabled_providers: ["mock"],
      provider: { mock: { npm: SDK, options: { baseURL }, models: { model: {} } } },
    };
  }

  configuration(baseURL, plugin, rules) {
    const url = `file://${PLUGIN_DIR}/index.js`;
    return {
      ...this.modelConfiguration(baseURL),
      permission: { bash: { "*": "allow", ...rules } },
      plugin: [plugin === true ? url : [url, plugin]],
    };
  }

  async newSession() {
    return (await this.request("POST", "/session", {})).id;
  }

  prompt(id) {
    const parts = [{ type: "text", text: "Go." }];
    return this.request("POST", `/session/${id}/prompt_async`, { parts });
  }

  async isIdle(id) {
    return !(await this.request("GET", "/session/status"))[id];
  }

  async openPrompt() {
    const ask = await eventually(async () => (await this.request("GET", "/permission"))[0]);
    return { id: ask.id, resources: ask.patterns, callID: ask.tool.callID };
  }

  answer(_, ask, reply) {
    return this.request("POST", `/permission/${ask.id}/reply`, { reply });
  }

  interrupt(id) {
    return this.request("POST", `/session/${id}/abort`, {});
  }

  deleteSession(id) {
    return this.request("DELETE", `/session/${id}`);
  }
}

export class Opencode2 extends Opencode {
  static version = "2.2.5";
  program = opencode2;
  runOnce = ["run", "--standalone", "--format", "json", "Go."];

  modelConfiguration(baseURL) {
    return {
      model: "mock/model",
      providers: {
        mock: { package: `aisdk:${SDK}`, settings: { baseURL }, models: { model: {} } },
      },
      plugins: ONLINE_PLUGINS.map((name) => `-opencode.${name}`),
    };
  }

  configuration(baseURL, plugin, rules) {
    const rule = ([resource, effect]) => ({ action: "shell", resource, effect });
    const base = this.modelConfiguration(baseURL);
    const ours = plugin === true ? PLUGIN_DIR : { package: PLUGIN_DIR, options: plugin };
    return {
      ...base,
      permissions: [
        ...Object.entries({ "*": "allow", ...rules }).map(rule),
        // 1.x asks by default.
        { action: "external_directory", resource: "*", effect: "ask" },
      ],
      plugins: [...base.plugins, ours],
    };
  }

  async newSession() {
    const location = { directory: this.directory };
    return (await this.request("POST", "/api/session", { location })).data.id;
  }

  prompt(id) {
    return this.request("POST", `/api/session/${id}/prompt`, { text: "Go." });
  }

  async isIdle(id) {
    return !(await this.request("GET", "/api/session/active")).data[id];
  }

  async openPrompt(id) {
    const list = () => this.request("GET", `/api/session/${id}/permission`);
    const ask = await eventually(async () => (await list()).data[0]);
    return { id: ask.id, resources: ask.resources, callID: ask.source.id };
  }

  answer(id, ask, decision) {
    return this.request("POST", `/api/session/${id}/permission/${ask.id}/reply`, { decision });
  }

  interrupt(id) {
    return this.request("POST", `/api/session/${id}/interrupt`, {});
  }

  deleteSession(id) {
    return this.request("DELETE", `/api/session/${id}`);
  }
}
