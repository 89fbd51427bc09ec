import { sortedBy } from "../../core/values/lists.ts";
import { unlessMissing } from "../cloud.ts";
import { differs, dig, listOf, type Properties, pick, recordOf, textOf } from "../values.ts";
import { standInUri, withServedAccessLog, withServedBody, withServedIntegrations } from "./api-features.ts";
import { API_KEY_TYPES } from "./api-keys.ts";
import { API_PART_TYPES } from "./api-parts.ts";
import { partOf } from "./by-id.ts";
import { accessPatches, apiPatches, replace, stagePatches } from "./rest-api-patches.ts";
import { gatewayTarget } from "./tags.ts";
import {
  type Context,
  type Physical,
  physical,
  type ResourceType,
  type ResourceTypes,
  Skip,
  type SkipPart,
  type SkippedIn,
} from "./type.ts";

const MAX_PAGE_SIZE = 500;

/** REST APIs have no operation that tells their URL. */
function endpointOf(restApiId: unknown, { origin }: Context): string {
  return `${origin}/_millrace/rest/${restApiId}`;
}

async function readApi({ id: restApiId }: Pick<Physical, "id">, context: Context): Promise<Physical> {
  const { rootResourceId } = await context.cloud.call("rest-api", "GetRestApi", { restApiId });
  const ApiEndpoint = endpointOf(restApiId, context);
  return physical(restApiId, { RestApiId: restApiId, RootResourceId: rootResourceId, ApiEndpoint });
}

const restApi: ResourceType = {
  properties: `ApiKeySourceType BinaryMediaTypes Body BodyS3Location CloneFrom Description DisableExecuteApiEndpoint
    EndpointAccessMode EndpointConfiguration FailOnWarnings MinimumCompressionSize Mode Name Parameters Policy
    SecurityPolicy Tags Version`,
  attributes: "RestApiId RootResourceId",
  standalone: true,
  reduce: withServedIntegrations,
  prepare(properties, context) {
    const Name = properties.Name ?? dig(properties, "Body", "info", "title") ?? context.resource.logicalId;
    return withServedBody({ ...properties, Name }, context, { hasKeys: true });
  },
  async create({ Name }, context) {
    const { id = "" } = await context.cloud.call("rest-api", "CreateRestApi", { Name });
    return readApi({ id }, context);
  },
  read: readApi,
  replacedBy: "",
  async configure({ id: restApiId, properties }, previous, { cloud }) {
    const imports = properties.Body !== undefined && differs(properties.Body, previous.Body);
    if (imports) await cloud.call("rest-api", "PutRestApi", { restApiId, mode: "overwrite", body: properties.Body });
    // An import overwrites these settings with those of the definition.
    const patchOperations = [
      ...apiPatches(properties, imports ? {} : previous),
      ...accessPatches(properties, previous),
    ];
    if (patchOperations.length > 0) await cloud.call("rest-api", "UpdateRestApi", { restApiId, patchOperations });
  },
  tagged: ({ id }, { cloud }) => gatewayTarget("rest-api", `restapis/${id}`, cloud),
  delete: ({ id: restApiId }, { cloud }) => cloud.call("rest-api", "DeleteRestApi", { restApiId }),
};

const resource: ResourceType = { ...partOf("rest-api", "Resource"), properties: "ParentId! PathPart! RestApiId!" };

const METHOD_KEY = "RestApiId ResourceId HttpMethod";

function withServedIntegration(properties: Properties, skipPart: SkipPart, skippedIn?: SkippedIn): Properties {
  const Uri = standInUri(properties.Integration, "its integration", skipPart, skippedIn);
  return Uri ? { ...properties, Integration: { Type: "HTTP_PROXY", IntegrationHttpMethod: "ANY", Uri } } : properties;
}

const method: ResourceType = {
  properties: `ApiKeyRequired AuthorizationScopes AuthorizationType AuthorizerId HttpMethod! Integration MethodResponses
    OperationName RequestModels RequestParameters RequestValidatorId ResourceId! RestApiId!`,
  leaf: true,
  reduce: withServedIntegration,
  prepare: (properties, { skipPart }) => withServedIntegration(properties, skipPart),
  async create(properties, { cloud }) {
    await cloud.call("rest-api", "PutMethod", { AuthorizationType: "NONE", ...properties });
    return physical(Object.values(pick(properties, METHOD_KEY)).join("|"));
  },
  async read(deployed, { cloud }) {
    await cloud.call("rest-api", "GetMethod", deployed.properties);
    return deployed;
  },
  async configure({ properties }, _previous, { cloud }) {
    const withKey = (part: unknown): Properties => ({ ...recordOf(part), ...pick(properties, METHOD_KEY) });
    for (const response of listOf(properties.MethodResponses))
      await cloud.call("rest-api", "PutMethodResponse", withKey(response));
    if (!properties.Integration) return;
    await cloud.call("rest-api", "PutIntegration", withKey(properties.Integration));
    for (const response of listOf(dig(properties, "Integration", "IntegrationResponses"))) {
      await cloud.call("rest-api", "PutIntegrationResponse", withKey(response));
    }
  },
  delete: ({ properties }, { cloud }) => cloud.call("rest-api", "DeleteMethod", properties),
};

function stageUrl({ RestApiId, StageName }: Properties, context: Context): string | undefined {
  return StageName === undefined ? undefined : `${endpointOf(RestApiId, context)}/${StageName}/`;
}

const deployment: ResourceType = {
  properties: "DeploymentCanarySettings Description RestApiId! Revision StageDescription StageName",
  attributes: "DeploymentId",
  async create(properties, context) {
    const variables = dig(properties, "StageDescription", "Variables");
    const input = { ...pick(properties, "Description RestApiId StageName"), variables };
    const { items = [] } = await context.cloud.call("rest-api", "GetResources", { ...input, limit: MAX_PAGE_SIZE });
    if (items.every(({ resourceMethods = {} }) => Object.keys(resourceMethods).length === 0))
      throw new Skip("Its API has no method that Millrace serves.");
    const { id } = await context.cloud.call("rest-api", "CreateDeployment", input);
    return physical(id, { DeploymentId: id }, stageUrl(properties, context));
  },
  async read({ id, attributes, properties }, context) {
    await context.cloud.call("rest-api", "GetDeployment", { ...properties, deploymentId: id });
    return physical(id, attributes, stageUrl(properties, context));
  },
  async delete({ id, properties }, context) {
    if (properties.StageName) await releaseStage(id, pick(properties, "RestApiId StageName"), context);
    await context.cloud.call("rest-api", "DeleteDeployment", { ...properties, deploymentId: id });
  },
};

/** A deployment that made its own stage hands it back to the one before, as in a rollback, or takes it along. */
async function releaseStage(deploymentId: string, key: Properties, { cloud }: Context): Promise<void> {
  if ((await unlessMissing(cloud.call("rest-api", "GetStage", key)))?.deploymentId !== deploymentId) return;
  const { items = [] } = await cloud.call("rest-api", "GetDeployments", { ...key, limit: MAX_PAGE_SIZE });
  const others = items.filter(({ id }) => id !== deploymentId);
  const newest = sortedBy(others, ({ createdDate }) => Number(createdDate)).at(-1);
  if (newest)
    await cloud.call("rest-api", "UpdateStage", { ...key, patchOperations: [replace("/deploymentId", newest.id)] });
  else await cloud.call("rest-api", "DeleteStage", key);
}

function describedStage(properties: Properties, context: Context): Physical {
  const { RestApiId, StageName } = properties;
  return { ...physical(textOf(StageName), {}, stageUrl(properties, context)), scope: textOf(RestApiId) };
}

const stage: ResourceType = {
  properties: `AccessLogSetting CacheClusterEnabled CacheClusterSize CanarySetting ClientCertificateId DeploymentId
    Description DocumentationVersion MethodSettings RestApiId! StageName Tags TracingEnabled Variables`,
  name: { property: "StageName", maxLength: 128 },
  replacedBy: "RestApiId",
  leaf: true,
  dispensable: "AccessLogSetting ClientCertificateId DocumentationVersion",
  prepare: (properties, { skipPart }) => withServedAccessLog(properties, "AccessLogSetting", skipPart),
  async create(properties, context) {
    await context.cloud.call("rest-api", "CreateStage", pick(properties, "DeploymentId RestApiId StageName"));
    return describedStage(properties, context);
  },
  async read({ properties }, context) {
    await context.cloud.call("rest-api", "GetStage", properties);
    return describedStage(properties, context);
  },
  configure: ({ properties }, previous, { cloud }) =>
    cloud.call("rest-api", "UpdateStage", { ...properties, patchOperations: stagePatches(properties, previous) }),
  tagged: ({ id, scope }, { cloud }) => gatewayTarget("rest-api", `restapis/${scope}/stages/${id}`, cloud),
  delete: ({ properties }, { cloud }) => cloud.call("rest-api", "DeleteStage", properties),
};

const gatewayResponse: ResourceType = {
  properties: "ResponseParameters ResponseTemplates ResponseType! RestApiId! StatusCode",
  attributes: "Id",
  leaf: true,
  async create(properties, { cloud }) {
    await cloud.call("rest-api", "PutGatewayResponse", properties);
    const Id = `${properties.RestApiId}:${properties.ResponseType}`;
    return physical(Id, { Id });
  },
  delete: ({ properties }, { cloud }) => cloud.call("rest-api", "DeleteGatewayResponse", properties),
};

const account: ResourceType = {
  properties: "CloudWatchRoleArn",
  attributes: "Id",
  name: { property: "Id", maxLength: 128 },
  leaf: true,
  async create({ Id, CloudWatchRoleArn: arn }, { cloud }) {
    await cloud.call("rest-api", "UpdateAccount", { patchOperations: [replace("/cloudwatchRoleArn", arn)] });
    return physical(textOf(Id), { Id: textOf(Id) });
  },
  // The setting belongs to the account, and other stacks may have made it too.
  delete: async () => {},
};

export const REST_API_TYPES: ResourceTypes = {
  ...API_KEY_TYPES,
  ...API_PART_TYPES,
  "AWS::ApiGateway::RestApi": restApi,
  "AWS::ApiGateway::Resource": resource,
  "AWS::ApiGateway::Method": method,
  "AWS::ApiGateway::Deployment": deployment,
  "AWS::ApiGateway::Stage": stage,
  "AWS::ApiGateway::GatewayResponse": gatewayResponse,
  "AWS::ApiGateway::Account": account,
};
