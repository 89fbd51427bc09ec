import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type * as Logs from "@aws-sdk/client-cloudwatch-logs";
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import type { Reader } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { HOUR_MS, SECOND_MS } from "../../../core/time/clock.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { caughtUp, type Serves } from "../context.ts";
import { checkParameters, invalidParameter } from "../errors.ts";
import { identifiedGroup } from "../names.ts";
import { compilePattern, type Matcher } from "../patterns/pattern.ts";
import { chunksAfter, newestChunkId, readChunk } from "../store/chunks.ts";
import { type Group, requireGroup } from "../store/groups.ts";

const SESSION_MS = 3 * HOUR_MS;
const UPDATE_EVENTS = 500;

interface Tail {
  cursors: { group: Group; chunkId: number }[];
  wantsStream(name: string): boolean;
  match: Matcher;
}

export const startLiveTail: Serves<"StartLiveTail"> = async (context, input, call) => {
  const { logGroupIdentifiers, logStreamNames: names, logStreamNamePrefixes: prefixes } = input;
  checkParameters(
    ["logGroupIdentifiers", logGroupIdentifiers, { min: 1, max: 10 }],
    ["logStreamNames", names, { min: 1, max: 100 }],
    ["logStreamNamePrefixes", prefixes, { min: 1, max: 100 }],
  );
  if (names && prefixes) throw invalidParameter("Cannot specify both logStreamNames and logStreamNamePrefixes.");
  if ((names || prefixes) && logGroupIdentifiers.length > 1) {
    throw invalidParameter("Log streams can be chosen only with a single log group.");
  }
  const { match } = compilePattern(input.logEventFilterPattern);
  const reader = await caughtUp(context, call);
  const tail: Tail = {
    cursors: [],
    wantsStream: (name) => names?.includes(name) ?? prefixes?.some((prefix) => name.startsWith(prefix)) ?? true,
    match,
  };
  for (const identifier of logGroupIdentifiers) {
    const group = await requireGroup(reader, call.region, identifiedGroup(identifier, call.region));
    tail.cursors.push({ group, chunkId: await newestChunkId(reader, group.id) });
  }

  async function* session(): AsyncGenerator<Logs.StartLiveTailResponseStream> {
    const [hangUp, endMs] = [call.hangUp(), performance.now() + SESSION_MS];
    yield { sessionStart: { ...input, requestId: call.requestId, sessionId: randomUUID() } };
    while (performance.now() < endMs) {
      await sleep(SECOND_MS, undefined, { ref: false });
      if (hangUp.aborted || context.stopping.aborted) return;
      yield { sessionUpdate: await nextUpdate(context.db, tail) };
    }
    throw new AwsError("SessionTimeoutException", "The Live Tail session has reached its limit of three hours.");
  }
  return { responseStream: session() };
};

/** Like AWS, it skips events when there are more than one update holds, and says so. */
async function nextUpdate(reader: Reader, tail: Tail): Promise<Logs.LiveTailSessionUpdate> {
  const results: Logs.LiveTailSessionLogEvent[] = [];
  let sampled = false;
  const pacer = new Pacer();
  for (const cursor of tail.cursors) {
    const chunks = await chunksAfter(reader, cursor.group.id, cursor.chunkId, UPDATE_EVENTS + 1);
    cursor.chunkId = chunks.at(-1)?.id ?? cursor.chunkId;
    sampled ||= chunks.length > UPDATE_EVENTS;
    for (const chunk of chunks) {
      if (results.length > UPDATE_EVENTS || !tail.wantsStream(chunk.stream)) continue;
      for (const { message, timestampMs } of await readChunk(reader, chunk)) {
        if (!(await pacer.run(tail.match(message)))) continue;
        results.push({
          logGroupIdentifier: `${ACCOUNT_ID}:${cursor.group.name}`,
          logStreamName: chunk.stream,
          message,
          timestamp: timestampMs,
          ingestionTime: chunk.ingested_ms,
        });
      }
    }
  }
  sampled ||= results.length > UPDATE_EVENTS;
  return { sessionMetadata: { sampled }, sessionResults: results.slice(0, UPDATE_EVENTS) };
}
