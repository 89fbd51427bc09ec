// Asynchronous invocations. An event is stored before it is acknowledged, and deleted in the transaction that reports
// its end, so it runs at least once and is reported exactly once. Transactions lock an event before its job.

import type { Caller } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import type { Job } from "../../../core/jobs/job.ts";
import type { Core } from "../../../core/service.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time/clock.ts";
import { checkDurableCall } from "../configuration/durable.ts";
import { summaryOf } from "../configuration/views.ts";
import { ThrottleError } from "../errors.ts";
import type { Callee } from "../invocation/callees.ts";
import type { Invoker } from "../invocation/invoker.ts";
import { functionMetrics } from "../invocation/metrics.ts";
import { type FunctionKey, type FunctionRef, functionArn, refArn } from "../names.ts";
import type { InvocationResult } from "../port.ts";
import * as store from "../store/events.ts";
import { type Attempt, Backlog, type Traffic, wakeThrottled } from "./backlog.ts";
import { type Ending, invokeConfigOf } from "./destinations.ts";
import { endEvent } from "./ending.ts";

/** An event is held as stored, as sent, and in its report. */
const CONTENT_COPIES = 3;
const DISCARDS_AT_ONCE = 100;
const DEFAULT_RETRIES = 2;
const DEFAULT_MAX_AGE_SECONDS = 21_600;

export class AsyncInvoker {
  readonly #core: Core;
  readonly #invoker: Invoker;
  readonly #backlog: Backlog;

  constructor(core: Core, invoker: Invoker) {
    this.#core = core;
    this.#invoker = invoker;
    this.#backlog = new Backlog(core);
    invoker.onRoomForEvents = (callee) => this.#backlog.roomCame(callee);
    // Above the quota, so that full pools cannot take the turns of a function that has a reservation.
    core.jobs.handle(store.RUN_EVENT, core.config.accountConcurrency + 100, (job) => this.#run(job));
  }

  /** A durable function has no queue of events: its execution starts at once. Gives that execution's ARN. */
  async startExecution(
    { ref, version, meter }: Callee,
    payload: Buffer,
    requestId: string,
    name: string | undefined,
    caller: Caller,
  ): Promise<string> {
    checkDurableCall(ref, version.settings, false);
    const { db, registry } = this.#core;
    const request = {
      target: summaryOf(ref, version),
      input: payload.toString(),
      name,
      traces: [caller.trace],
      requestId,
    };
    const durable = await registry.port("durable", caller.tx);
    return db.transact((tx) => {
      tx.afterCommit(() => meter.eventAccepted(payload.length));
      return durable.start(request, tx);
    }, caller.tx);
  }

  async accept({ ref, meter, invokedArn }: Callee, payload: Buffer, requestId: string, caller: Caller): Promise<void> {
    const { db, clock, jobs, tracer } = this.#core;
    const step = tracer.begin(caller.trace, { action: "queue event", resource: invokedArn, payload });
    await db.transact(async (tx) => {
      const nowMs = clock.nowMs();
      await store.insertEvent(tx, requestId, ref, step.trace, nowMs, payload);
      await jobs.enqueue(tx, store.RUN_EVENT, [{ key: requestId, dueMs: nowMs, payload: null }]);
      tx.afterCommit(() => meter.eventAccepted(payload.length));
      step.end({ outcome: "ok", ids: [requestId] }, tx);
    }, caller.tx);
  }

  /** For a function that has been deleted. It goes in slices, and after a crash the rest drop themselves. */
  async discardEventsOf(key: FunctionKey, outer: Tx | undefined): Promise<void> {
    const { db, clock, tracer } = this.#core;
    const deletedMs = clock.nowMs();
    const step = {
      action: "give up",
      resource: functionArn(key),
      error: "Dropped",
      reason: "The function was deleted.",
    };
    const discardSome = async (tx: Tx): Promise<number> => {
      const events = await store.deleteEventsOf(tx, key, deletedMs, DISCARDS_AT_ONCE);
      for (const { request_id, trace_header } of events) {
        if (trace_header) tracer.note(trace_header, { ...step, outcome: "skipped", ids: [request_id] }, tx);
      }
      return events.length;
    };
    while ((await db.transact(discardSome, outer)) === DISCARDS_AT_ONCE);
  }

  async #run(job: Job<null>): Promise<void> {
    const { db, clock } = this.#core;
    const event = await store.findEvent(db, job.key ?? "");
    if (!event) return;
    if (event.not_before_ms > clock.nowMs()) return db.transact((tx) => job.reschedule(tx, event.not_before_ms));
    job.hold(CONTENT_COPIES * event.bytes);
    const ref = { region: event.region, name: event.name, qualifier: event.qualifier ?? undefined };
    const callee = await orRefusal(this.#invoker.callees.resolve(ref));
    if (callee instanceof AwsError) return this.#dropOrphan(event, ref, callee);

    const config = invokeConfigOf(callee, event);
    const expiresMs = event.received_ms + (config?.maxAgeSeconds ?? DEFAULT_MAX_AGE_SECONDS) * SECOND_MS;
    const attempt = { job, event, callee, expiresMs };
    if (clock.nowMs() >= expiresMs) return this.#endUntried(attempt, "EventAgeExceeded");
    // With nowhere to report to, AWS would lose the event. Here it waits like any throttled one.
    if (callee.fn.reserved === 0 && (config?.onFailure || callee.version.settings.DeadLetterConfig)) {
      return this.#endUntried(attempt, "ZeroReservedConcurrency");
    }
    await this.#backlog.whileTrying(callee, (traffic) => this.#try(attempt, traffic));
  }

  async #try(attempt: Attempt, traffic: Traffic): Promise<void> {
    const core = this.#core;
    const { db, clock, chaos } = core;
    const { job, event, callee, expiresMs } = attempt;
    const endedBefore = traffic.ended;
    const payload = event.small_payload ?? (await store.readContent(db, event.request_id))?.payload;
    if (!payload) return;
    const result = await orRefusal(this.#invoke(attempt, payload, traffic));
    if (result instanceof ThrottleError) return this.#backlog.add(attempt, traffic, endedBefore, result);
    if (result instanceof AwsError) {
      const refusal = JSON.stringify({ errorType: result.name, errorMessage: result.message });
      const response = { statusCode: 400, payload: refusal };
      return endEvent(core, attempt, { condition: "RetriesExhausted", attempts: event.attempts, payload, response });
    }

    const { executedVersion, functionError, trace } = result;
    const response = { statusCode: 200, executedVersion, functionError, payload: result.payload.toString() };
    const attempts = event.attempts + 1;
    if (!functionError) {
      // The repeat is a duplicate delivery: its own result changes nothing.
      if (chaos.strikes("async-invoke-repeat", callee.arn)) await orRefusal(this.#invoke(attempt, payload, traffic));
      return endEvent(core, attempt, { condition: "Success", attempts, payload, response }, trace);
    }
    if (attempts > (invokeConfigOf(callee, event)?.maxRetries ?? DEFAULT_RETRIES)) {
      return endEvent(core, attempt, { condition: "RetriesExhausted", attempts, payload, response });
    }
    const dueMs = Math.min(clock.nowMs() + attempts * MINUTE_MS, expiresMs);
    await db.transact(async (tx) => {
      await store.recordAttempt(tx, event.request_id, dueMs, JSON.stringify(response));
      await job.reschedule(tx, dueMs);
      await wakeThrottled(core, tx, callee.fn, 1);
    });
  }

  async #invoke({ event, callee }: Attempt, payload: Buffer, traffic: Traffic): Promise<InvocationResult> {
    const slot = await this.#invoker.acquireOne(callee, event.trace_header ?? undefined, { forEvent: true });
    callee.meter.all.add("AsyncEventAge", this.#core.clock.nowMs() - event.received_ms);
    traffic.running++;
    try {
      return await slot.invoke(payload, { requestId: event.request_id, attempt: event.attempts + 1 });
    } finally {
      traffic.running--;
      traffic.ended++;
    }
  }

  async #endUntried(attempt: Attempt, condition: Ending["condition"]): Promise<void> {
    const { request_id, attempts } = attempt.event;
    const content = await store.readContent(this.#core.db, request_id);
    if (!content) return;
    const response = content.last_response === null ? undefined : JSON.parse(content.last_response);
    await endEvent(this.#core, attempt, { condition, attempts, payload: content.payload, response });
  }

  async #dropOrphan({ request_id, trace_header }: store.StoredEvent, ref: FunctionRef, error: AwsError): Promise<void> {
    await this.#core.db.transact((tx) => store.deleteEvent(tx, request_id));
    functionMetrics(this.#core, ref).add("AsyncEventsDropped", 1);
    const reason = `No such target. ${error.message}`;
    const step = { action: "give up", resource: refArn(ref), error: "Dropped", reason, ids: [request_id] };
    this.#core.tracer.note(trace_header ?? undefined, { ...step, outcome: "failed" });
  }
}
