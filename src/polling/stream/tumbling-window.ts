// A shard's records in windows of time, by their arrival. The sink carries a state from batch to batch of a window, and
// gets a last call without records. The open window is stored with the checkpoint, so the two always agree.

import { MIB } from "../../core/values/sizes.ts";
import type { StreamItem, WindowView } from "../feed.ts";
import { type Span, spanOf } from "./discards.ts";
import type { Tries } from "./setbacks.ts";

export const MAX_STATE_BYTES = MIB;

export interface OpenWindow extends Omit<WindowView, "isFinal" | "isCutShort"> {
  /** The records that have gone into the state. */
  span: Span;
  /** Of its last call. */
  tries?: Tries;
}

export class TumblingWindows {
  open: OpenWindow | undefined;
  readonly #lengthMs: number;
  #closedUntilMs = 0;

  constructor(lengthMs: number, open: OpenWindow | undefined) {
    this.#lengthMs = lengthMs;
    this.open = open;
  }

  get isOverfull(): boolean {
    return Buffer.byteLength(this.open?.state ?? "") > MAX_STATE_BYTES;
  }

  /** The open window, or the one that this record would open. */
  viewFor({ record }: StreamItem): WindowView {
    // A record that commits just after its window has closed joins the next, so that no window ends twice.
    const atMs = Math.max(record.position.atMs, this.#closedUntilMs);
    const firstMs = atMs - (atMs % this.#lengthMs);
    const { startMs = firstMs, endMs = firstMs + this.#lengthMs, state = "{}" } = this.open ?? {};
    return { startMs, endMs, state, isFinal: false, isCutShort: false };
  }

  /** After the sink has taken these records. */
  add({ startMs, endMs }: WindowView, items: readonly StreamItem[], state: string): void {
    const [earlier, span] = [this.open?.span, spanOf(items)];
    const whole = earlier ? { ...span, first: earlier.first, count: earlier.count + span.count } : span;
    this.open = { startMs, endMs, state, span: whole, trace: items.at(-1)?.trace };
  }

  close(): void {
    if (this.open && !this.isOverfull) this.#closedUntilMs = this.open.endMs;
    this.open = undefined;
  }
}
