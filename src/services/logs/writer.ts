import type { Core } from "../../core/service.ts";
import { append, type GroupWrite, listFor } from "./append.ts";
import { DroppedLines } from "./dropped-lines.ts";
import type { LogDestination, LogEvent } from "./port.ts";
import { EVENT_OVERHEAD_BYTES } from "./store/chunks.ts";

const FLUSH_MS = 200;
const FLUSH_CHARS = 1024 * 1024;
const MAX_HELD_CHARS = 32 * 1024 * 1024;
const RETRY_MS = 1000;
const RETRY_FOR_MS = 60_000;

interface Batch {
  groups: Map<string, GroupWrite>;
  /** The same lists as in `groups`. An environment gives one destination with every line, and finds its list here. */
  lists: Map<LogDestination, LogEvent[]>;
  chars: number;
  /** In real time. */
  firstFailureMs?: number;
}

/**
 * Gathers what functions and workflows log, and stores it in batches. Callers never wait: when the database cannot keep
 * up and the buffer is full, further events are dropped, and a line in their stream says how many.
 */
export class LogWriter {
  readonly #core: Core;
  /** Oldest first. Only `#open` takes more events. */
  readonly #batches: Batch[] = [];
  #open: Batch | undefined;
  #heldChars = 0;
  readonly #dropped = new DroppedLines();
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(core: Core) {
    this.#core = core;
    core.activity.beforeIdle(() => {
      if (this.#batches.length > 0 && this.#batches[0]?.firstFailureMs === undefined) void this.flush();
    });
  }

  write(destination: LogDestination, events: readonly LogEvent[]): void {
    if (events.length === 0 || this.#closed) return;
    if (this.#heldChars > MAX_HELD_CHARS) {
      this.#dropped.add(destination, events);
      return;
    }
    const batch = this.#open ?? this.#openBatch();
    let list = batch.lists.get(destination);
    if (!list) {
      list = listFor(batch.groups, destination);
      batch.lists.set(destination, list);
    }
    let chars = 0;
    for (const event of events) {
      list.push(event);
      chars += event.message.length + EVENT_OVERHEAD_BYTES;
    }
    batch.chars += chars;
    this.#heldChars += chars;
    if (batch.chars >= FLUSH_CHARS) {
      this.#open = undefined;
      // Not at once: the caller may be ending a transaction.
      this.#flushAfter(0);
    }
  }

  flush(): Promise<void> {
    // Also when nothing is left to store, or the next batch would rely on a timer that has fired.
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const last = this.#batches.at(-1);
    if (!last && this.#dropped.isEmpty) return Promise.resolve();
    const stored = this.#core.activity.track(this.#flushing.then(() => this.#storeThrough(last)));
    // A failure is retried or logged where it happens, so only those who wait need hear of it.
    this.#flushing = stored.catch(() => {});
    return stored;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.flush();
  }

  #openBatch(): Batch {
    this.#open = { groups: new Map(), lists: new Map(), chars: 0 };
    this.#batches.push(this.#open);
    if (!this.#timer) this.#flushAfter(FLUSH_MS);
    return this.#open;
  }

  #flushAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.flush(), delayMs);
  }

  async #storeThrough(last: Batch | undefined): Promise<void> {
    const { log } = this.#core;
    for (const batch of this.#batches.slice(0, this.#batches.indexOf(last as Batch) + 1)) {
      // It has taken events for as long as earlier batches were being stored.
      if (batch === this.#open) this.#open = undefined;
      try {
        await append(this.#core, [...batch.groups.values()]);
      } catch (error) {
        batch.firstFailureMs ??= performance.now();
        if (performance.now() - batch.firstFailureMs < RETRY_FOR_MS && !this.#closed) {
          this.#flushAfter(RETRY_MS);
          throw error;
        }
        log.error("Cannot store log events", error);
        for (const { streams, ...place } of batch.groups.values()) {
          for (const [stream, events] of streams) this.#dropped.add({ ...place, stream }, events);
        }
      }
      this.#batches.shift();
      this.#heldChars -= batch.chars;
    }
    if (!(await this.#dropped.report(this.#core)) && !this.#closed) this.#flushAfter(RETRY_MS);
  }
}
