// Only groups have tags.

import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAGS, putTags, type Tag, tagConstraints } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { AwsError } from "../../../core/errors.ts";
import { sortedBy } from "../../../core/values/lists.ts";
import type { Serves } from "../context.ts";
import { invalid, notFound } from "../errors.ts";
import { type GroupName, groupArn, holdActiveGroup, requireGroup } from "../groups.ts";

const GROUP_ARN = /^(?:arn:aws[a-z-]*:scheduler:[a-z0-9-]+:\d{12}:schedule-group\/[0-9a-zA-Z-_.]+)$/;

export const tagResource: Serves<"TagResource"> = async ({ db }, { ResourceArn, Tags }, call) => {
  const group = groupAt(ResourceArn, call);
  const tags = Tags.map(({ Key, Value }): Tag => [Key, Value]);
  checkConstraints(tagConstraints(tags, "list").map(([path, text, limits]) => [path, text, { ...limits, min: 1 }]));
  const tooMany = (): AwsError => invalid(`A schedule group can have ${MAX_TAGS} tags.`);
  await db.transact(async (tx) => {
    await holdActiveGroup(tx, group);
    await putTags(tx, ResourceArn, tags, tooMany);
  }, call.tx);
};

export const untagResource: Serves<"UntagResource"> = async ({ db }, { ResourceArn, TagKeys }, call) => {
  const group = groupAt(ResourceArn, call);
  await db.transact(async (tx) => {
    await requireGroup(tx, group);
    await deleteTags(tx, ResourceArn, TagKeys);
  }, call.tx);
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async ({ db }, { ResourceArn }, call) => {
  await requireGroup(call.tx ?? db, groupAt(ResourceArn, call));
  const tags = sortedBy(await listTags(call.tx ?? db, ResourceArn), ([key]) => key);
  return { Tags: tags.map(([Key, Value]) => ({ Key, Value })) };
};

function groupAt(arn: string, { region }: Call): GroupName {
  checkConstraints([["resourceArn", arn, { max: 1011, pattern: GROUP_ARN }]]);
  const name = { region, group: arn.slice(arn.indexOf("/") + 1) };
  if (groupArn(name) !== arn) throw notFound(`Schedule group ${name.group}`);
  return name;
}
