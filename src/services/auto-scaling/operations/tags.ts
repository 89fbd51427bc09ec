import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Core } from "../../../core/service.ts";
import type { Serves } from "../context.ts";
import { addTags, changeTarget } from "../requests.ts";
import { findTargetByArn, type ScalableTarget } from "../store.ts";

export const tagResource: Serves<"TagResource"> = async (core, input, call) => {
  const target = await requireTarget(core, input.ResourceARN, call);
  await changeTarget(core, target, call, ({ arn }, tx) => addTags(tx, arn, input.Tags));
};

export const untagResource: Serves<"UntagResource"> = async (core, input, call) => {
  const { arn } = await requireTarget(core, input.ResourceARN, call);
  await core.db.transact((tx) => deleteTags(tx, arn, input.TagKeys), call.tx);
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async (core, input, call) => {
  const { arn } = await requireTarget(core, input.ResourceARN, call);
  return { Tags: Object.fromEntries(await listTags(call.tx ?? core.db, arn)) };
};

async function requireTarget({ db }: Core, arn: string, call: Call): Promise<ScalableTarget> {
  const target = await findTargetByArn(call.tx ?? db, arn);
  if (target?.region === call.region) return target;
  throw new AwsError("ResourceNotFoundException", `No scalable target has the ARN ${arn}.`, {
    fields: { ResourceName: arn },
  });
}
