// The end of an asynchronous invocation: it is reported to its targets, deleted, and recorded in its trace.
import { resourceNameOf } from "../../../core/aws/arn.ts";
import { asRole } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { deliver, joinsTransaction } from "../../../core/delivery/deliver.ts";
import type { Core } from "../../../core/service.ts";
import { type Trace, withHeader } from "../../../core/trace/trace.ts";
import { functionHeader, nextLineage } from "../invocation/lineage.ts";
import { errorOf } from "../invocation/steps.ts";
import { deleteEvent } from "../store/events.ts";
import { type Attempt, wakeThrottled } from "./backlog.ts";
import { type Ending, type Report, reportsOf } from "./destinations.ts";

/** `trace`: for a success, the trace below its invocation. */
export async function endEvent(core: Core, attempt: Attempt, ending: Ending, trace?: Trace): Promise<void> {
  const { db, clock, tracer } = core;
  const { job, event, callee } = attempt;
  const reports = reportsOf(callee, event, ending, clock.nowMs());
  const start = { action: "give up", resource: callee.invokedArn, payload: ending.payload };
  const failure = ending.condition === "Success" ? undefined : tracer.begin(event.trace_header ?? undefined, start);

  /** Returns the targets that took their report. */
  const send = async (some: Report[], tx?: Tx): Promise<string[]> => {
    const reached: string[] = [];
    for (const { arn, parcel, failureMetric } of some) {
      const below = tracer.ensure(failure?.trace ?? trace);
      // A destination is a link in the chain, or two functions could pass an event back and forth for ever.
      const header = functionHeader(below, nextLineage([event.trace_header ?? undefined], callee.lineageHash));
      const caller = asRole(callee.version.settings.Role, callee.arn, withHeader(below, header), tx);
      const count = (): void => callee.meter.all.add(failureMetric, 1);
      if ((await deliver(core, arn, parcel, caller)).status === "delivered") reached.push(arn);
      else if (tx) tx.afterCommit(count);
      else count();
    }
    return reached;
  };
  // What cannot commit with the deletion goes before it, so that a crash can repeat a report but never lose one.
  const reachedBefore = await send(reports.filter(({ arn }) => !joinsTransaction(core, arn)));
  await db.transact(async (tx) => {
    if (!(await deleteEvent(tx, event.request_id))) return;
    await job.finish(tx);
    const joining = reports.filter(({ arn }) => joinsTransaction(core, arn));
    const reached = [...reachedBefore, ...(await send(joining, tx))];
    await wakeThrottled(core, tx, callee.fn, 1);
    if (!failure) return;
    tx.afterCommit(() => callee.meter.all.add("AsyncEventsDropped", 1));
    const isSaved = reached.length > 0;
    const fate = isSaved ? `It went to ${reached.map(resourceNameOf).join(" and ")}.` : "The event is lost.";
    const reason = `${causeOf(ending)} ${fate}`;
    const error = isSaved ? "DeadLettered" : "Dropped";
    failure.end({ outcome: "failed", error, reason, ids: [event.request_id] }, tx);
  });
}

const MAX_QUOTED_CHARS = 500;

function causeOf({ condition, attempts, response }: Ending): string {
  if (condition === "ZeroReservedConcurrency") return "The function's reserved concurrency is 0.";
  if (!response) return "The event reached its age limit before the function had room for it.";
  const { error, reason } = errorOf(Buffer.from(response.payload));
  const last = `${error}: ${reason.slice(0, MAX_QUOTED_CHARS)}`.replace(/\.?$/, ".");
  if (!response.functionError) return last;
  const tries = attempts === 1 ? "1 attempt" : `${attempts} attempts`;
  return `${condition === "EventAgeExceeded" ? "The event reached its age limit" : "Gave up"} after ${tries}. ${last}`;
}
