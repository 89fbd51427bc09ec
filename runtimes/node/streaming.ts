import { Writable } from "node:stream";
import { encodeFrame, Frame } from "../protocol.ts";
import type { Context, Handler } from "./context.ts";
import { RuntimeError } from "./errors.ts";

// Middleware that wraps a streaming handler copies this symbol, so it must be the one that AWS uses.
const STREAMING = Symbol.for("aws.lambda.runtime.handler.streaming");
const MAX_CHUNK_BYTES = 1024 * 1024;

class ResponseStream extends Writable {
  /** Held until the first `write`. As on AWS, `end` does not send it, even with data. */
  head: string | undefined;
  readonly #channel: Writable;
  #contentType = "application/octet-stream";
  #started = false;

  constructor(channel: Writable) {
    super();
    this.#channel = channel;
  }

  setContentType(contentType: string): void {
    if (this.#started)
      throw new RuntimeError("Runtime.InvalidStreamingOperation", "Cannot set content-type, too late.");
    this.#contentType = contentType;
  }

  override write(chunk: unknown, ...rest: unknown[]): boolean {
    const data = typeof chunk === "string" || chunk instanceof Uint8Array ? chunk : JSON.stringify(chunk);
    if (this.head && !this.#started) super.write(this.head);
    this.head = undefined;
    return Reflect.apply(super.write, this, [data, ...rest]);
  }

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.#start();
    let offset = 0;
    for (; chunk.length - offset > MAX_CHUNK_BYTES; offset += MAX_CHUNK_BYTES) {
      this.#channel.write(encodeFrame(Frame.streamChunk, "", chunk.subarray(offset, offset + MAX_CHUNK_BYTES)));
    }
    this.#channel.write(encodeFrame(Frame.streamChunk, "", chunk.subarray(offset)), () => done());
  }

  override _final(done: () => void): void {
    this.#start();
    done();
  }

  #start(): void {
    if (this.#started) return;
    this.#started = true;
    this.#channel.write(encodeFrame(Frame.streamStart, this.#contentType));
  }
}

export function installStreamingApi(): void {
  const awslambda = {
    streamifyResponse: (handler: Handler): Handler => Object.assign(handler, { [STREAMING]: "response" }),
    HttpResponseStream: {
      from(stream: ResponseStream, prelude: unknown): ResponseStream {
        stream.setContentType("application/vnd.awslambda.http-integration-response");
        stream.head = `${JSON.stringify(prelude)}\0\0\0\0\0\0\0\0`;
        return stream;
      },
    },
  };
  Object.assign(globalThis, { awslambda });
}

export function isStreaming(handler: Handler): boolean {
  return STREAMING in handler;
}

/** Resolves once the handler has returned and its stream has ended. */
export async function callStreamingHandler(
  handler: Handler,
  event: unknown,
  context: Context,
  channel: Writable,
  whenLoopEmpties: (action: () => void) => void,
): Promise<void> {
  const stream = new ResponseStream(channel);
  const ended = new Promise<void>((resolve, reject) => {
    stream.on("close", resolve).on("error", reject);
    whenLoopEmpties(() => stream.end());
  });
  try {
    await Promise.all([ended, handler(event, stream, context)]);
  } finally {
    // A late write must not land in the next invocation's response.
    stream.destroy();
  }
}
