import type * as Events from "@aws-sdk/client-eventbridge";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Core } from "../../../core/service.ts";
import { toWholeSeconds } from "../../../core/time/schedule.ts";
import { withHeader } from "../../../core/trace/trace.ts";
import { isDeeperThan, parseObject, withoutByteOrderMark } from "../../../core/values/json.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { newEvent } from "../buses/event.ts";
import { busArn } from "../buses/store.ts";
import type { Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { busNamed } from "../requests.ts";
import type { Arrival } from "../routing/arrival.ts";
import { checkPattern } from "../rules/pattern.ts";

type Entry = Input<Events.PutEventsRequestEntry>;

const MAX_ENTRIES = 10;
const MAX_REQUEST_BYTES = 262_144;
const MAX_DETAIL_DEPTH = 1000;
/** What a time counts for in an entry's size. */
const TIME_BYTES = 14;
const REQUIRED = ["Source", "DetailType", "Detail"] as const;
const ENVELOPE = ["id", "account", "source", "time", "region", "detail-type"];

export const putEvents: Serves<"PutEvents"> = async ({ core, router }, { Entries }, call) => {
  checkEntries(Entries);
  const arrivals: Arrival[] = [];
  const now = toWholeSeconds(core.clock.nowMs());
  const results = Entries.map((entry): Events.PutEventsResultEntry => {
    const accepted = accept(core, entry, now, call);
    if (!("event" in accepted)) return accepted;
    arrivals.push(accepted);
    return { EventId: accepted.event.fields.id };
  });
  if (arrivals.length > 0) await router.put(arrivals, call.tx);
  const report = (): void => record(core, Entries, results, call);
  if (call.tx) call.tx.afterCommit(report);
  else report();
  return { FailedEntryCount: Entries.length - arrivals.length, Entries: results };
};

export const testEventPattern: Serves<"TestEventPattern"> = (_context, input) => {
  const pattern = checkPattern(withoutByteOrderMark(input.EventPattern));
  const event = parseObject(withoutByteOrderMark(input.Event));
  if (!event || !ENVELOPE.every((name) => name in event)) throw invalid("Parameter Event is not valid.");
  return { Result: pattern.matches(event) };
};

function checkEntries(entries: Entry[]): void {
  if (entries.length === 0 || entries.length > MAX_ENTRIES) {
    checkConstraints([["entries", entries.slice(0, 100).map(quoted), { min: 1, max: MAX_ENTRIES }]]);
  }
  for (const [index, { TraceHeader }] of entries.entries()) {
    if (TraceHeader)
      checkConstraints([
        [`entries.${index + 1}.member.traceHeader`, TraceHeader, { max: 500, pattern: /^(?:[ -~]*)$/ }],
      ]);
  }
  if (sumOf(entries, bytesOf) > MAX_REQUEST_BYTES)
    throw invalid("Total size of the entries in the request is over the limit.");
}

function quoted({ Time, Source, Resources, DetailType, Detail, EventBusName, TraceHeader }: Entry): string {
  const members = {
    ...{ time: Time, source: Source, resources: Resources, detailType: DetailType, detail: Detail },
    ...{ eventBusName: EventBusName, traceHeader: TraceHeader, kmsKeyIdentifier: null, internalMetadata: null },
  };
  return `PutEventsRequestEntry(${Object.entries(members)
    .map(([name, value]) => `${name}=${value ?? null}`)
    .join(", ")})`;
}

function bytesOf({ Time, Source = "", DetailType = "", Detail = "", Resources = [] }: Entry): number {
  return sumOf([Source, DetailType, Detail, ...Resources], (text) => Buffer.byteLength(text)) + (Time ? TIME_BYTES : 0);
}

function accept({ chaos }: Core, entry: Entry, now: string, call: Call): Arrival | Events.PutEventsResultEntry {
  const {
    Source: source = "",
    DetailType: detailType = "",
    Detail: detailText = "",
    Resources: resources = [],
  } = entry;
  const bus = busNamed(entry.EventBusName, call);
  const missing = REQUIRED.find((name) => !entry[name]);
  if (missing) return invalidArgument(missing, `${missing} is a required argument.`);
  if (source.length > 256) return invalidArgument("Source", "Source must be at most 256 characters.");
  if (detailType.length > 128) return invalidArgument("DetailType", "DetailType must be at most 128 characters.");
  if (source.startsWith("aws.")) {
    return { ErrorCode: "NotAuthorizedForSourceException", ErrorMessage: "Not authorized for the source." };
  }
  const detail = parseObject(detailText);
  if (!detail || (detailText.length > MAX_DETAIL_DEPTH && isDeeperThan(MAX_DETAIL_DEPTH, detail))) {
    return { ErrorCode: "MalformedDetail", ErrorMessage: "Detail is malformed." };
  }
  if (Number.isNaN(entry.Time?.getTime())) return invalidArgument("Time", "Time is out of range.");
  if (chaos.settings && chaos.strikes("bus-put-failure", busArn(bus)))
    return { ErrorCode: "InternalFailure", ErrorMessage: "Internal Service Failure" };
  const time = entry.Time ? toWholeSeconds(entry.Time.getTime()) : now;
  const event = newEvent({ region: bus.region, source, detailType, resources, time, detail, detailText });
  return {
    bus,
    event,
    from: "user",
    trace: entry.TraceHeader ? withHeader(call.trace, entry.TraceHeader) : call.trace,
  };
}

function invalidArgument(member: string, reason: string): Events.PutEventsResultEntry {
  return { ErrorCode: "InvalidArgument", ErrorMessage: `Parameter ${member} is not valid. Reason: ${reason}` };
}

/** The call succeeds even when its entries fail, and few senders look. So each failed one gets a step. */
function record({ meter, tracer }: Core, entries: Entry[], results: Events.PutEventsResultEntry[], call: Call): void {
  const metrics = meter.scope(call.region, "AWS/Events", {});
  metrics.add("PutEventsApproximateCallCount", 1);
  metrics.add("PutEventsEntriesCount", entries.length);
  for (const [index, entry] of entries.entries()) {
    const { ErrorCode: error, ErrorMessage: reason } = results[index] ?? {};
    if (!error) continue;
    metrics.add("PutEventsFailedEntriesCount", 1);
    const resource = busArn(busNamed(entry.EventBusName, call));
    const step = { action: "put event", resource, payload: entry.Detail };
    tracer.note(call.trace, { ...step, outcome: "refused", error, reason });
  }
}
