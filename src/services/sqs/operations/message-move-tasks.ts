import { randomUUID } from "node:crypto";
import { parseArn } from "../../../core/aws/arn.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { checkRange, invalidParameter } from "../errors.ts";
import { countMessages } from "../messages/depth.ts";
import {
  formatTaskHandle,
  insertTask,
  listTasks,
  lockTask,
  MOVE,
  parseTaskHandle,
  saveTask,
  TASKS_KEPT,
} from "../move-tasks.ts";
import type { Queue } from "../queue.ts";
import type { Queues } from "../queues.ts";

const MAX_PER_SECOND = 500;

export const startMessageMoveTask: Serves<"StartMessageMoveTask"> = (context, input, call) => {
  const { SourceArn, DestinationArn, MaxNumberOfMessagesPerSecond } = input;
  const { core, queues } = context;
  checkRange("MaxNumberOfMessagesPerSecond", MaxNumberOfMessagesPerSecond, 1, MAX_PER_SECOND);
  return core.db.transact(async (tx) => {
    await queues.lock(tx, SourceArn);
    const source = await requireQueue(queues, "SourceArn", SourceArn, call, tx);
    if ((await queues.listSources(source, "", 1, tx)).length === 0) {
      throw invalidParameter("Source queue must be configured as a Dead Letter Queue.");
    }
    const destination = DestinationArn && (await requireQueue(queues, "DestinationArn", DestinationArn, call, tx));
    if (destination && destination.fifo !== source.fifo) {
      throw invalidParameter("The source and destination queues must be of the same type.");
    }
    if ((await listTasks(tx, SourceArn, 1))[0]?.status === "RUNNING") {
      throw invalidParameter(
        "There is already a task running. Only one active task is allowed for a source queue arn at a given time.",
      );
    }
    const [taskId, nowMs] = [randomUUID(), core.clock.nowMs()];
    await insertTask(tx, {
      task_id: taskId,
      source_arn: SourceArn,
      destination_arn: DestinationArn || null,
      per_second: MaxNumberOfMessagesPerSecond ?? null,
      to_move: (await countMessages(context, source, tx)).visible,
      started_ms: nowMs,
    });
    await core.jobs.enqueue(tx, MOVE, [{ dueMs: nowMs, payload: taskId }]);
    tx.afterCommit(() => source.billCall());
    return { TaskHandle: formatTaskHandle(taskId, SourceArn) };
  }, call.tx);
};

export const cancelMessageMoveTask: Serves<"CancelMessageMoveTask"> = ({ core, queues }, input, call) => {
  const { taskId, sourceArn } = parseTaskHandle(input.TaskHandle);
  return core.db.transact(async (tx) => {
    const source = await requireQueue(queues, "SourceArn", sourceArn, call, tx);
    const task = await lockTask(tx, taskId);
    if (task?.source_arn !== sourceArn) throw new AwsError("ResourceNotFoundException", "Task does not exist.");
    if (task.status !== "RUNNING") throw invalidParameter("Only active tasks can be cancelled.");
    await saveTask(tx, { ...task, status: "CANCELLED" });
    tx.afterCommit(() => source.billCall());
    return { ApproximateNumberOfMessagesMoved: task.moved };
  }, call.tx);
};

export const listMessageMoveTasks: Serves<"ListMessageMoveTasks"> = async ({ core, queues }, input, call) => {
  const { SourceArn, MaxResults } = input;
  checkRange("MaxResults", MaxResults, 1, TASKS_KEPT);
  (await requireQueue(queues, "SourceArn", SourceArn, call, call.tx)).billCall();
  const tasks = await listTasks(call.tx ?? core.db, SourceArn, MaxResults ?? 1);
  return {
    Results: tasks.map((task) => ({
      TaskHandle: task.status === "RUNNING" ? formatTaskHandle(task.task_id, SourceArn) : undefined,
      Status: task.status,
      SourceArn,
      DestinationArn: task.destination_arn ?? undefined,
      MaxNumberOfMessagesPerSecond: task.per_second ?? undefined,
      ApproximateNumberOfMessagesMoved: task.moved,
      ApproximateNumberOfMessagesToMove: task.to_move,
      FailureReason: task.failure ?? undefined,
      StartedTimestamp: task.started_ms,
    })),
  };
};

async function requireQueue(queues: Queues, parameter: string, arn: string, call: Call, tx?: Tx): Promise<Queue> {
  const parsed = parseArn(arn);
  if (parsed?.service !== "sqs") throw invalidParameter(`Value for parameter ${parameter} is invalid.`);
  const queue = parsed.region === call.region && (await queues.find(arn, tx));
  if (queue) return queue;
  const message = `The resource that you specified for the ${parameter} parameter doesn't exist.`;
  throw new AwsError("ResourceNotFoundException", message);
}
