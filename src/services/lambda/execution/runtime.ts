// What an environment needs from the thing that runs a handler: a process, or a closure in the server's own process.
import type { InvocationHeader } from "../../../../runtimes/protocol.ts";
import type { FunctionLog } from "./function-log.ts";

export type ShutdownReason = "spindown" | "timeout" | "failure";

export type Answer =
  | { kind: "result"; payload: Buffer }
  /** After `fatal`, the runtime serves no more. */
  | { kind: "error" | "fatal"; payload: Buffer }
  | { kind: "tooLarge" }
  | { kind: "outOfMemory" }
  | { kind: "timeout" }
  | { kind: "exit"; reason: string | undefined }
  | { kind: "aborted"; errorType: string; reason: string };

export interface RuntimeEvents {
  ready(): void;
  log(line: string): void;
  /** For the lines and events of extensions. */
  journal: FunctionLog;
  /** The handler is done, but extensions are not. `answer` follows. */
  replied(answer: Answer): void;
  streamStart(contentType: string): void;
  /** Returns a promise when the runtime should send nothing more until it settles. */
  streamChunk(chunk: Buffer): Promise<void> | undefined;
  /** Ends the init or the invocation. Outside both, it says that the runtime has died. */
  answer(answer: Answer): void;
}

export interface Runtime {
  readonly peakMb: number;
  send(header: InvocationHeader, payload: Uint8Array): void;
  /** Calls back once the log and the peak memory are up to date. It may first answer `outOfMemory`. */
  settle(done: () => void): void;
  freeze(): void;
  /** With a reason, extensions get their time to shut down. Only lines of the log follow. */
  kill(reason?: ShutdownReason): void;
}

/** How the server talks to a process. */
export interface Transport extends Pick<Runtime, "send"> {
  /** The process has ended: pass on any answer that is being held back. */
  flush?(): void;
  close(): void;
}
