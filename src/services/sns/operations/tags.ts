import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAG_KEY_LENGTH } from "../../../core/aws/tags.ts";
import { AwsError } from "../../../core/errors.ts";
import { checkTopicArn } from "../arns.ts";
import type { Serves } from "../context.ts";
import { findTopic, lockTopic } from "../store/topics.ts";
import { addTags, readTags, TAG_TEXT } from "../tags.ts";

export const tagResource: Serves<"TagResource"> = async ({ core }, input, call) => {
  const arn = checkTopicArn(input.ResourceArn, call, "ResourceArn");
  const tags = readTags(input.Tags);
  await core.db.transact(async (tx) => {
    if (!(await lockTopic(tx, arn))) throw resourceNotFound();
    await addTags(tx, arn, tags);
  }, call.tx);
};

export const untagResource: Serves<"UntagResource"> = async ({ core }, input, call) => {
  const arn = checkTopicArn(input.ResourceArn, call, "ResourceArn");
  const limits = { min: 1, max: MAX_TAG_KEY_LENGTH };
  checkConstraints(
    input.TagKeys.map((key, index) => [`tagKeys.${index + 1}.member`, key, limits]),
    "ValidationError",
  );
  const keys = input.TagKeys.filter((key) => TAG_TEXT.test(key));
  await core.db.transact(async (tx) => {
    if (!(await lockTopic(tx, arn))) throw resourceNotFound();
    await deleteTags(tx, arn, keys);
  }, call.tx);
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async ({ core }, input, call) => {
  const arn = checkTopicArn(input.ResourceArn, call, "ResourceArn");
  const reader = call.tx ?? core.db;
  if (!(await findTopic(reader, arn))) throw resourceNotFound();
  return { Tags: (await listTags(reader, arn)).map(([Key, Value]) => ({ Key, Value })) };
};

function resourceNotFound(): AwsError {
  return new AwsError("ResourceNotFoundException", "Resource does not exist");
}
