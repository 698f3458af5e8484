import { ApiError, socketUrl, type Size } from "./api";
import { Backoff } from "./backoff";

/** What the server says in text messages. */
type Notice =
  | ({ type: "resize" } & Size)
  | { type: "redraw" | "approximate" | "exact" | "live" | "disconnected" };

export type LinkState = "Connecting" | "Live" | "Reconnecting" | "Ended" | "Removed";

export interface LinkListener {
  /** Calls `done` once the terminal has drawn `data`. */
  output(data: Uint8Array, isRedraw: boolean, done: () => void): void;
  resize(size: Size): void;
  approximate(approximate: boolean): void;
  state(state: LinkState): void;
  problem(message: string): void;
  inputDropped(): void;
}

const CURSOR_BYTES = 8;
const INPUT_MESSAGE_BYTES = 65536;
const CLOSE_ENDED = 1000;
const CLOSE_REMOVED = 4404;

/** One session's WebSocket, which reconnects by itself. Each connection starts with a redraw. */
export class Link {
  private socket?: WebSocket;
  private closed = false;
  private redrawIsNext = false;
  /** Input that waits for the first connection. Unset after that attempt. */
  private early?: Uint8Array[] = [];
  private readonly backoff = new Backoff();

  /** The daemon enforces `readOnly` for each connection, so a change needs a new Link. */
  constructor(
    private readonly id: string,
    private readonly readOnly: boolean,
    private readonly listener: LinkListener,
  ) {
    void this.run();
  }

  /** The listener hears no more. */
  close(): void {
    this.closed = true;
    this.socket?.close();
  }

  /** Input is not kept through an outage: it could reach a program that the person has not seen. */
  type(data: Uint8Array): void {
    if (this.early) return void this.early.push(data);
    if (!this.isOpen()) return this.listener.inputDropped();
    for (let at = 0; at < data.length; at += INPUT_MESSAGE_BYTES) {
      this.socket?.send(data.subarray(at, at + INPUT_MESSAGE_BYTES));
    }
  }

  resize(size: Size): void {
    if (this.isOpen()) this.socket?.send(JSON.stringify({ size }));
  }

  isOpen(): boolean {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  private async run(): Promise<void> {
    this.listener.state("Connecting");
    while (!this.closed) {
      const code = await this.connect();
      if (this.closed) return;
      if (code === CLOSE_ENDED) return this.listener.state("Ended");
      if (code === CLOSE_REMOVED) return this.listener.state("Removed");
      this.listener.state("Reconnecting");
      this.typeEarlyInput();
      await this.backoff.pause();
    }
  }

  /** Resolves with the close code, if there was one. */
  private async connect(): Promise<number | undefined> {
    try {
      const url = await socketUrl(this.id, { redraw: "true", readonly: `${this.readOnly}` });
      return this.closed ? undefined : await this.listen(url);
    } catch (error) {
      return error instanceof ApiError && error.status === 404 ? CLOSE_REMOVED : undefined;
    }
  }

  private listen(url: string): Promise<number> {
    const socket = new WebSocket(url);
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = (): void => this.listener.approximate(false);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>): void => {
      if (typeof data === "string") this.notice(JSON.parse(data) as Notice);
      else this.output(socket, data);
    };
    return new Promise((resolve) => {
      socket.onclose = ({ code, reason }): void => {
        if (reason !== "" && code !== CLOSE_REMOVED && !this.closed) this.listener.problem(reason);
        resolve(code);
      };
    });
  }

  // A browser reads a socket as fast as it can, so only acknowledgements hold the server back.
  private output(socket: WebSocket, message: ArrayBuffer): void {
    const ack = Number(new DataView(message).getBigUint64(0));
    this.listener.output(new Uint8Array(message, CURSOR_BYTES), this.redrawIsNext, () => {
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ ack }));
    });
    this.redrawIsNext = false;
  }

  private notice(notice: Notice): void {
    if (notice.type === "resize") this.listener.resize(notice);
    if (notice.type === "redraw") this.redrawIsNext = true;
    if (notice.type === "approximate") this.listener.approximate(true);
    if (notice.type === "exact") this.listener.approximate(false);
    if (notice.type === "disconnected") this.listener.state("Reconnecting");
    if (notice.type === "live") {
      this.backoff.reset();
      this.listener.state("Live");
      this.typeEarlyInput();
    }
  }

  private typeEarlyInput(): void {
    const early = this.early ?? [];
    this.early = undefined;
    for (const data of early) this.type(data);
  }
}
