import { batchResult, checkBatch } from "../batch.ts";
import type { Serves } from "../context.ts";
import { unlessRefused } from "../errors.ts";
import { arnOfUrl } from "../queue.ts";

export const changeMessageVisibility: Serves<"ChangeMessageVisibility"> = async ({ changeVisibility }, input, call) => {
  const request = { queueArn: arnOfUrl(input.QueueUrl, call), entries: [input] };
  unlessRefused(unlessRefused(await changeVisibility(request, call.tx))[0]);
};

export const changeMessageVisibilityBatch: Serves<"ChangeMessageVisibilityBatch"> = async (
  { changeVisibility },
  { QueueUrl, Entries },
  call,
) => {
  checkBatch("ChangeMessageVisibilityBatch", Entries);
  const outcomes = await changeVisibility({ queueArn: arnOfUrl(QueueUrl, call), entries: Entries }, call.tx);
  return batchResult(Entries, unlessRefused(outcomes), ({ Id }) => ({ Id }));
};
