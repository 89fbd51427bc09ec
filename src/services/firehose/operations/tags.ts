import { checkConstraints } from "../../../core/aws/constraints.ts";
import { pageAfter } from "../../../core/aws/paging.ts";
import { deleteTags, listTags, MAX_TAGS, putTags, type Tag, tagConstraints } from "../../../core/aws/tags.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { requireStream } from "../streams.ts";

export const tagDeliveryStream: Serves<"TagDeliveryStream"> = async ({ core }, input, call) => {
  const tags = input.Tags.map(({ Key, Value = "" }): Tag => [Key, Value]);
  const text = { pattern: /^(?:[\p{L}\p{Z}\p{N}_.:/=+\-@%]*)$/u };
  checkConstraints([...tagConstraints(tags, "list"), ...tags.flat().map((part) => ["tags", part, text] as const)]);
  const tooMany = () => new AwsError("LimitExceededException", `A Firehose stream can have at most ${MAX_TAGS} tags.`);
  await core.db.transact(async (tx) => {
    await putTags(tx, (await requireStream(tx, input.DeliveryStreamName, call)).arn, tags, tooMany);
  }, call.tx);
};

export const untagDeliveryStream: Serves<"UntagDeliveryStream"> = async ({ core }, input, call) => {
  await core.db.transact(async (tx) => {
    await deleteTags(tx, (await requireStream(tx, input.DeliveryStreamName, call)).arn, input.TagKeys);
  }, call.tx);
};

export const listTagsForDeliveryStream: Serves<"ListTagsForDeliveryStream"> = async (
  { core },
  { DeliveryStreamName, ExclusiveStartTagKey = "", Limit = MAX_TAGS },
  call,
) => {
  checkConstraints([["limit", Limit, { min: 1, max: MAX_TAGS }]]);
  const reader = call.tx ?? core.db;
  const tags = await listTags(reader, (await requireStream(reader, DeliveryStreamName, call)).arn);
  const { items, nextToken } = pageAfter(tags, ExclusiveStartTagKey, Limit, ([key]) => key);
  return { Tags: items.map(([Key, Value]) => ({ Key, Value })), HasMoreTags: nextToken !== undefined };
};
