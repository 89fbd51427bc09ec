import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAGS } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { parseObject, withoutByteOrderMark } from "../../../core/values/json.ts";
import { sortedBy } from "../../../core/values/lists.ts";
import type { KinesisContext, Serves } from "../context.ts";
import { invalidArgument, notFound } from "../errors.ts";
import { checkArn, streamArnIn, streamArnOf } from "../names.ts";
import { requireConsumer } from "../store/consumers.ts";
import { deletePolicy, findPolicy, savePolicy } from "../store/policies.ts";
import { lockStream } from "../store/streams.ts";
import { addTags } from "../streams/tagging.ts";

const MAX_POLICY_CHARS = 20 * 1024;

export const tagResource: Serves<"TagResource"> = (context, input, call) => {
  checkConstraints([["tags", input.Tags, { min: 1 }]]);
  return withResource(context, input.ResourceARN, call, (tx) => addTags(tx, input.ResourceARN, input.Tags));
};

export const untagResource: Serves<"UntagResource"> = (context, input, call) => {
  checkConstraints([["tagKeys", input.TagKeys, { min: 1, max: MAX_TAGS }]]);
  return withResource(context, input.ResourceARN, call, (tx) => deleteTags(tx, input.ResourceARN, input.TagKeys));
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async (context, { ResourceARN }, call) => {
  const tags = await withResource(context, ResourceARN, call, (tx) => listTags(tx, ResourceARN));
  return { Tags: sortedBy(tags, ([key]) => key).map(([Key, Value]) => ({ Key, Value })) };
};

export const addTagsToStream: Serves<"AddTagsToStream"> = (context, input, call) => {
  return tagResource(context, { ResourceARN: streamArnOf(input, call), Tags: input.Tags }, call);
};

export const removeTagsFromStream: Serves<"RemoveTagsFromStream"> = (context, input, call) => {
  return untagResource(context, { ResourceARN: streamArnOf(input, call), TagKeys: input.TagKeys }, call);
};

export const listTagsForStream: Serves<"ListTagsForStream"> = async (context, input, call) => {
  const { ExclusiveStartTagKey = "", Limit = MAX_TAGS } = input;
  checkConstraints([["limit", Limit, { min: 1, max: MAX_TAGS }]]);
  const { Tags = [] } = await listTagsForResource(context, { ResourceARN: streamArnOf(input, call) }, call);
  const later = Tags.filter(({ Key = "" }) => Key > ExclusiveStartTagKey);
  return { Tags: later.slice(0, Limit), HasMoreTags: later.length > Limit };
};

export const putResourcePolicy: Serves<"PutResourcePolicy"> = (context, { ResourceARN, Policy }, call) => {
  checkConstraints([["policy", Policy, { max: MAX_POLICY_CHARS, sensitive: true }]]);
  const policy = withoutByteOrderMark(Policy);
  if (!parseObject(policy)?.Statement) throw invalidArgument("The policy must be a JSON object with a Statement.");
  return withResource(context, ResourceARN, call, (tx) => savePolicy(context.policies, tx, ResourceARN, policy));
};

export const getResourcePolicy: Serves<"GetResourcePolicy"> = async (context, { ResourceARN }, call) => {
  return { Policy: (await withResource(context, ResourceARN, call, (tx) => findPolicy(tx, ResourceARN))) ?? "{}" };
};

export const deleteResourcePolicy: Serves<"DeleteResourcePolicy"> = async (context, { ResourceARN }, call) => {
  const existed = await withResource(context, ResourceARN, call, (tx) =>
    deletePolicy(context.policies, tx, ResourceARN),
  );
  if (!existed) throw notFound(`No resource policy found for resource ARN ${ResourceARN}.`);
};

/** Runs `body` while the stream or consumer exists and cannot be deleted. */
function withResource<Result>(
  { db }: KinesisContext,
  arn: string,
  call: Call,
  body: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  checkArn("resourceARN", arn, call);
  return db.transact(async (tx) => {
    const stream = await lockStream(tx, streamArnIn(arn));
    if (stream.arn !== arn) await requireConsumer(tx, arn);
    return body(tx);
  }, call.tx);
}
