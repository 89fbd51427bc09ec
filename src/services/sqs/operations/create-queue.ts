import { formatArn } from "../../../core/aws/arn.ts";
import { listTags } from "../../../core/aws/tags.ts";
import { AwsError } from "../../../core/errors.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import type { Serves } from "../context.ts";
import { checkDeadLetterTarget } from "../dead-letter-target.ts";
import { invalidParameter } from "../errors.ts";
import { type Attributes, queueUrl } from "../queue.ts";
import { defaultAttributes, mergeAttributes, parseAttributes } from "../queue-attributes.ts";
import { addQueueTags } from "../queue-tags.ts";

export const createQueue: Serves<"CreateQueue"> = async ({ core, queues }, input, call) => {
  const { QueueName, Attributes = {}, tags } = input;
  const fifo = String(Attributes.FifoQueue).toLowerCase() === "true";
  checkName(QueueName, fifo);
  const arn = formatArn("sqs", call.region, QueueName);
  const given = parseAttributes(Attributes as Attributes, fifo);
  await core.db.transact(async (tx) => {
    await queues.lock(tx, arn);
    const existing = await queues.find(arn, tx);
    const attributes = mergeAttributes(existing?.attributes ?? defaultAttributes(fifo), given);
    tx.afterCommit(() => core.meter.usage(call.region, arn).add(USAGE.sqsRequests, 1));
    if (existing) {
      const differing = Object.keys(given).find((name) => attributes[name] !== existing.attributes[name]);
      if (differing) throw nameExists(`a different value for attribute ${differing}`);
      if (!tags) return;
      const current = new Map(await listTags(tx, arn));
      if (Object.entries(tags).some(([key, value]) => current.get(key) !== value)) throw nameExists("different tags");
      return;
    }
    await checkDeadLetterTarget(queues, tx, arn, given);
    await queues.create(tx, arn, attributes);
    // A new queue reports its gauges.
    tx.afterCommit(core.meter.scope(call.region, "AWS/SQS", { QueueName }).touch);
    if (tags) await addQueueTags(tx, arn, tags);
  }, call.tx);
  return { QueueUrl: queueUrl(arn, call) };
};

function nameExists(difference: string): AwsError {
  return new AwsError("QueueNameExists", `A queue already exists with the same name and ${difference}`);
}

function checkName(name: string, fifo: boolean): void {
  if (fifo && !/^[\w-]{1,75}\.fifo$/.test(name)) {
    throw invalidParameter(
      "The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must end with .fifo suffix and be 1 to 80 in length.",
    );
  }
  if (!fifo && !/^[\w-]{1,80}$/.test(name)) {
    throw invalidParameter("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length");
  }
}
