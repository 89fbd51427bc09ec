// The one way into a function. Direct calls, async events, mappings, workflows and URLs all take a slot here first.
import type { Core } from "../../../core/service.ts";
import { MINUTE_MS, type Timer } from "../../../core/time/clock.ts";
import type { Trace } from "../../../core/trace/trace.ts";
import { newUuid } from "../../../core/values/uuids.ts";
import type { SlotName } from "../concurrency/admission.ts";
import { CapacityWaiters } from "../concurrency/capacity-waiters.ts";
import { type Gate, Gates } from "../concurrency/gate.ts";
import { checkDurableCall } from "../configuration/durable.ts";
import { eventTooLarge, recursionRefused, ThrottleError } from "../errors.ts";
import type { Environment, Execution } from "../execution/environment.ts";
import type { Fleet } from "../execution/fleet.ts";
import type { Launchers } from "../execution/launchers.ts";
import type { EnvironmentPool } from "../execution/pool.ts";
import type { LambdaFunction } from "../model.ts";
import type { InvocationResult, InvokeOptions, Slot } from "../port.ts";
import type { FunctionStore } from "../store/functions.ts";
import { type Callee, Callees } from "./callees.ts";
import { durableSlot } from "./durable-slot.ts";
import { functionHeader, nextLineage } from "./lineage.ts";
import { MAX_SYNC_BYTES } from "./payload.ts";
import { INVOKE_ACTION, refusalOf, stepEndOf } from "./steps.ts";

interface Held {
  callee: Callee;
  gate: Gate;
  slot: SlotName;
  trace: Trace | undefined;
  forEvent: boolean;
  fleet?: Fleet;
  environment?: Environment;
  /** Set while extensions keep the invocation going after its reply. */
  remainder?: Promise<void>;
}

export class Invoker {
  readonly callees: Callees;
  readonly capacity: CapacityWaiters;
  /** Called when a synchronous invocation has given its slot back. */
  onRoomForEvents: ((callee: Callee) => void) | undefined;
  readonly #core: Core;
  readonly #functions: FunctionStore;
  readonly #launchers: Launchers;
  readonly #pool: EnvironmentPool;
  readonly #gates: Gates;
  readonly #held = new Set<Held>();
  #onRelease: (() => void) | undefined;
  #sampling: Timer | undefined;
  #closed = false;

  constructor(core: Core, functions: FunctionStore, launchers: Launchers, pool: EnvironmentPool) {
    this.#core = core;
    this.#functions = functions;
    this.#launchers = launchers;
    this.#pool = pool;
    this.#gates = new Gates(core, functions);
    this.callees = new Callees(core, functions, launchers);
    this.capacity = new CapacityWaiters(core.signals);
  }

  /** For a synchronous caller. */
  acquire(callee: Callee, trace: Trace | undefined): Promise<Slot> {
    const { settings } = callee.version;
    checkDurableCall(callee.ref, settings, true);
    const taking = this.acquireOne(callee, trace);
    return settings.DurableConfig ? taking.then((first) => durableSlot(this.#core, callee, trace, first)) : taking;
  }

  /** For exactly one invocation. Throws a throttle if the limits or this machine have no room. */
  async acquireOne(callee: Callee, trace: Trace | undefined, { forEvent = false } = {}): Promise<Slot> {
    const { activity, chaos, config } = this.#core;
    const { fn, version, arn } = callee;
    let held: Held | undefined;
    activity.enter();
    try {
      const limits = this.#functions.peekLimits(fn.region) ?? (await this.#functions.limits(fn.region));
      const gate = this.#gates.of(fn.region, limits);
      if (chaos.strikes("function-throttle", arn))
        throw new ThrottleError(limits.throttleReason(fn.name), "chaos struck");
      const slot = await gate.admit(limits, fn.name, version.version);
      if (slot === undefined) throw new ThrottleError(limits.throttleReason(fn.name), whyFull(fn));
      held = { callee, gate, slot, trace, forEvent };
      this.#held.add(held);

      const fleet = this.#pool.fleetFor(config.handlers.has(fn.name) ? callee.asClosure : callee.asProcess);
      held.fleet = fleet;
      let warm = this.#pool.takeWarm(fleet);
      if (warm && !warm.provisioned && chaos.strikes("function-cold-start", arn)) {
        warm.destroy();
        warm = undefined;
      }
      held.environment = warm ?? (await this.#pool.obtain(fleet));
      return this.#slotFor(held, held.environment);
    } catch (error) {
      if (error instanceof ThrottleError) callee.meter.all.add("Throttles", 1);
      if (held) await this.#release(held);
      else activity.leave();
      throw error;
    }
  }

  /** Has new code unpacked and its interpreter found now, so that the first call waits for neither. */
  unpackAhead(fn: LambdaFunction): void {
    if (this.#closed || this.#core.config.handlers.has(fn.name)) return;
    const fleet = this.#pool.fleetFor(this.#launchers.source(fn, fn.latest, false));
    // The cold start meets the same fault, and has a caller to tell.
    fleet.launcher().catch(() => {});
  }

  /** Waits for the invocations that are running now. */
  async drain(): Promise<void> {
    const running = [...this.#held];
    if (running.length === 0) return;
    const names = [...new Set(running.map(({ callee }) => callee.fn.name))];
    this.#core.log.info(`Waiting for ${running.length} running invocation(s) of ${names.join(", ")}.`);
    await new Promise<void>((resolve) => {
      this.#onRelease = () => running.some((held) => this.#held.has(held)) || resolve();
    });
  }

  close(): void {
    this.#closed = true;
    this.#gates.close();
    this.capacity.wakeAll();
  }

  #slotFor(held: Held, environment: Environment): Slot {
    let used = false;
    return {
      invoke: async (payload, options = {}) => {
        if (used) throw new Error("A slot serves one invocation.");
        used = true;
        try {
          return await this.#run(held, environment, payload, options);
        } finally {
          if (held.remainder) void held.remainder.finally(() => this.#release(held));
          else await this.#release(held);
        }
      },
      release: () => {
        if (!used) void this.#release(held);
        used = true;
      },
    };
  }

  async #run(
    held: Held,
    environment: Environment,
    payload: Uint8Array,
    options: InvokeOptions,
  ): Promise<InvocationResult> {
    const { callee, gate, slot, trace } = held;
    const { clock, chaos, config, tracer } = this.#core;
    const { requestId = newUuid(), clientContext, keepTail = false, sink, attempt, traces = [trace] } = options;
    const { fn, meter, invokedArn } = callee;
    const start = { action: INVOKE_ACTION, resource: invokedArn, payload, attempt };
    const step = tracer.begin(traces[0], start, traces.slice(1));
    const lineage = nextLineage(traces, callee.lineageHash);
    if (payload.length > MAX_SYNC_BYTES) {
      const error = eventTooLarge(MAX_SYNC_BYTES);
      step.end({ outcome: "refused", ...refusalOf(error), ids: [requestId] });
      throw error;
    }
    if (lineage.loops && !fn.allowsRecursion) {
      meter.all.add("RecursiveInvocationsDropped", 1);
      const error = recursionRefused(callee.arn);
      const reason = "Stopped a recursive loop. If it is intended, set the function's RecursiveLoop to Allow.";
      step.end({ outcome: "failed", error: error.name, reason, ids: [requestId] });
      throw error;
    }

    const startedMs = clock.nowMs();
    meter.started(gate.counts, slot, environment.provisioned, startedMs);
    this.#sampleNextMinute();
    const header = {
      requestId,
      invokedArn,
      traceHeader: functionHeader(step.trace, lineage),
      deadlineMs: 0,
      clockOffsetMs: clock.offsetMs(),
      clientContext,
    };
    // Closures share their clients, and so their keys.
    const endClaim = config.handlers.has(fn.name) ? undefined : tracer.claimCalls(environment.accessKeyId, step.trace);
    const execution = await environment.invoke(header, payload, keepTail, sink);
    const end = (final: Execution): void => {
      endClaim?.();
      if (this.#closed) return;
      meter.ended(final, environment.provisioned, startedMs);
      if (!environment.dead && chaos.strikes("function-freeze", callee.arn)) environment.freeze();
      step.end(stepEndOf(final));
    };
    if (execution.remainder) held.remainder = execution.remainder.then(end);
    else end(execution);
    // Closing kills every environment, which is no fault of the function's.
    if (this.#closed) throw new DOMException("The server has stopped.", "AbortError");
    return Object.assign(execution, { trace: step.trace });
  }

  /** A call that outlasts the minute in which it started counts in the later ones too. */
  #sampleNextMinute(): void {
    const { clock } = this.#core;
    this.#sampling ??= clock.at((Math.floor(clock.nowMs() / MINUTE_MS) + 1) * MINUTE_MS, () => {
      this.#sampling = undefined;
      for (const { callee, gate, slot } of this.#held) callee.meter.running(gate.counts, slot, clock.nowMs());
      if (this.#held.size > 0) this.#sampleNextMinute();
    });
  }

  async #release(held: Held): Promise<void> {
    const { callee, gate, slot, fleet, environment } = held;
    if (fleet && environment) this.#pool.release(fleet, environment);
    const released = gate.release(slot);
    if (released) await released;
    this.#held.delete(held);
    this.capacity.freed(callee.fn, gate.counts.limits);
    if (!held.forEvent) this.onRoomForEvents?.(callee);
    this.#onRelease?.();
    this.#core.activity.leave();
  }
}

function whyFull({ reserved }: LambdaFunction): string {
  if (reserved === undefined) return "the account's unreserved concurrency is all in use";
  return reserved === 0 ? "its reserved concurrency is 0" : `its reserved concurrency of ${reserved} is all in use`;
}
