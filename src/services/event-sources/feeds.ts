// A mapping as the pollers know it.
import { randomUUID } from "node:crypto";
import { parseArn } from "../../core/aws/arn.ts";
import type { Parcel } from "../../core/delivery/parcel.ts";
import type { Core } from "../../core/service.ts";
import { SECOND_MS } from "../../core/time/clock.ts";
import { type Count, type Discard, type Feed, retryLimits } from "../../polling/feed.ts";
import { Filters } from "../../polling/filters.ts";
import type { FeedStore } from "../../polling/pollers.ts";
import { eventOf, functionSink, windowOf } from "./function-sink.ts";
import { enabledRevisions, findMapping, type Mapping, mappingArn, saveLastResult } from "./mappings.ts";

const METRICS: Record<Count, string> = {
  polled: "PolledEventCount",
  filtered: "FilteredOutEventCount",
  sent: "InvokedEventCount",
  failed: "FailedInvokeEventCount",
  deleted: "DeletedEventCount",
  reported: "OnFailureDestinationDeliveredEventCount",
  dropped: "DroppedEventCount",
};

export function mappingFeeds(core: Core): FeedStore {
  return {
    service: "event-sources",
    noun: "mapping",
    table: { name: "event_source_mappings", idColumn: "uuid" },
    revisions: () => enabledRevisions(core.db),
    async find(uuid) {
      const mapping = await findMapping(core.db, uuid);
      return mapping?.enabled ? toFeed(core, mapping) : undefined;
    },
  };
}

async function toFeed(core: Core, mapping: Mapping): Promise<Feed> {
  const { uuid, region, settings } = mapping;
  const destination = settings.DestinationConfig?.OnFailure?.Destination;
  const counts = core.meter.scope(region, "AWS/Lambda", { EventSourceMappingUUID: uuid });
  const isCounted = settings.MetricsConfig?.Metrics?.includes("EventCount");
  return {
    id: uuid,
    arn: mappingArn(mapping),
    revision: mapping.revision,
    sourceArn: mapping.sourceArn,
    start: mapping.start,
    rules: {
      batchSize: settings.BatchSize,
      batchingWindowMs: settings.MaximumBatchingWindowInSeconds * SECOND_MS,
      filters: Filters.of(settings.FilterCriteria),
      maxConcurrency: settings.ScalingConfig?.MaximumConcurrency,
      lanes: settings.ParallelizationFactor,
      bisects: settings.BisectBatchOnFunctionError,
      tumblingWindowMs: (settings.TumblingWindowInSeconds ?? 0) * SECOND_MS,
      ...retryLimits(settings),
    },
    sink: functionSink(core, await core.registry.port("lambda"), mapping),
    onDiscard: destination
      ? { arn: destination, report: (discard) => reportOf(mapping, destination, discard, core.clock.nowMs()) }
      : undefined,
    count: (what, records) => isCounted && counts.add(METRICS[what], records),
    saveResult: (result) => core.db.transact((tx) => saveLastResult(tx, uuid, result)),
  };
}

/** A queue or a topic is told where in the stream the records are. Only a bucket also gets their data. */
function reportOf(mapping: Mapping, destination: string, discard: Discard, nowMs: number): Parcel {
  const { condition, attempts, invocation, place, batch } = discard;
  const timestamp = new Date(nowMs).toISOString();
  const report = {
    requestContext: {
      requestId: invocation?.requestId ?? randomUUID(),
      functionArn: mapping.functionArn,
      condition,
      approximateInvokeCount: attempts,
    },
    responseContext: invocation
      ? {
          statusCode: 200,
          executedVersion: invocation.executedVersion,
          functionError: invocation.functionError ?? null,
        }
      : null,
    version: "1.0",
    timestamp,
    ...place,
    timeWindowInfo: batch.window && windowOf(batch.window),
  };
  if (parseArn(destination)?.service !== "s3") return { body: JSON.stringify(report) };
  const [day, second] = [timestamp.slice(0, 10).replaceAll("-", "/"), timestamp.slice(0, 19).replaceAll(":", ".")];
  return {
    key: `aws/lambda/${mapping.uuid}/${batch.shardId}/${day}/${second}-${randomUUID()}`,
    body: JSON.stringify({ ...report, payload: eventOf(mapping, batch) }),
  };
}
