// The parts of opencode's two plugin interfaces that this plugin uses.
import type { PtyOptions } from "./types.js";

export namespace V1 {
  interface Input {
    client: {
      session: { promptAsync(request: object): Promise<unknown> };
      app: { log(request: object): Promise<unknown> };
    };
  }

  interface Call {
    sessionID: string;
    agent: string;
    directory: string;
    worktree: string;
    abort: AbortSignal;
    ask(request: {
      permission: string;
      patterns: string[];
      always: string[];
      metadata: object;
    }): Promise<void>;
  }

  interface Tool {
    description: string;
    args: Record<string, object>;
    execute(parameters: unknown, call: Call): Promise<string>;
  }

  interface Hooks {
    tool: Record<string, Tool>;
    "tool.definition"(input: { toolID: string }, output: { jsonSchema?: object }): Promise<void>;
    "chat.message"(
      input: { sessionID: string },
      output: { message: { agent: string } },
    ): Promise<void>;
    event(input: { event: { type: string; properties: { sessionID: string } } }): Promise<void>;
    dispose(): Promise<void>;
  }
}

export namespace V2 {
  interface Call {
    sessionID: string;
    agent: string;
    messageID: string;
    id: string;
    signal?: AbortSignal;
  }

  interface Tool {
    name: string;
    description: string;
    input: object;
    options: { codemode: false; permission?: string };
    execute(parameters: unknown, call: Call): Promise<{ content: string }>;
  }

  interface Context {
    options?: PtyOptions;
    location: { directory: string; project?: { directory: string } };
    tool: { transform(edit: (tools: { add(tool: Tool): void }) => void): Promise<unknown> };
    permission: {
      assert(request: {
        sessionID: string;
        agent: string;
        action: string;
        resources: string[];
        save: string[];
        source: { type: "tool"; messageID: string; id: string };
      }): Promise<void>;
    };
    session: {
      synthetic(message: {
        sessionID: string;
        text: string;
        description: string;
        delivery: "steer";
      }): Promise<unknown>;
    };
    event: {
      subscribe(options: {
        signal: AbortSignal;
      }): AsyncIterable<{ type: string; data: { sessionID: string } }>;
    };
  }
}
