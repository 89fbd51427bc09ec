import { MAX_RESPONSE_BYTES } from "../../../../runtimes/protocol.ts";
import type { ResponseSink } from "../port.ts";
import { type Outcome, tooLarge } from "./outcome.ts";

const MAX_STREAMED_BYTES = 200 * 1024 * 1024;

/** Passes a streamed response to a caller that can take one, and gathers it for a caller that cannot. */
export class ResponseCollector {
  readonly #sink: ResponseSink | undefined;
  readonly #limitBytes: number;
  readonly #chunks: Buffer[] = [];
  readonly contentType: string;
  #bytes = 0;

  constructor(contentType: string, sink: ResponseSink | undefined) {
    this.contentType = contentType;
    this.#sink = sink;
    this.#limitBytes = sink ? MAX_STREAMED_BYTES : MAX_RESPONSE_BYTES;
    sink?.start(contentType);
  }

  add(chunk: Buffer): Promise<void> | undefined {
    this.#bytes += chunk.length;
    if (this.#bytes > this.#limitBytes) return undefined;
    if (!this.#sink) this.#chunks.push(chunk);
    return this.#sink?.write(chunk);
  }

  finish(outcome: Outcome): Outcome {
    if (outcome.failed) return outcome;
    if (this.#bytes > this.#limitBytes) return tooLarge(this.#limitBytes);
    return { payload: Buffer.concat(this.#chunks), failed: false };
  }
}
