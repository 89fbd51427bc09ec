import type { Caller } from "../../core/calls/call.ts";
import type { Tx } from "../../core/database/types.ts";
import { USAGE } from "../../core/meter/usage.ts";
import type { Core } from "../../core/service.ts";
import { Pacer } from "../../core/time/slices.ts";
import type { Trace } from "../../core/trace/trace.ts";
import { chunked, sortedBy, sumOf } from "../../core/values/lists.ts";
import type { SeriesPoint } from "../metrics/port.ts";
import { scheduleExpiry } from "./cleanup.ts";
import { extractPoints } from "./metrics/extract.ts";
import { groupArn } from "./names.ts";
import type { LogDestination, LogEvent } from "./port.ts";
import { insertChunks, newestChunkId, toChunks } from "./store/chunks.ts";
import { addStoredBytes, findGroup, type Group, insertGroup, lockGroup } from "./store/groups.ts";
import { recordWrites, streamIds } from "./store/streams.ts";
import { enqueueDeliveries } from "./subscriptions.ts";

/** As many as one transaction stores without holding up other writers. */
const SLICE_POINTS = 1000;

export interface GroupWrite extends Omit<LogDestination, "stream"> {
  /** By stream name. Each list has at least one event. */
  streams: Map<string, LogEvent[]>;
}

/** The list, among writes that are being gathered, that takes a stream's events. */
export function listFor(
  writes: Map<string, GroupWrite>,
  { region, group, stream, createGroup }: LogDestination,
): LogEvent[] {
  const key = `${region} ${group}`;
  const write = writes.get(key) ?? { region, group, createGroup: false, streams: new Map() };
  const list = write.streams.get(stream) ?? [];
  write.createGroup ||= createGroup;
  write.streams.set(stream, list);
  writes.set(key, write);
  return list;
}

/** Stores events in one transaction, and has their groups' filters act on them. False if a group is missing. */
export async function append(
  core: Core,
  writes: GroupWrite[],
  { tx: outer, trace }: Partial<Caller> = {},
): Promise<boolean> {
  const { db, registry, log } = core;
  // Before the transaction, in which matching could not pause for other callers.
  const pacer = new Pacer(outer !== undefined);
  const points: SeriesPoint[][] = [];
  for (const { region, group: name, createGroup, streams } of writes) {
    const group = (await findGroup(outer ?? db, region, name)) ?? (createGroup && { region, name, metricFilters: [] });
    if (group) points.push(await extractPoints(core, group, [...streams.values()].flat(), pacer));
  }
  const [firstPoints, ...laterPoints] = chunked(points.flat(), outer ? Number.MAX_SAFE_INTEGER : SLICE_POINTS);
  const storePoints = async (tx: Tx, slice: SeriesPoint[]): Promise<void> =>
    (await registry.port("metrics", tx)).store(tx, slice);

  const allFound = await db.transact(async (tx) => {
    let found = 0;
    // One order on every node, so that their writes cannot deadlock.
    for (const write of sortedBy(writes, ({ region, group }) => `${region} ${group}`)) {
      const group = await lockOrCreate(core, tx, write);
      if (!group) continue;
      found++;
      await appendToGroup(core, tx, group, write, trace);
    }
    if (firstPoints) await storePoints(tx, firstPoints);
    return found === writes.length;
  }, outer);
  try {
    for (const slice of laterPoints) await db.transact((tx) => storePoints(tx, slice));
  } catch (error) {
    // The events are stored, and a retry would store them twice.
    log.error("Cannot store the metrics of log events", error);
  }
  return allFound;
}

async function lockOrCreate({ clock }: Core, tx: Tx, write: GroupWrite): Promise<Group | undefined> {
  const { region, group: name } = write;
  const group = await lockGroup(tx, region, name);
  if (group || !write.createGroup) return group;
  await insertGroup(tx, { region, name, createdMs: clock.nowMs() });
  return lockGroup(tx, region, name);
}

async function appendToGroup(core: Core, tx: Tx, group: Group, { streams }: GroupWrite, trace?: Trace): Promise<void> {
  for (const events of streams.values()) events.sort((a, b) => a.timestampMs - b.timestampMs);
  const nowMs = core.clock.nowMs();
  const writes = [...streams].map(([name, events]) => ({
    group_id: group.id,
    name,
    created_ms: nowMs,
    first_event_ms: events[0]?.timestampMs ?? nowMs,
    last_event_ms: events.at(-1)?.timestampMs ?? nowMs,
    ingested_ms: nowMs,
  }));
  await recordWrites(tx, writes);
  const ids = await streamIds(tx, group.id, [...streams.keys()]);
  const chunks = [...ids].flatMap(([name, id]) => toChunks(group.id, id, streams.get(name) ?? [], nowMs));
  const bytes = sumOf(chunks, (chunk) => chunk.bytes);
  const previousChunkId = group.subscriptions.length > 0 ? await newestChunkId(tx, group.id) : undefined;
  await insertChunks(tx, chunks);
  await addStoredBytes(tx, group.id, bytes);
  const oldestMs = writes.reduce((oldest, write) => Math.min(oldest, write.first_event_ms), nowMs);
  await scheduleExpiry(core, tx, group, oldestMs);
  if (previousChunkId !== undefined) await enqueueDeliveries(core, tx, group, previousChunkId, chunks.length, trace);

  tx.afterCommit(() => {
    const metrics = core.meter.scope(group.region, "AWS/Logs", {}, { LogGroupName: group.name });
    metrics.add("IncomingBytes", bytes);
    core.meter.usage(group.region, groupArn(group)).add(USAGE.logsInBytes, bytes);
    for (const events of streams.values()) metrics.add("IncomingLogEvents", events.length);
  });
}
