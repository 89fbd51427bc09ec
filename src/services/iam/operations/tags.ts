import type * as Iam from "@aws-sdk/client-iam";
import { deleteTags } from "../../../core/aws/tags.ts";
import type { Reader } from "../../../core/database/types.ts";
import type { Serves } from "../context.ts";
import { addTags, tagsOf } from "../requests.ts";
import { type Kind, requireEntity, withEntity } from "../store.ts";

export const tagRole: Serves<"TagRole"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], ({ arn }, tx) => addTags(tx, arn, input.Tags));
};

export const untagRole: Serves<"UntagRole"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], ({ arn }, tx) => deleteTags(tx, arn, input.TagKeys));
};

export const listRoleTags: Serves<"ListRoleTags"> = ({ db }, input, call) => {
  return listAll(call.tx ?? db, "role", input.RoleName);
};

export const tagPolicy: Serves<"TagPolicy"> = (context, input, call) => {
  return withEntity(context, call, ["policy", input.PolicyArn], ({ arn }, tx) => addTags(tx, arn, input.Tags));
};

export const untagPolicy: Serves<"UntagPolicy"> = (context, input, call) => {
  return withEntity(context, call, ["policy", input.PolicyArn], ({ arn }, tx) => deleteTags(tx, arn, input.TagKeys));
};

export const listPolicyTags: Serves<"ListPolicyTags"> = ({ db }, input, call) => {
  return listAll(call.tx ?? db, "policy", input.PolicyArn);
};

async function listAll(reader: Reader, kind: Kind, reference: string): Promise<Iam.ListRoleTagsResponse> {
  const { arn } = await requireEntity(reader, kind, reference);
  return { Tags: (await tagsOf(reader, arn)) ?? [], IsTruncated: false };
}
