import { ApiError, socketUrl, type Size } from "./api";
import { Backoff } from "./backoff";

/** What the server says in text messages. */
export type Notice =
  | ({ type: "resize" } & Size)
  | { type: "gap" }
  | { type: "live" }
  | { type: "disconnected" };

export type LinkState = "Connecting" | "Live" | "Reconnecting" | "Ended" | "Removed";

export interface LinkListener {
  /** Calls `done` once the terminal has drawn `data`. */
  output(data: Uint8Array, done: () => void): void;
  resize(size: Size): void;
  gap(): void;
  state(state: LinkState): void;
  problem(message: string): void;
}

const CURSOR_BYTES = 8;
const INPUT_MESSAGE_BYTES = 65536;
const CLOSE_ENDED = 1000;
// The server echoes the code, and takes none for CLOSE_ENDED.
const CLOSE_TO_REOPEN = 4000;
const CLOSE_REMOVED = 4404;

/** One session's WebSocket, which reconnects by itself and resumes at its cursor. */
export class Link {
  private socket?: WebSocket;
  private cursor = 0;
  private closed = false;
  private readonly backoff = new Backoff();

  constructor(
    private readonly id: string,
    private readOnly: boolean,
    private readonly listener: LinkListener,
  ) {}

  /** Resolves when the session is over, or after `close`. */
  async run(): Promise<void> {
    this.listener.state("Connecting");
    for (let code = await this.connect(); !this.closed; code = await this.connect()) {
      if (code === CLOSE_ENDED) return this.listener.state("Ended");
      if (code === CLOSE_REMOVED) return this.listener.state("Removed");
      this.listener.state("Reconnecting");
      await this.backoff.pause();
    }
  }

  close(): void {
    this.closed = true;
    this.socket?.close();
  }

  /** The daemon enforces it for each connection, so a change needs a new one. */
  setReadOnly(readOnly: boolean): void {
    this.readOnly = readOnly;
    if (this.socket?.readyState === WebSocket.OPEN) this.listener.state("Connecting");
    this.socket?.close(CLOSE_TO_REOPEN);
  }

  /** Input is never kept for later: it could reach a program that the person has not seen. */
  type(data: Uint8Array): void {
    for (let at = 0; at < data.length; at += INPUT_MESSAGE_BYTES) {
      this.send(data.subarray(at, at + INPUT_MESSAGE_BYTES));
    }
  }

  resize(size: Size): void {
    this.send(JSON.stringify({ size }));
  }

  private send(message: string | Uint8Array): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(message);
  }

  /** Resolves with the close code, if there was one. */
  private async connect(): Promise<number | undefined> {
    try {
      const readOnly = this.readOnly;
      const url = await socketUrl(this.id, { cursor: `${this.cursor}`, readonly: `${readOnly}` });
      return this.closed || readOnly !== this.readOnly ? undefined : await this.listen(url);
    } catch (error) {
      return error instanceof ApiError && error.status === 404 ? CLOSE_REMOVED : undefined;
    }
  }

  private listen(url: string): Promise<number> {
    const socket = new WebSocket(url);
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>): void => {
      if (typeof data === "string") this.notice(JSON.parse(data) as Notice);
      else this.output(data);
    };
    return new Promise((resolve) => {
      socket.onclose = ({ code, reason }): void => {
        if (reason !== "" && code !== CLOSE_REMOVED) this.listener.problem(reason);
        resolve(code);
      };
    });
  }

  // A browser reads a socket as fast as it can, so only acknowledgements hold the server back.
  private output(message: ArrayBuffer): void {
    const cursor = Number(new DataView(message).getBigUint64(0));
    this.cursor = cursor;
    this.listener.output(new Uint8Array(message, CURSOR_BYTES), () => {
      this.send(JSON.stringify({ ack: cursor }));
    });
  }

  private notice(notice: Notice): void {
    if (notice.type === "resize") this.listener.resize(notice);
    if (notice.type === "gap") this.listener.gap();
    if (notice.type === "disconnected") this.listener.state("Reconnecting");
    if (notice.type === "live") {
      this.backoff.reset();
      this.listener.state("Live");
    }
  }
}
