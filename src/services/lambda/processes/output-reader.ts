import type { Readable } from "node:stream";
import { SOFT_LINE_BREAK } from "../../../../runtimes/protocol.ts";
import { afterWholeTurn } from "../../../core/time/timers.ts";

/** CloudWatch cuts longer lines into several events. */
const MAX_EVENT_BYTES = 256 * 1024;
/** In UTF-8, for each UTF-16 code unit. */
const MAX_BYTES_PER_CHAR = 3;
const BYTES_PER_SECOND = 2 * 1024 * 1024;
const BURST_BYTES = 8 * 1024 * 1024;
/** Storing a line costs about as much as storing this many bytes of it. */
const LINE_OVERHEAD_BYTES = 200;

/**
 * Turns a process's output into lines. Past a rate it stops reading, which blocks the writer:
 * a function that floods its log slows only itself, and loses nothing.
 */
export class OutputReader {
  readonly #stream: Readable;
  readonly #onLine: (line: string) => void;
  #partial = "";
  #allowanceBytes = BURST_BYTES;
  #refilledAtMs = performance.now();
  #resumeTimer: NodeJS.Timeout | undefined;
  #catchingUp = false;

  constructor(stream: Readable, onLine: (line: string) => void) {
    this.#stream = stream;
    this.#onLine = onLine;
    stream.setEncoding("utf8");
    stream.on("data", (text: string) => this.#read(text)).on("error", () => {});
  }

  /**
   * Calls back once everything written so far has been passed on, so that no line lands in the next invocation.
   * Writes are blocking, so it is all in the kernel's buffer by now, and one whole turn of the event loop reads it.
   */
  catchUp(done: () => void): void {
    this.#catchingUp = true;
    if (this.#resumeTimer) this.#resume();
    void afterWholeTurn().then(() => {
      this.#catchingUp = false;
      if (this.#partial) this.#emit(this.#partial);
      this.#partial = "";
      done();
    });
  }

  close(): void {
    clearTimeout(this.#resumeTimer);
    this.#stream.destroy();
  }

  #read(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? "";
    for (const line of lines) this.#emit(line);
    if (this.#partial.length >= MAX_EVENT_BYTES) {
      this.#emit(this.#partial);
      this.#partial = "";
    }

    const nowMs = performance.now();
    const refilled = this.#allowanceBytes + ((nowMs - this.#refilledAtMs) / 1000) * BYTES_PER_SECOND;
    this.#allowanceBytes = Math.min(refilled, BURST_BYTES) - text.length - lines.length * LINE_OVERHEAD_BYTES;
    this.#refilledAtMs = nowMs;
    if (this.#allowanceBytes >= 0 || this.#catchingUp || this.#resumeTimer) return;
    this.#stream.pause();
    this.#resumeTimer = setTimeout(() => this.#resume(), (-this.#allowanceBytes / BYTES_PER_SECOND) * 1000).unref();
  }

  #resume(): void {
    clearTimeout(this.#resumeTimer);
    this.#resumeTimer = undefined;
    this.#stream.resume();
  }

  #emit(line: string): void {
    for (const event of cutToSize(line)) this.#onLine(event.replaceAll(SOFT_LINE_BREAK, "\n"));
  }
}

/** Between characters, never inside one. An empty line gives no event. */
function cutToSize(line: string): string[] {
  if (line.length * MAX_BYTES_PER_CHAR <= MAX_EVENT_BYTES) return line ? [line] : [];
  const [encoder, room] = [new TextEncoder(), new Uint8Array(MAX_EVENT_BYTES)];
  const events: string[] = [];
  for (let rest = line; rest !== ""; ) {
    const { read } = encoder.encodeInto(rest, room);
    events.push(rest.slice(0, read));
    rest = rest.slice(read);
  }
  return events;
}
