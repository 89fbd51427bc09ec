import type { FilterLogEventsRequest } from "@aws-sdk/client-cloudwatch-logs";
import { decodeToken, encodeToken } from "../../../core/aws/paging.ts";
import type { Reader } from "../../../core/database/types.ts";
import { DAY_MS, HOUR_MS } from "../../../core/time/clock.ts";
import { append } from "../append.ts";
import { caughtUp, type Serves } from "../context.ts";
import { checkParameters, invalidParameter, invalidToken, notFound } from "../errors.ts";
import { checkNames, chosenGroupName, STREAM_NAME } from "../names.ts";
import { compilePattern } from "../patterns/pattern.ts";
import type { LogEvent } from "../port.ts";
import { after, before, HEAD, type Position, readEvents, TAIL } from "../read-events.ts";
import { eventBytes, eventId, type StreamChoice } from "../store/chunks.ts";
import { requireGroup, retainedFromMs } from "../store/groups.ts";
import { requireStreamId, streamIds } from "../store/streams.ts";

const MAX_EVENTS = 10_000;
const MAX_BATCH_BYTES = 1_048_576;
const MAX_AGE_MS = 14 * DAY_MS;
const MAX_LEAD_MS = 2 * HOUR_MS;

interface Cursor {
  backward: boolean;
  position: Position;
}

export const putLogEvents: Serves<"PutLogEvents"> = async (context, input, call) => {
  const { logGroupName, logStreamName, logEvents } = input;
  checkNames(logGroupName, logStreamName);
  const events = logEvents.map(({ timestamp, message }) => ({ timestampMs: timestamp, message }));
  checkBatch(events);
  // A function's own group may so far exist only in the writer's buffer.
  const reader = await caughtUp(context, call);
  const group = await requireGroup(reader, call.region, logGroupName);
  await requireStreamId(reader, group.id, logStreamName);
  const nowMs = context.clock.nowMs();
  const countBefore = (timeMs: number): number => events.findLastIndex((event) => event.timestampMs < timeMs) + 1;
  const tooOld = countBefore(nowMs - MAX_AGE_MS);
  const expired = countBefore(retainedFromMs(group, nowMs));
  const end = countBefore(nowMs + MAX_LEAD_MS + 1);
  const accepted = events.slice(Math.max(tooOld, expired), end);
  if ((accepted.at(-1)?.timestampMs ?? 0) - (accepted[0]?.timestampMs ?? 0) > DAY_MS) {
    throw invalidParameter("The batch of log events in a single PutLogEvents request cannot span more than 24 hours.");
  }
  const streams = new Map([[logStreamName, accepted]]);
  const write = { region: call.region, group: logGroupName, createGroup: false, streams };
  if (accepted.length > 0 && !(await append(context, [write], call))) throw notFound("log group");
  const rejected = {
    tooOldLogEventEndIndex: tooOld || undefined,
    expiredLogEventEndIndex: expired || undefined,
    tooNewLogEventStartIndex: end < events.length ? end : undefined,
  };
  return {
    nextSequenceToken: String(nowMs),
    rejectedLogEventsInfo: accepted.length < events.length ? rejected : undefined,
  };
};

function checkBatch(events: readonly LogEvent[]): void {
  checkParameters(["logEvents", events, { min: 1, max: MAX_EVENTS, sensitive: true }]);
  let bytes = 0;
  let previousMs = 0;
  for (const [index, { timestampMs, message }] of events.entries()) {
    checkParameters(
      [`logEvents.${index + 1}.member.message`, message, { min: 1 }],
      [`logEvents.${index + 1}.member.timestamp`, timestampMs, { min: 0 }],
    );
    if (timestampMs < previousMs) {
      throw invalidParameter("Log events in a single PutLogEvents request must be in chronological order.");
    }
    previousMs = timestampMs;
    bytes += eventBytes(message);
  }
  if (bytes > MAX_BATCH_BYTES) {
    throw invalidParameter(`Upload too large: ${bytes} bytes exceeds limit of ${MAX_BATCH_BYTES}`);
  }
}

export const getLogEvents: Serves<"GetLogEvents"> = async (context, input, call) => {
  const { limit, startMs, endMs } = readBounds(input);
  const groupName = chosenGroupName(input, call.region);
  checkNames(groupName, input.logStreamName);
  const cursor = readCursor(input.nextToken, input.startFromHead ?? false);
  const reader = await caughtUp(context, call);
  const group = await requireGroup(reader, call.region, groupName);
  const { events } = await readEvents(reader, {
    ...cursor,
    groupId: group.id,
    streams: { streamId: await requireStreamId(reader, group.id, input.logStreamName) },
    fromMs: Math.max(startMs, retainedFromMs(group, context.clock.nowMs())),
    toMs: endMs - 1,
    limit,
    inTransaction: call.tx !== undefined,
  });
  if (cursor.backward) events.reverse();
  const [first, last] = [events[0], events.at(-1)];
  // An empty page gives back the token that was sent, which is how callers see the end.
  const unmoved = input.nextToken === undefined ? HEAD : cursor.position;
  return {
    events: events.map(({ timestampMs, message, chunk }) => ({
      timestamp: timestampMs,
      message,
      ingestionTime: chunk.ingested_ms,
    })),
    nextForwardToken: toToken({ backward: false, position: last ? after(last) : unmoved }),
    nextBackwardToken: toToken({ backward: true, position: first ? before(first) : unmoved }),
  };
};

export const filterLogEvents: Serves<"FilterLogEvents"> = async (context, input, call) => {
  const { limit, startMs, endMs } = readBounds(input);
  const { match } = compilePattern(input.filterPattern);
  const cursor = readCursor(input.nextToken, input.startFromHead ?? true);
  const reader = await caughtUp(context, call);
  const group = await requireGroup(reader, call.region, chosenGroupName(input, call.region));
  const { events, next } = await readEvents(reader, {
    ...cursor,
    groupId: group.id,
    streams: await chooseStreams(reader, group.id, input),
    fromMs: Math.max(startMs, retainedFromMs(group, context.clock.nowMs())),
    toMs: endMs,
    limit,
    inTransaction: call.tx !== undefined,
    match: input.filterPattern ? match : undefined,
  });
  return {
    events: events.map((event) => ({
      logStreamName: event.chunk.stream,
      timestamp: event.timestampMs,
      message: event.message,
      ingestionTime: event.chunk.ingested_ms,
      eventId: eventId(event),
    })),
    searchedLogStreams: [],
    nextToken: next && toToken({ backward: cursor.backward, position: next }),
  };
};

async function chooseStreams(reader: Reader, groupId: number, input: FilterLogEventsRequest): Promise<StreamChoice> {
  const { logStreamNames: names, logStreamNamePrefix: prefix } = input;
  checkParameters(["logStreamNames", names, { min: 1, max: 100 }], ["logStreamNamePrefix", prefix, STREAM_NAME]);
  if (!names) return { prefix: prefix ?? "" };
  if (prefix !== undefined) throw invalidParameter("Cannot specify both logStreamNames and logStreamNamePrefix.");
  const ids = [...(await streamIds(reader, groupId, names)).values()];
  return ids.length > 1 ? { streamIds: ids } : { streamId: ids[0] ?? 0 };
}

function readBounds(input: FilterLogEventsRequest): { limit: number; startMs: number; endMs: number } {
  const { limit = MAX_EVENTS, startTime = 0, endTime = TAIL[0] } = input;
  checkParameters(
    ["limit", limit, { min: 1, max: MAX_EVENTS }],
    ["startTime", startTime, { min: 0 }],
    ["endTime", endTime, { min: 0 }],
  );
  // Java callers say "no end" with the largest long.
  return { limit, startMs: Math.min(startTime, TAIL[0]), endMs: Math.min(endTime, TAIL[0]) };
}

function toToken({ backward, position }: Cursor): string {
  return `${backward ? "b" : "f"}/${encodeToken(position)}`;
}

function readCursor(token: string | undefined, fromHead: boolean): Cursor {
  if (token === undefined) return { backward: !fromHead, position: fromHead ? HEAD : TAIL };
  if (!/^[bf]\//.test(token)) throw invalidToken();
  return { backward: token.startsWith("b"), position: decodeToken(token.slice(2), HEAD, invalidToken) };
}
