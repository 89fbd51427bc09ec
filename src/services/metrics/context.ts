import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Caller } from "../../core/calls/call.ts";
import type { Reader } from "../../core/database/types.ts";
import type { Series } from "../../core/meter/points.ts";
import type { Core } from "../../core/service.ts";
import type { QueueGauges } from "./queue-gauges.ts";

export interface MetricsContext extends Core {
  queueGauges: QueueGauges;
}

export type Serves<Name extends OperationName<"metrics">> = Implementation<"metrics", Name, MetricsContext>;

/** Stores what this node has counted so far, so that a read of the series, or of all, sees it. */
export async function caughtUp(context: MetricsContext, call: Caller, series?: readonly Series[]): Promise<Reader> {
  // A flush is a transaction of its own, which the caller's would wait for in vain.
  if (call.tx) return call.tx;
  // Log events can hold metrics.
  await (await context.registry.port("logs")).flush();
  await Promise.all([context.meter.flush(), context.queueGauges.sample(series)]);
  return context.db;
}
