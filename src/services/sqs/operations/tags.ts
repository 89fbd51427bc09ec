import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Serves } from "../context.ts";
import { addQueueTags } from "../queue-tags.ts";

export const tagQueue: Serves<"TagQueue"> = ({ queues }, input, call) => {
  return queues.change(input.QueueUrl, call, (tx, queue) => addQueueTags(tx, queue.arn, input.Tags));
};

export const untagQueue: Serves<"UntagQueue"> = ({ queues }, input, call) => {
  return queues.change(input.QueueUrl, call, (tx, queue) => deleteTags(tx, queue.arn, input.TagKeys));
};

export const listQueueTags: Serves<"ListQueueTags"> = async ({ core, queues }, input, call) => {
  const tags = await listTags(call.tx ?? core.db, (await queues.require(input.QueueUrl, call)).arn);
  return tags.length > 0 ? { Tags: Object.fromEntries(tags) } : {};
};
