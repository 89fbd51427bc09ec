// Moves messages out of a dead-letter queue. A task is a row and a job, and each slice commits with its progress.

import { randomUUID } from "node:crypto";
import { resourceNameOf } from "../../core/aws/arn.ts";
import type { Reader, Tx } from "../../core/database/types.ts";
import type { Job } from "../../core/jobs/job.ts";
import type { JobKind } from "../../core/jobs/jobs.ts";
import { SECOND_MS } from "../../core/time/clock.ts";
import { parseObject } from "../../core/values/json.ts";
import { invalidParameter } from "./errors.ts";
import { releaseLapsed } from "./messages/availability.ts";
import { pickFairly } from "./messages/fairness.ts";
import { lockIfFifo, pickInOrder } from "./messages/fifo.ts";
import { QueueWork, type SqsParts } from "./messages/queue-work.ts";
import { removeRows } from "./messages/remove.ts";
import { type MessageContent, type MessageRow, readExtras, traceOf, withExtras } from "./messages/rows.ts";
import { addMoved } from "./messages/send.ts";
import type { Queue } from "./queue.ts";

export const TASKS_KEPT = 10;
/** Few, as each may hold 1 MiB. */
const MESSAGES_PER_SLICE = 10;

/** The payload is a task's id. */
export const MOVE: JobKind<string> = "sqs.move";

export interface MoveTask {
  task_id: string;
  source_arn: string;
  /** Without one, each message goes back to where it came from. */
  destination_arn: string | null;
  per_second: number | null;
  status: "RUNNING" | "COMPLETED" | "CANCELLED" | "FAILED";
  failure: string | null;
  moved: number;
  to_move: number;
  started_ms: number;
}

export function formatTaskHandle(taskId: string, sourceArn: string): string {
  return Buffer.from(JSON.stringify({ taskId, sourceArn })).toString("base64");
}

export function parseTaskHandle(handle: string): { taskId: string; sourceArn: string } {
  const { taskId, sourceArn } = parseObject(Buffer.from(handle, "base64").toString()) ?? {};
  if (typeof taskId === "string" && typeof sourceArn === "string") return { taskId, sourceArn };
  throw invalidParameter("Value for parameter TaskHandle is invalid.");
}

/** The newest first. */
export function listTasks(reader: Reader, sourceArn: string, limit: number): Promise<MoveTask[]> {
  return reader.all("SELECT * FROM sqs_move_tasks WHERE source_arn = ? ORDER BY id DESC LIMIT ?", sourceArn, limit);
}

export function lockTask(tx: Tx, taskId: string): Promise<MoveTask | undefined> {
  return tx.get("SELECT * FROM sqs_move_tasks WHERE task_id = ? FOR UPDATE", taskId);
}

/** Forgets the tasks that can no longer be listed. */
export async function insertTask(tx: Tx, task: Omit<MoveTask, "status" | "failure" | "moved">): Promise<void> {
  await tx.run(
    `INSERT INTO sqs_move_tasks (task_id, source_arn, destination_arn, per_second, status, moved, to_move, started_ms)
     VALUES (?, ?, ?, ?, 'RUNNING', 0, ?, ?)`,
    task.task_id,
    task.source_arn,
    task.destination_arn,
    task.per_second,
    task.to_move,
    task.started_ms,
  );
  const kept = (await listTasks(tx, task.source_arn, TASKS_KEPT)).map(({ task_id }) => task_id);
  await deleteTasks(tx, task.source_arn, kept);
}

export async function saveTask(tx: Tx, { task_id, status, failure, moved }: MoveTask): Promise<void> {
  const sql = "UPDATE sqs_move_tasks SET status = ?, failure = ?, moved = ? WHERE task_id = ?";
  await tx.run(sql, status, failure, moved, task_id);
}

export async function deleteTasks(tx: Tx, sourceArn: string, exceptIds: string[] = []): Promise<void> {
  await tx.run("DELETE FROM sqs_move_tasks WHERE source_arn = ? AND task_id <> ALL(?)", sourceArn, exceptIds);
}

export function runTask(parts: SqsParts, job: Job<string>): Promise<void> {
  return parts.core.db.transact(async (tx) => {
    const task = await lockTask(tx, job.payload);
    const source = task?.status === "RUNNING" && (await parts.queues.find(task.source_arn, tx));
    if (!task || !source) return job.finish(tx);
    const next = await QueueWork.run(parts, tx, (work) => moveSlice(work, source, task));
    await saveTask(tx, next);
    if (next.status !== "RUNNING") return job.finish(tx);
    const pauseMs = task.per_second ? ((next.moved - task.moved) / task.per_second) * SECOND_MS : 0;
    await job.reschedule(tx, parts.core.clock.nowMs() + pauseMs);
  });
}

/** Returns the task as it is afterwards. It ends at its first count, or messages that fail again would circle for ever. */
async function moveSlice(work: QueueWork, source: Queue, task: MoveTask): Promise<MoveTask> {
  const limit = Math.min(MESSAGES_PER_SLICE, task.per_second ?? MESSAGES_PER_SLICE, task.to_move - task.moved);
  await lockIfFifo(work, source);
  await releaseLapsed(work, source);
  const rows = await (source.fifo ? pickInOrder(work, source, limit) : pickFairly(work, source, limit));

  const byTarget = new Map<string, { target: Queue; rows: MessageRow[] }>();
  let failure: string | null = null;
  for (const row of rows) {
    const arn = task.destination_arn ?? readExtras(row).deadLetterSourceArn;
    const target = arn && (byTarget.get(arn)?.target ?? (await work.queues.find(arn, work.tx)));
    if (!target) {
      failure = arn ? "AWS.SimpleQueueService.NonExistentQueue" : "CouldNotDetermineMessageSource";
      const reason = arn
        ? `${resourceNameOf(arn)} does not exist.`
        : "The message came from no queue: name a destination.";
      const step = { action: "redrive", resource: source.arn, ids: [row.message_id] };
      work.core.tracer.note(traceOf(row), { ...step, outcome: "failed", error: failure, reason }, work.tx);
      break;
    }
    if (!byTarget.get(target.arn)?.rows.push(row)) byTarget.set(target.arn, { target, rows: [row] });
  }
  let moved = task.moved;
  for (const { target, rows } of byTarget.values()) {
    const renewed = rows.map((row) => asNew(work, row, source, target));
    await addMoved(work, target, renewed, target.delayMs);
    await removeRows(work, source, rows);
    moved += rows.length;
  }
  const done = rows.length === 0 || moved >= task.to_move;
  return { ...task, moved, failure, status: failure ? "FAILED" : done ? "COMPLETED" : "RUNNING" };
}

function asNew({ core, tx, nowMs }: QueueWork, row: MessageRow, source: Queue, target: Queue): MessageContent {
  const message = { ...row, message_id: randomUUID(), sent_ms: nowMs, receive_count: 0 };
  const step = { action: `redrive from ${resourceNameOf(source.arn)}`, resource: target.arn };
  const trace = core.tracer.note(traceOf(row), { ...step, outcome: "ok", ids: [message.message_id] }, tx);
  return withExtras({ ...message, trace }, { deadLetterSourceArn: undefined });
}
