// Delivers a group's new events to the functions and streams that subscribe to it, at least once.

import { createHash, randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { ACCOUNT_ID, parseArn } from "../../core/aws/arn.ts";
import { asRole, asService, type Caller } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import { deliver, joinsTransaction, send } from "../../core/delivery/deliver.ts";
import type { Parcel } from "../../core/delivery/parcel.ts";
import type { AwsError } from "../../core/errors.ts";
import type { Job } from "../../core/jobs/job.ts";
import type { JobKind } from "../../core/jobs/jobs.ts";
import type { Core } from "../../core/service.ts";
import { DAY_MS, MINUTE_MS } from "../../core/time/clock.ts";
import { Pacer } from "../../core/time/slices.ts";
import type { Trace } from "../../core/trace/trace.ts";
import { systemFields } from "./filters.ts";
import { groupArn } from "./names.ts";
import { compileStoredPattern } from "./patterns/pattern.ts";
import { type ChunkHead, chunksAfter, eventId, readChunk } from "./store/chunks.ts";
import type { Group, StoredSubscription } from "./store/groups.ts";

const RETRY_FOR_MS = DAY_MS;
const MAX_BACKOFF_MS = 15 * MINUTE_MS;

/** By the service in a destination's ARN: what metrics and messages call it. */
const DESTINATION_TYPES = new Map([
  ["lambda", "Lambda"],
  ["kinesis", "Kinesis"],
  ["firehose", "Firehose"],
]);

interface Delivery {
  region: string;
  group: string;
  subscription: StoredSubscription;
  chunk: ChunkHead;
  trace?: Trace | undefined;
  retries?: number;
}

const DELIVER: JobKind<Delivery> = "logs.deliver";

export function handleDeliveries(core: Core): void {
  // One at a time keeps them in order, unless one must be retried. None waits for its function to run.
  core.jobs.handle(DELIVER, 1, (job) => forward(core, job));
}

/** The jobs name the chunks: matching and compressing are left to them, outside the writer's transaction. */
export async function enqueueDeliveries(
  { jobs, clock }: Core,
  tx: Tx,
  { id, region, name, subscriptions }: Group,
  afterChunkId: number,
  chunkCount: number,
  trace: Trace | undefined,
): Promise<void> {
  const deliveries = (await chunksAfter(tx, id, afterChunkId, chunkCount)).flatMap((chunk) =>
    subscriptions.map((subscription) => ({
      dueMs: clock.nowMs(),
      payload: { region, group: name, subscription, chunk, trace },
    })),
  );
  await jobs.enqueue(tx, DELIVER, deliveries);
}

/** What AWS sends to a stream to try it out, and what its readers therefore have to skip. Gives the refusal. */
export function sendControlMessage(
  core: Core,
  group: Group,
  subscription: StoredSubscription,
  tx: Tx | undefined,
): Promise<AwsError | undefined> {
  const { destinationArn } = subscription;
  const kind = destinationTypeOf(destinationArn) === "Firehose" ? "Firehose" : "Kinesis stream";
  const message = `CWL CONTROL MESSAGE: Checking health of destination ${kind}.`;
  const body = gzipSync(
    JSON.stringify({
      messageType: "CONTROL_MESSAGE",
      owner: "CloudwatchLogs",
      logGroup: "",
      logStream: "",
      subscriptionFilters: [],
      logEvents: [{ id: "", timestamp: core.clock.nowMs(), message }],
    }),
  );
  const caller = { ...callerOf(groupArn(group), subscription), tx };
  return send(core, destinationArn, { body, key: keyOf("control") }, caller);
}

export function destinationTypeOf(arn: string): string | undefined {
  return DESTINATION_TYPES.get(parseArn(arn)?.service ?? "");
}

async function forward(core: Core, job: Job<Delivery>): Promise<void> {
  const { region, group, subscription, chunk, retries = 0 } = job.payload;
  const { filterName, destinationArn, distribution } = subscription;
  const logEvents = await matchingEvents(core, job.payload);
  if (logEvents.length === 0) return;
  const source = { owner: ACCOUNT_ID, logGroup: group, logStream: chunk.stream, subscriptionFilters: [filterName] };
  const data = gzipSync(JSON.stringify({ messageType: "DATA_MESSAGE", ...source, logEvents }));
  const DestinationType = destinationTypeOf(destinationArn) ?? "";
  const parcel: Parcel = {
    body: DestinationType === "Lambda" ? JSON.stringify({ awslogs: { data: data.toString("base64") } }) : data,
    key: keyOf(distribution === "Random" ? randomUUID() : `${group}:${chunk.stream}`),
  };
  const trace = core.tracer.ensure(job.payload.trace);
  const caller = { ...callerOf(groupArn({ region, name: group }), subscription), trace };
  const untilMs = chunk.ingested_ms + RETRY_FOR_MS;
  const policy = { retry: { retries, maxRetries: Number.POSITIVE_INFINITY, untilMs, longestWaitMs: MAX_BACKOFF_MS } };

  const early = joinsTransaction(core, destinationArn)
    ? undefined
    : await deliver(core, destinationArn, parcel, caller, policy);
  const { failure } = await core.db.transact(async (tx) => {
    const result = early ?? (await deliver(core, destinationArn, parcel, { ...caller, tx }, policy));
    if (result.status === "retry")
      await job.reschedule(tx, result.retryAtMs, { ...job.payload, trace, retries: retries + 1 });
    else await job.finish(tx);
    return result;
  });
  const dimensions = { LogGroupName: group, DestinationType, FilterName: filterName };
  const metrics = core.meter.scope(region, "AWS/Logs", dimensions);
  if (failure)
    return metrics.add(failure.kind === "throttled" ? "DeliveryThrottling" : "DeliveryErrors", logEvents.length);
  metrics.add("ForwardedLogEvents", logEvents.length);
  metrics.add("ForwardedBytes", data.length);
}

async function matchingEvents({ db }: Core, { region, subscription, chunk }: Delivery): Promise<object[]> {
  const pattern = compileStoredPattern(subscription.filterPattern);
  const pacer = new Pacer();
  const events: object[] = [];
  for (const event of await readChunk(db, chunk)) {
    const match = await pacer.run(pattern.match(event.message));
    if (!match) continue;
    const fields = { ...match.columns?.(), ...systemFields(subscription.emitSystemFields ?? [], region) };
    const extracted = Object.keys(fields).length > 0 && { extractedFields: fields };
    events.push({ id: eventId(event), timestamp: event.timestampMs, message: event.message, ...extracted });
  }
  return events;
}

/** A stream is written to with the filter's role, and a function is asked by the service itself. */
function callerOf(arn: string, { roleArn, destinationArn }: StoredSubscription): Caller {
  const usesRole = roleArn !== undefined && destinationTypeOf(destinationArn) !== "Lambda";
  return usesRole ? asRole(roleArn, `${arn}:*`, undefined) : asService("logs", `${arn}:*`, undefined);
}

function keyOf(spreadBy: string): string {
  return createHash("md5").update(spreadBy).digest("hex");
}
