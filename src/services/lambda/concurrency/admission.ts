// Decides whether one more invocation may run. Pure: it knows no processes, no database and no time.
//
// A region's quota is cut into pools that never lend to one another, which is what makes a reservation a guarantee:
//   - each provisioned concurrency config has a pool of its own size;
//   - a function with a reservation has a pool of that size, less its provisioned concurrency;
//   - all other functions share what is left.
import { sumOf } from "../../../core/values/lists.ts";

export interface FunctionLimits {
  reserved: number | undefined;
  /** Provisioned concurrency, by the version that it serves. */
  provisioned: ReadonlyMap<string, number>;
}

/** A place in a pool: `name` for on-demand, `name:version` for provisioned. Function names hold no colon. */
export type SlotName = string;

export type ThrottleReason = "ReservedFunctionConcurrentInvocationLimitExceeded" | "ConcurrentInvocationLimitExceeded";

export function provisionedTotal(limits: FunctionLimits | undefined): number {
  return sumOf(limits?.provisioned.values() ?? [], (count) => count);
}

export function isProvisioned(slot: SlotName): boolean {
  return slot.includes(":");
}

/** One region's limits at one moment. */
export class Limits {
  readonly quota: number;
  readonly unreserved: number;
  readonly functions: ReadonlyMap<string, FunctionLimits>;

  constructor(quota: number, functions: ReadonlyMap<string, FunctionLimits>) {
    this.quota = quota;
    this.functions = functions;
    this.unreserved = quota - sumOf(functions.values(), (limits) => limits.reserved ?? provisionedTotal(limits));
  }

  /** Whether the slot is in the pool that functions share. */
  isShared(slot: SlotName): boolean {
    return !isProvisioned(slot) && this.functions.get(slot)?.reserved === undefined;
  }

  throttleReason(name: string): ThrottleReason {
    return this.isShared(name)
      ? "ConcurrentInvocationLimitExceeded"
      : "ReservedFunctionConcurrentInvocationLimitExceeded";
  }
}

/**
 * Counts what runs by slot, not by pool, so that a change of limits applies to the invocations already running:
 * lowering a reservation below them admits nothing more until enough have ended.
 */
export class Admission {
  readonly #bySlot = new Map<SlotName, number>();
  readonly #byFunction = new Map<string, number>();
  #limits: Limits;
  #total = 0;
  #shared = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get limits(): Limits {
    return this.#limits;
  }

  set limits(limits: Limits) {
    if (limits === this.#limits) return;
    this.#limits = limits;
    this.#shared = 0;
    for (const [slot, count] of this.#bySlot) if (limits.isShared(slot)) this.#shared += count;
  }

  get running(): ReadonlyMap<SlotName, number> {
    return this.#bySlot;
  }

  get total(): number {
    return this.#total;
  }

  get shared(): number {
    return this.#shared;
  }

  runningOf(name: string): number {
    return this.#byFunction.get(name) ?? 0;
  }

  /** Takes a provisioned slot if one is free, else an on-demand one, else none. */
  admit(name: string, version: string): SlotName | undefined {
    const limits = this.#limits.functions.get(name);
    const reserved = limits?.reserved;
    if (reserved !== undefined && this.runningOf(name) >= reserved) return undefined;

    const provisioned = limits?.provisioned.get(version);
    const slot =
      provisioned && (this.#bySlot.get(`${name}:${version}`) ?? 0) < provisioned ? `${name}:${version}` : name;
    if (slot === name) {
      const full =
        reserved === undefined
          ? this.#shared >= this.#limits.unreserved || this.#total >= this.#limits.quota
          : (this.#bySlot.get(name) ?? 0) >= reserved - provisionedTotal(limits);
      if (full) return undefined;
    }
    this.add(slot, 1);
    return slot;
  }

  release(slot: SlotName): void {
    this.add(slot, -1);
  }

  /** Counts invocations that were admitted elsewhere. */
  add(slot: SlotName, count: number): void {
    addTo(this.#bySlot, slot, count);
    addTo(this.#byFunction, isProvisioned(slot) ? slot.slice(0, slot.indexOf(":")) : slot, count);
    this.#total += count;
    if (this.#limits.isShared(slot)) this.#shared += count;
  }
}

function addTo(counts: Map<string, number>, key: string, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}
