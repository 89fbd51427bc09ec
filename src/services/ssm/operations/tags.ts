import type * as Ssm from "@aws-sdk/client-ssm";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, MAX_TAGS, putTags, type Tag, tagConstraints } from "../../../core/aws/tags.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Core } from "../../../core/service.ts";
import type { Serves } from "../context.ts";
import { checkedName, type ParameterName, parameterArn, splitName } from "../names.ts";
import { findParameter, lockParameter } from "../parameters.ts";

type Tagged = Input<Ssm.ListTagsForResourceRequest>;

export const addTagsToResource: Serves<"AddTagsToResource"> = (core, input, call) => {
  const tags = input.Tags.map(({ Key, Value }): Tag => [Key, Value]);
  checkConstraints(tagConstraints(tags, "list"));
  const tooMany = (): AwsError => new AwsError("TooManyTagsError", `A parameter can have ${MAX_TAGS} tags.`);
  return changeTags(core, input, call, (tx, arn) => putTags(tx, arn, tags, tooMany));
};

export const removeTagsFromResource: Serves<"RemoveTagsFromResource"> = (core, input, call) => {
  return changeTags(core, input, call, (tx, arn) => deleteTags(tx, arn, input.TagKeys));
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async ({ db }, input, { region, tx }) => {
  const tags = await listTags(tx ?? db, await existingArn(tx ?? db, nameOf(input, region)));
  return { TagList: tags.map(([Key, Value]) => ({ Key, Value })) };
};

function changeTags(
  { db }: Core,
  input: Tagged,
  call: Call,
  change: (tx: Tx, arn: string) => Promise<unknown>,
): Promise<void> {
  const name = nameOf(input, call.region);
  return db.transact(async (tx) => {
    await lockParameter(tx, name);
    await change(tx, await existingArn(tx, name));
  }, call.tx);
}

function nameOf({ ResourceType, ResourceId }: Tagged, region: string): ParameterName {
  if (ResourceType === "Parameter") return checkedName(splitName(ResourceId).name, region);
  throw new AwsError("InvalidResourceType", `Millrace does not support resources of the type ${ResourceType}.`);
}

async function existingArn(reader: Reader, name: ParameterName): Promise<string> {
  if (await findParameter(reader, name)) return parameterArn(name);
  throw new AwsError("InvalidResourceId", `Parameter ${name.path} not found.`);
}
