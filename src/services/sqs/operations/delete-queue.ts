import { deleteTags } from "../../../core/aws/tags.ts";
import type { Serves } from "../context.ts";
import { discardStore } from "../messages/sweep.ts";
import { deleteTasks } from "../move-tasks.ts";

export const deleteQueue: Serves<"DeleteQueue"> = ({ core, queues }, input, call) => {
  return queues.change(input.QueueUrl, call, async (tx, queue) => {
    await queues.delete(tx, queue);
    await deleteTags(tx, queue.arn);
    await deleteTasks(tx, queue.arn);
    await discardStore(core, tx, queue);
  });
};

export const purgeQueue: Serves<"PurgeQueue"> = ({ core, queues }, input, call) => {
  return queues.change(input.QueueUrl, call, async (tx, queue) => {
    await queues.replaceStore(tx, queue);
    await discardStore(core, tx, queue);
  });
};
