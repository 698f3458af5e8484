// A git repository in alice's home, and commands that run on it under the shipped profile `agent`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { allSessions, ptyctl } from "./support.js";

export const allSandboxes = async () => JSON.parse(await ptyctl("--json", "sandbox", "list"));

export class Project {
  directory = mkdtempSync(join(homedir(), "project-"));

  /** The project goes, with every sandbox and session, when the test ends. */
  constructor(t) {
    mkdirSync(this.path("src"));
    writeFileSync(this.path("src/greeting.txt"), "hello\n");
    execFileSync("git", ["init", "--quiet", this.directory]);
    t.after(async () => {
      // One that is ending can go by itself meanwhile, and so can a session with its server.
      for (const { id } of await allSandboxes()) await ptyctl("sandbox", "rm", id).catch(() => {});
      for (const { id } of await allSessions()) await ptyctl("rm", id).catch(() => {});
      rmSync(this.directory, { recursive: true });
    });
  }

  path(name) {
    return join(this.directory, name);
  }

  /**
   * `ptyctl run --profile agent`, with pipes. The process gains `log`, which is all that it has
   * printed, and `ended`, a promise of its exit status.
   */
  run(argv, { sandbox, env = {} } = {}) {
    const named = sandbox ? ["--sandbox", sandbox] : [];
    const passed = Object.keys(env).flatMap((name) => ["--env", name]);
    const child = spawn(
      "ptyctl",
      ["run", "--profile", "agent", ...named, ...passed, "--", ...argv],
      {
        cwd: this.directory,
        env: { ...process.env, ...env },
      },
    );
    child.log = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (data) => (child.log += data));
    }
    child.ended = once(child, "close").then(([status]) => status);
    return child;
  }

  /** Copies what is in `directory` into the project's private home. */
  async furnishHome(directory) {
    await ptyctl("run", "--profile", "agent", "--cwd", this.directory, "true");
    const homes = JSON.parse(await ptyctl("--json", "sandbox", "homes"));
    const { path } = homes.find(({ project }) => project === this.directory);
    cpSync(directory, path, { recursive: true });
  }
}
