import { batchResult, checkBatch } from "../batch.ts";
import type { Serves } from "../context.ts";
import { unlessRefused } from "../errors.ts";
import { arnOfUrl } from "../queue.ts";

export const deleteMessage: Serves<"DeleteMessage"> = async (context, input, call) => {
  const request = { queueArn: arnOfUrl(input.QueueUrl, call), entries: [input] };
  unlessRefused(unlessRefused(await context.delete(request, call.tx))[0]);
};

export const deleteMessageBatch: Serves<"DeleteMessageBatch"> = async (context, { QueueUrl, Entries }, call) => {
  checkBatch("DeleteMessageBatch", Entries);
  const outcomes = await context.delete({ queueArn: arnOfUrl(QueueUrl, call), entries: Entries }, call.tx);
  return batchResult(Entries, unlessRefused(outcomes), ({ Id }) => ({ Id }));
};
