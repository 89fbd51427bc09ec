import type { Call } from "../../../core/calls/call.ts";
import { type TextMap, without } from "../../../gateway/maps.ts";
import { parseTagArn, withTags } from "../../../gateway/tags.ts";
import { type HttpApiContext, requireStage, type Serves } from "../model.ts";

export const getTags: Serves<"GetTags"> = async ({ apis }, input, call) => {
  const { apiId, stageName } = parseTagArn(input.ResourceArn, "apis");
  const api = await apis.require(apiId, call);
  return { Tags: (stageName ? requireStage(api, stageName) : api).Tags ?? {} };
};

export const tagResource: Serves<"TagResource"> = (context, input, call) => {
  return changeTags(context, input.ResourceArn, call, (tags) => withTags(tags, input.Tags));
};

export const untagResource: Serves<"UntagResource"> = (context, input, call) => {
  return changeTags(context, input.ResourceArn, call, (tags) => without(tags, ...input.TagKeys));
};

function changeTags(
  { apis }: HttpApiContext,
  arn: string,
  call: Call,
  change: (tags: TextMap | undefined) => TextMap,
): Promise<void> {
  const { apiId, stageName } = parseTagArn(arn, "apis");
  return apis.change(apiId, call, (api) => {
    const owner = stageName ? requireStage(api, stageName) : api;
    owner.Tags = change(owner.Tags);
  });
}
