// The real agent hosts, set up by the blocks of docs/agents.md and pointed at a scripted model.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";

import { claude, codex, gemini } from "../programs.js";
import { OFFLINE, Opencode1, Opencode2, writeConfiguration } from "./opencode.js";
import { run, temporaryDirectory } from "./support.js";

const GUIDE = readFileSync(new URL("../../../docs/agents.md", import.meta.url), "utf8");

/**
 * The code blocks under a heading of the guide.
 * @param {string} heading
 * @returns {string[]}
 */
function documented(heading) {
  const section = GUIDE.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
  assert.ok(section, `docs/agents.md has no heading "${heading}"`);
  return [...section.matchAll(/^```\w+\n(.*?)^```$/gms)].map((match) => match[1].trim());
}

/** A new user's home, with the hosts on its PATH. */
export class Home {
  directory = temporaryDirectory();
  /** What a host needs beyond HOME and PATH. @type {Record<string, string>} */
  env = {};

  constructor() {
    mkdirSync(`${this.directory}/bin`);
    for (const [name, path] of Object.entries({ claude, codex, gemini })) {
      symlinkSync(path, `${this.directory}/bin/${name}`);
    }
  }

  /** @param {string} name @param {string} text */
  append(name, text) {
    const path = `${this.directory}/${name}`;
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, `${text}\n`);
  }

  #environment() {
    const PATH = `${this.directory}/bin:${process.env.PATH}`;
    return { HOME: this.directory, PATH, ...this.env };
  }

  /** The environment of each `ptyctl mcp` that runs with this home. @returns {string[][]} */
  servers() {
    const fields = (pid, name) => {
      try {
        return readFileSync(`/proc/${pid}/${name}`, "utf8").split("\0");
      } catch {
        return []; // It is no process, or has ended.
      }
    };
    return readdirSync("/proc")
      .filter((pid) => /^[^ ]*ptyctl .*\bmcp\b/.test(fields(pid, "cmdline").join(" ")))
      .map((pid) => fields(pid, "environ"))
      .filter((environment) => environment.includes(`HOME=${this.directory}`));
  }

  /** Runs a line of the shell to its end. @param {string} line */
  run(line) {
    return run("sh", ["-c", line], { env: this.#environment(), cwd: this.directory });
  }

  /**
   * Starts a command that ends with the test. It gains `log`, and `ended`, a promise of its status.
   * @param {import("node:test").TestContext} t @param {string} line @param {string} cwd
   */
  start(t, line, cwd) {
    const child = spawn("sh", ["-c", `exec ${line}`], { env: this.#environment(), cwd });
    child.log = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (data) => (child.log += data));
    }
    child.ended = once(child, "exit").then(([status]) => status);
    t.after(async () => {
      child.kill("SIGKILL");
      if ((await child.ended) !== 0) t.diagnostic(child.log.slice(-4000));
    });
    return child;
  }
}

/**
 * @typedef {object} Host
 * @property {string} name
 * @property {(home: Home, url: string) => Promise<string>} setUp Follows the guide, with the model
 *   at `url`. Resolves to the command that runs one turn.
 * @property {(model: Model) => Promise<Call>} findTools Does what a model must to be given ptyd's
 *   tools, once it has had its first request.
 *
 * @typedef {import("./model.js").ScriptedModel} Model
 * @typedef {(tool: string, parameters: object) => Promise<string>} Call
 */

/** @param {Model} model @param {string} prefix Before each tool's name. @returns {Call} */
const offeredAs = (model, prefix) => (tool, parameters) => {
  assert.ok(model.tools.includes(prefix + tool), `${tool} is not among ${model.tools}`);
  return model.call(prefix + tool, parameters);
};

/** For a host that withholds the tools until the model asks. @param {Model} model */
const assertKnowsWhatFor = (model) => assert.match(JSON.stringify(model.request), /servers, REPLs/);

/** @type {Host} */
export const CLAUDE_CODE = {
  name: "Claude Code",
  async setUp(home, url) {
    Object.assign(home.env, {
      ANTHROPIC_BASE_URL: new URL(url).origin,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    });
    const [add, turn] = documented(this.name);
    await home.run(add);
    return turn;
  },
  async findTools(model) {
    assertKnowsWhatFor(model);
    await model.call("ToolSearch", { query: "pty", max_results: 10 });
    return offeredAs(model, "mcp__pty__");
  },
};

/** @type {Host} */
export const CODEX = {
  name: "Codex",
  async setUp(home, url) {
    const [table, turn] = documented("Codex");
    home.append(
      ".codex/config.toml",
      `model = "model"
      model_provider = "mock"
      model_providers.mock = { name = "mock", base_url = "${url}" }
      analytics.enabled = false
      features.plugins = false
      ${table}`,
    );
    return turn;
  },
  findTools: async (model) => offeredAs(model, "mcp__pty."),
};

/** OpenAI's own models are given no tools, and call them from a script. @type {Host} */
const CODEX_BY_SCRIPT = {
  name: "Codex with an OpenAI model",
  setUp: async (home, url) => `${await CODEX.setUp(home, url)} --model gpt-6.2-sol`,
  async findTools(model) {
    assertKnowsWhatFor(model);
    return (tool, parameters) => {
      const call = `tools.mcp__pty__${tool}(${JSON.stringify(parameters)})`;
      return model.call("exec", `text((await ${call}).content[0].text)`);
    };
  },
};

/** @type {Host} */
export const GEMINI_CLI = {
  name: "Gemini CLI",
  async setUp(home, url) {
    Object.assign(home.env, {
      GOOGLE_GEMINI_BASE_URL: new URL(url).origin,
      GEMINI_API_KEY: "made-up",
      // Left to choose, it first asks another model which one to use.
      GEMINI_MODEL: "gemini-2.5-pro",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // Otherwise it starts itself a second time, with a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "1",
    });
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    };
    home.append(".gemini/settings.json", JSON.stringify(settings));
    const [add, turn] = documented(this.name);
    await home.run(add);
    return turn;
  },
  findTools: async (model) => offeredAs(model, "mcp_pty_"),
};

/**
 * @param {typeof Opencode1 | typeof Opencode2} Version
 * @param {"plugin" | "MCP"} way
 * @returns {Host}
 */
const opencode = (Version, way) => ({
  name: `opencode ${Version.version} by ${way}`,
  async setUp(home, url) {
    Object.assign(home.env, OFFLINE);
    const host = new Version();
    const [plugin, server] = documented(`opencode ${Version.version[0]}.x`);
    const directory = `${home.directory}/.config/opencode`;
    // opencode merges the two files.
    writeConfiguration(directory, host.modelConfiguration(url));
    writeFileSync(`${directory}/opencode.jsonc`, way === "plugin" ? plugin : server);
    return [host.program, ...host.runOnce].join(" ");
  },
  // 2.x connects to a server in the background.
  async findTools(model) {
    while (!model.tools.includes("pty_list")) await model.call("read", {});
    return offeredAs(model, "pty_");
  },
});

export const HOSTS = [
  CLAUDE_CODE,
  CODEX,
  CODEX_BY_SCRIPT,
  GEMINI_CLI,
  ...[Opencode1, Opencode2].flatMap((Version) => [
    opencode(Version, "plugin"),
    opencode(Version, "MCP"),
  ]),
];
