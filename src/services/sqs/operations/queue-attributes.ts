import { SECOND_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import { checkDeadLetterTarget } from "../dead-letter-target.ts";
import { keepScopeAWhile } from "../messages/deduplication.ts";
import { changeDelay } from "../messages/delay-change.ts";
import { countMessages } from "../messages/depth.ts";
import { QueueWork } from "../messages/queue-work.ts";
import type { Attributes } from "../queue.ts";
import { isSetting, mergeAttributes, parseAttributes, unknownAttribute } from "../queue-attributes.ts";

export const getQueueAttributes: Serves<"GetQueueAttributes"> = async (context, input, call) => {
  const { QueueUrl, AttributeNames = [] } = input;
  const queue = await context.queues.require(QueueUrl, call);
  const known: Attributes = {
    QueueArn: queue.arn,
    CreatedTimestamp: String(Math.floor(queue.row.created_ms / SECOND_MS)),
    LastModifiedTimestamp: String(Math.floor(queue.row.modified_ms / SECOND_MS)),
    ...queue.attributes,
  };
  const names = new Set<string>(AttributeNames);
  const all = names.delete("All");
  if (all || AttributeNames.some((name) => name.startsWith("Approximate"))) {
    const { visible, inFlight, delayed } = await countMessages(context, queue, call.tx);
    known.ApproximateNumberOfMessages = String(visible);
    known.ApproximateNumberOfMessagesNotVisible = String(inFlight);
    known.ApproximateNumberOfMessagesDelayed = String(delayed);
  }
  for (const name of names)
    if (!Object.hasOwn(known, name) && !isSetting(name, queue.fifo)) throw unknownAttribute(name);
  const chosen = Object.entries(known).filter(([name]) => all || names.has(name));
  return chosen.length > 0 ? { Attributes: Object.fromEntries(chosen) } : {};
};

export const setQueueAttributes: Serves<"SetQueueAttributes"> = (context, input, call) => {
  const { queues } = context;
  return queues.change(input.QueueUrl, call, async (tx, queue) => {
    const changes = parseAttributes(input.Attributes as Attributes, queue.fifo);
    await checkDeadLetterTarget(queues, tx, queue.arn, changes);
    const attributes = mergeAttributes(queue.attributes, changes);
    await queues.setAttributes(tx, queue, attributes);
    await QueueWork.run(context, tx, async (work) => {
      const delayMs = Number(attributes.DelaySeconds) * SECOND_MS;
      if (queue.fifo && delayMs !== queue.delayMs) await changeDelay(work, queue, delayMs);
      if (attributes.DeduplicationScope !== queue.attributes.DeduplicationScope) await keepScopeAWhile(work, queue);
      if (Number(attributes.MessageRetentionPeriod) * SECOND_MS < queue.retentionMs) work.sweepBy(queue, work.nowMs);
    });
  });
};
