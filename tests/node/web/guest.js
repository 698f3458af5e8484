// ptyd and ptyd-web in the testbed, run by alice.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Api, PASSWORD } from "./api.js";

const testbed = fileURLToPath(new URL("../../testbed", import.meta.url));

async function inGuest(...args) {
  return (await promisify(execFile)(testbed, args, { maxBuffer: 1 << 26 })).stdout.trim();
}

export const asRoot = (...command) => inGuest("run", ...command);
export const asAlice = (...command) => inGuest("as", "alice", ...command);
export const ptyctl = (...args) => asAlice("ptyctl", ...args);
export const statusOf = async (id) => JSON.parse(await ptyctl("--json", "status", id));

/** The file is as before once the test has ended. */
export async function appendInGuest(t, path, text) {
  await asRoot("sh", "-ec", 'cp "$1" "$1.before"; printf "%s\\n" "$2" >>"$1"', "sh", path, text);
  t.after(() => asRoot("mv", `${path}.before`, path));
}

export class Gateway extends Api {
  /** With a null password, ptyd-web makes one up. */
  static async start({ port = 0, password = PASSWORD, options = [] } = {}) {
    const env = password === null ? [] : [`PTYD_WEB_PASSWORD=${password}`];
    const command = ["env", ...env, "ptyctl", "web", "--port", `${port}`, ...options];
    const child = spawn(testbed, ["as", "alice", "sh", "-c", 'echo $$; exec "$@"', "sh", ...command], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    const pid = (await lines.next()).value;
    const address = (await lines.next()).value?.match(/http:\S+/)?.[0];
    if (!address) throw new Error("ptyd-web did not start");
    return Object.assign(new Gateway(new URL(address).origin), { address, pid, exited });
  }

  async stop() {
    await asRoot("kill", this.pid);
    await this.exited;
  }

  /** Another process at the same address. */
  async restart(meanwhile) {
    await this.stop();
    await meanwhile?.();
    Object.assign(this, await Gateway.start({ port: new URL(this.url).port }));
  }

  async sessions() {
    return (await this.request("GET", "/web/sessions")).body;
  }

  async session(id) {
    return (await this.sessions()).find((session) => session.id === id);
  }

  async removeSessions() {
    const remove = ({ id }) => this.request("DELETE", `/web/sessions/${id}`);
    await Promise.all((await this.sessions()).map(remove));
  }

  /** A line of /proc/PID/status, such as VmHWM in kB. */
  async statistic(name) {
    const status = await asRoot("cat", `/proc/${this.pid}/status`);
    return Number(status.match(new RegExp(`^${name}:\\s*(\\d+)`, "m"))[1]);
  }
}

/** A gateway that ends with the test, and takes all sessions with it. */
export async function gatewayFor(t, options) {
  const gateway = await Gateway.start(options);
  t.after(async () => {
    await gateway.removeSessions();
    await gateway.stop();
  });
  return gateway;
}
