import { randomBytes, randomUUID } from "node:crypto";
import { SECOND_MS } from "../time/clock.ts";
import { SAMPLED_OUT } from "./trace.ts";

const TRACES_PER_SECOND = 200;
const SAMPLE_PAUSE_MS = 20;
/** So that every count has six digits. */
const FIRST_NUMBER = 100_000;

/**
 * Gives new traces their IDs, which say whether they are kept: all while the last second has had few, and otherwise a sample
 * that is spread evenly. It goes by real time.
 */
export class Sampler {
  /** When each of the latest traces began, as a ring whose next place holds the oldest. */
  readonly #beganMs = new Float64Array(TRACES_PER_SECOND).fill(Number.NEGATIVE_INFINITY);
  #next = 0;
  #keptMs = 0;
  #second = 0;
  #count = 0;
  #time = "";
  /** The IDs that are sampled out in one second differ only by their count. A random one for each would slow a light call. */
  #common = "";

  nextId(): string {
    const second = Math.floor(Date.now() / SECOND_MS);
    if (second !== this.#second) {
      this.#second = second;
      this.#count = FIRST_NUMBER;
      this.#time = `1-${second.toString(16).padStart(8, "0").slice(-8)}-`;
      this.#common = this.#time + randomBytes(5).toString("hex");
    }
    if (this.#keepsNext()) return this.#time + randomUUID().replaceAll("-", "").slice(-24);
    return `${this.#common}${this.#count++}${SAMPLED_OUT}`;
  }

  #keepsNext(): boolean {
    const nowMs = performance.now();
    const isBusy = nowMs - (this.#beganMs[this.#next] as number) < SECOND_MS;
    this.#beganMs[this.#next] = nowMs;
    this.#next = (this.#next + 1) % TRACES_PER_SECOND;
    if (isBusy && nowMs - this.#keptMs < SAMPLE_PAUSE_MS) return false;
    this.#keptMs = nowMs;
    return true;
  }
}
