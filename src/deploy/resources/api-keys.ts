import { dig, listOf, lowerFirst, mapValues, type Properties, recordOf, without } from "../values.ts";
import { readById } from "./by-id.ts";
import { remove, replace, replacements } from "./rest-api-patches.ts";
import { gatewayTarget } from "./tags.ts";
import { physical, type ResourceType, type ResourceTypes } from "./type.ts";

const apiKey: ResourceType = {
  properties: "CustomerId Description Enabled GenerateDistinctId Name StageKeys Tags Value",
  attributes: "APIKeyId",
  replacedBy: "Value",
  dispensable: "StageKeys",
  prepare: (properties, { resource }) => ({ Name: resource.logicalId, ...properties }),
  async create(properties, { cloud }) {
    const { id } = await cloud.call("rest-api", "CreateApiKey", without(properties, "Tags"));
    return physical(id, { APIKeyId: id });
  },
  read: readById("rest-api", "GetApiKey", "apiKey"),
  update: ({ id, properties }, previous, { cloud }) =>
    cloud.call("rest-api", "UpdateApiKey", {
      apiKey: id,
      patchOperations: replacements(properties, previous, {
        CustomerId: "",
        Description: "",
        Enabled: false,
        Name: "",
      }),
    }),
  tagged: ({ id }, { cloud }) => gatewayTarget("rest-api", `apikeys/${id}`, cloud),
  delete: ({ id }, { cloud }) => cloud.call("rest-api", "DeleteApiKey", { apiKey: id }),
};

const stageKeyOf = (stage: unknown): string =>
  `${dig(stage, "ApiId") ?? dig(stage, "apiId")}:${dig(stage, "Stage") ?? dig(stage, "stage")}`;
const removeStages = (stages: unknown): Properties[] =>
  listOf(stages).map((stage) => ({ ...remove("/apiStages"), value: stageKeyOf(stage) }));

function planPatches(
  { ApiStages, Description = "", Quota, Throttle, UsagePlanName }: Properties,
  previous: Properties,
): Properties[] {
  const members = (name: string, settings: unknown): Properties[] => [
    remove(`/${name}`),
    ...Object.entries(recordOf(settings)).map(([key, value]) => replace(`/${name}/${lowerFirst(key)}`, value)),
  ];
  const addStage = (stage: unknown): Properties[] => [
    { op: "add", path: "/apiStages", value: stageKeyOf(stage) },
    replace(
      `/apiStages/${stageKeyOf(stage)}/throttle`,
      mapValues(recordOf(dig(stage, "Throttle")), (limits) => ({
        rateLimit: dig(limits, "RateLimit"),
        burstLimit: dig(limits, "BurstLimit"),
      })),
    ),
  ];
  return [
    replace("/name", UsagePlanName),
    replace("/description", Description),
    ...members("quota", Quota),
    ...members("throttle", Throttle),
    ...removeStages(previous.ApiStages),
    ...listOf(ApiStages).flatMap(addStage),
  ];
}

const usagePlan: ResourceType = {
  properties: "ApiStages Description Quota Tags Throttle UsagePlanName",
  attributes: "Id",
  replacedBy: "",
  prepare: (properties, { resource }) => ({ UsagePlanName: resource.logicalId, ...properties }),
  async create({ UsagePlanName: name }, { cloud }) {
    const { id } = await cloud.call("rest-api", "CreateUsagePlan", { name });
    return physical(id, { Id: id });
  },
  read: readById("rest-api", "GetUsagePlan", "usagePlanId"),
  configure: ({ id: usagePlanId, properties }, previous, { cloud }) =>
    cloud.call("rest-api", "UpdateUsagePlan", { usagePlanId, patchOperations: planPatches(properties, previous) }),
  tagged: ({ id }, { cloud }) => gatewayTarget("rest-api", `usageplans/${id}`, cloud),
  async delete({ id: usagePlanId }, { cloud }) {
    const { apiStages } = await cloud.call("rest-api", "GetUsagePlan", { usagePlanId });
    await cloud.call("rest-api", "UpdateUsagePlan", { usagePlanId, patchOperations: removeStages(apiStages) });
    await cloud.call("rest-api", "DeleteUsagePlan", { usagePlanId });
  },
};

const usagePlanKey: ResourceType = {
  properties: "KeyId! KeyType! UsagePlanId!",
  attributes: "Id",
  leaf: true,
  async create(properties, { cloud }) {
    await cloud.call("rest-api", "CreateUsagePlanKey", properties);
    const Id = `${properties.KeyId}:${properties.UsagePlanId}`;
    return physical(Id, { Id });
  },
  async read(deployed, { cloud }) {
    await cloud.call("rest-api", "GetUsagePlanKey", deployed.properties);
    return deployed;
  },
  delete: ({ properties }, { cloud }) => cloud.call("rest-api", "DeleteUsagePlanKey", properties),
};

export const API_KEY_TYPES: ResourceTypes = {
  "AWS::ApiGateway::ApiKey": apiKey,
  "AWS::ApiGateway::UsagePlan": usagePlan,
  "AWS::ApiGateway::UsagePlanKey": usagePlanKey,
};
