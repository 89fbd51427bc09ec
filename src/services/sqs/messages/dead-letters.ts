// Messages that were received too often. A receive that comes upon them moves them to the dead-letter queue.
import { resourceNameOf } from "../../../core/aws/arn.ts";
import type { StepStart } from "../../../core/trace/step.ts";
import { KIB, MIB } from "../../../core/values/sizes.ts";
import type { Queue } from "../queue.ts";
import { DRAFT_MD5 } from "./drafts.ts";
import type { QueueWork } from "./queue-work.ts";
import { removeRows } from "./remove.ts";
import { type MessageContent, type MessageRow, traceOf, withExtras } from "./rows.ts";
import { addMoved } from "./send.ts";

/** What one transaction moves. Each message counts as its body and a fixed part, which bounds their number too. */
const MAX_MOVED_BYTES = 4 * MIB;
const MESSAGE_OVERHEAD_BYTES = 8 * KIB;

export function hasRoomForDeadLetters({ deadLetterBytes }: QueueWork): boolean {
  return deadLetterBytes < MAX_MOVED_BYTES;
}

/** Without one, the messages stay and are handed out again, as on AWS. */
export async function deadLetterQueueFor(
  work: QueueWork,
  queue: Queue,
  rows: MessageRow[],
): Promise<Queue | undefined> {
  const arn = queue.redrive?.deadLetterTargetArn ?? "";
  const target = await work.queues.find(arn, work.tx);
  if (target) return target.arn === queue.arn ? undefined : target;
  const reason = `The dead-letter queue, ${resourceNameOf(arn)}, does not exist, so the message stays.`;
  for (const row of rows) {
    const end = { outcome: "retried", error: "QueueDoesNotExist", reason } as const;
    work.core.tracer.note(traceOf(row), { ...stepOf(queue, row), ...end }, work.tx);
  }
  return undefined;
}

/** Moves as many as the transaction has room for. */
export async function moveToDeadLetters(
  work: QueueWork,
  queue: Queue,
  target: Queue,
  rows: MessageRow[],
): Promise<void> {
  const letters: MessageContent[] = [];
  for (const row of rows) {
    if (!hasRoomForDeadLetters(work)) break;
    work.deadLetterBytes += row.body.length + MESSAGE_OVERHEAD_BYTES;
    const times = row.receive_count === 1 ? "once" : `${row.receive_count} times`;
    const reason = `The message was received ${times} and not deleted. It went to ${resourceNameOf(target.arn)}.`;
    const end = { outcome: "failed", error: "DeadLettered", reason, ids: [row.message_id] } as const;
    const trace = work.core.tracer.note(traceOf(row), { ...stepOf(queue, row), ...end }, work.tx);
    const extras = { deadLetterSourceArn: queue.arn };
    // As on AWS, a FIFO message starts its retention again, and its own id becomes its deduplication id.
    letters.push(
      queue.fifo
        ? withExtras({ ...row, trace, sent_ms: work.nowMs }, { ...extras, deduplicationId: row.message_id })
        : withExtras({ ...row, trace }, extras),
    );
  }
  if (letters.length === 0) return;
  await addMoved(work, target, letters, 0);
  await removeRows(work, queue, rows.slice(0, letters.length));
}

function stepOf(queue: Queue, { md5, body }: MessageRow): StepStart {
  return { action: "dead-letter", resource: queue.arn, payload: md5 === DRAFT_MD5 ? undefined : body };
}
