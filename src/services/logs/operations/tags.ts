import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { caughtUp, changeGroup, type Serves } from "../context.ts";
import { addTags } from "../group-tags.ts";
import { groupArn, groupNameIn } from "../names.ts";
import { requireGroup } from "../store/groups.ts";

export const tagLogGroup: Serves<"TagLogGroup"> = (context, input, call) => {
  return changeGroup(context, call, input.logGroupName, (tx, group) => addTags(tx, groupArn(group), input.tags));
};

export const untagLogGroup: Serves<"UntagLogGroup"> = (context, input, call) => {
  return changeGroup(context, call, input.logGroupName, (tx, group) => deleteTags(tx, groupArn(group), input.tags));
};

export const listTagsLogGroup: Serves<"ListTagsLogGroup"> = async (context, input, call) => {
  const reader = await caughtUp(context, call);
  const group = await requireGroup(reader, call.region, input.logGroupName);
  return { tags: Object.fromEntries(await listTags(reader, groupArn(group))) };
};

export const tagResource: Serves<"TagResource"> = (context, input, call) => {
  return tagLogGroup(context, { logGroupName: taggedGroup(input.resourceArn, call), tags: input.tags }, call);
};

export const untagResource: Serves<"UntagResource"> = (context, input, call) => {
  return untagLogGroup(context, { logGroupName: taggedGroup(input.resourceArn, call), tags: input.tagKeys }, call);
};

export const listTagsForResource: Serves<"ListTagsForResource"> = (context, input, call) => {
  return listTagsLogGroup(context, { logGroupName: taggedGroup(input.resourceArn, call) }, call);
};

function taggedGroup(arn: string, { region }: Call): string {
  if (!arn.startsWith("arn:") || arn.endsWith(":*")) throw new AwsError("ValidationException", "Invalid resourceArn");
  return groupNameIn(arn, region);
}
