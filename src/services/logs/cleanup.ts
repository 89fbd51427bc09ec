// Deletes expired events, and those of deleted groups and streams, in slices.

import type { Tx } from "../../core/database/types.ts";
import type { Job } from "../../core/jobs/job.ts";
import type { JobKind } from "../../core/jobs/jobs.ts";
import type { Core } from "../../core/service.ts";
import { DAY_MS, HOUR_MS } from "../../core/time/clock.ts";
import { sum } from "../../core/values/lists.ts";
import { deleteChunks, oldestSlotMs, SLOT_MS } from "./store/chunks.ts";
import { addStoredBytes, type Group, lockGroupById, retainedFromMs } from "./store/groups.ts";
import { deleteEmptiedStreams, deleteSomeStreams } from "./store/streams.ts";

const SLICE = 200;

interface Deleted {
  groupId: number;
  streamId?: number;
}

const EXPIRE: JobKind<number> = "logs.expire";
const PURGE: JobKind<Deleted> = "logs.purge";

export function handleCleanup(core: Core): void {
  core.jobs.handle(EXPIRE, 1, (job) => core.db.transact((tx) => expire(core, tx, job)));
  core.jobs.handle(PURGE, 1, (job) => core.db.transact((tx) => purge(core, tx, job)));
}

export async function scheduleExpiry({ jobs }: Core, tx: Tx, group: Group, eventMs: number): Promise<void> {
  if (group.retentionDays === undefined) return;
  const job = { key: String(group.id), dueMs: expiryMs(eventMs, group.retentionDays), payload: group.id };
  await jobs.enqueue(tx, EXPIRE, [job], { keepEarlier: true });
}

export async function schedulePurge({ jobs, clock }: Core, tx: Tx, deleted: Deleted): Promise<void> {
  await jobs.enqueue(tx, PURGE, [{ dueMs: clock.nowMs(), payload: deleted }]);
}

/** On the hour, so that a busy group is not swept every second. Reads hide expired events meanwhile. */
function expiryMs(eventMs: number, retentionDays: number): number {
  return Math.ceil((eventMs + SLOT_MS + retentionDays * DAY_MS) / HOUR_MS) * HOUR_MS;
}

async function expire({ clock }: Core, tx: Tx, job: Job<number>): Promise<void> {
  const group = await lockGroupById(tx, job.payload);
  if (group?.retentionDays === undefined) return;
  const beforeMs = retainedFromMs(group, clock.nowMs());
  const sizes = await deleteChunks(tx, "group_id", group.id, { beforeMs, limit: SLICE });
  await addStoredBytes(tx, group.id, -sum(sizes));
  if ((await deleteEmptiedStreams(tx, group.id, beforeMs, SLICE)) === SLICE) return job.reschedule(tx, clock.nowMs());
  const oldestMs = await oldestSlotMs(tx, group.id);
  if (oldestMs !== undefined) await job.reschedule(tx, expiryMs(oldestMs, group.retentionDays));
}

async function purge({ clock }: Core, tx: Tx, job: Job<Deleted>): Promise<void> {
  const { groupId, streamId } = job.payload;
  await lockGroupById(tx, groupId);
  const owner = streamId === undefined ? "group_id" : "stream_id";
  const sizes = await deleteChunks(tx, owner, streamId ?? groupId, { limit: SLICE });
  await addStoredBytes(tx, groupId, -sum(sizes));
  const streams = streamId === undefined ? await deleteSomeStreams(tx, groupId, SLICE) : 0;
  await (sizes.length + streams > 0 ? job.reschedule(tx, clock.nowMs()) : job.finish(tx));
}
