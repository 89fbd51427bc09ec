import type * as V1 from "@aws-sdk/client-api-gateway";
import type { Call } from "../../../core/calls/call.ts";
import { without } from "../../../gateway/maps.ts";
import { parseTagArn, withTags } from "../../../gateway/tags.ts";
import { type RestApi, type RestApiContext, requireStage, type Serves } from "../model.ts";

type Tagged = Pick<V1.Stage, "tags">;

/** The resource that an ARN names. */
interface Owner {
  read(): Promise<Tagged>;
  change(edit: (tagged: Tagged) => void): Promise<unknown>;
}

export const getTags: Serves<"GetTags"> = async (context, input, call) => {
  return { tags: (await ownerOf(context, input.resourceArn, call).read()).tags ?? {} };
};

export const tagResource: Serves<"TagResource"> = async (context, input, call) => {
  await ownerOf(context, input.resourceArn, call).change((tagged) => {
    tagged.tags = withTags(tagged.tags, input.tags);
  });
};

export const untagResource: Serves<"UntagResource"> = async (context, input, call) => {
  await ownerOf(context, input.resourceArn, call).change((tagged) => {
    tagged.tags = without(tagged.tags, ...input.tagKeys);
  });
};

function ownerOf({ apis, keys }: RestApiContext, arn: string, call: Call): Owner {
  const [, kind, id] = /::\/(apikeys|usageplans)\/(\w+)$/.exec(arn) ?? [];
  const table = kind === "apikeys" ? keys.keys : keys.plans;
  if (id) return { read: () => table.require(id, call), change: (edit) => table.change(id, call, edit) };
  const { apiId, stageName } = parseTagArn(arn, "restapis");
  const within = (api: RestApi): Tagged => (stageName ? requireStage(api, stageName) : api);
  return {
    read: async () => within(await apis.require(apiId, call)),
    change: (edit) => apis.change(apiId, call, (api) => edit(within(api))),
  };
}
