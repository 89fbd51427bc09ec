import { formatArn } from "../../core/aws/arn.ts";
import { differs, dig, mapOf, mapValues, type Properties, pick, recordOf, textOf } from "../values.ts";
import { standInUri, withServedAccessLog, withServedBody, withServedIntegrations } from "./api-features.ts";
import { partOf } from "./by-id.ts";
import { removedKeys, withResets } from "./changes.ts";
import { gatewayTarget } from "./tags.ts";
import {
  type Context,
  type Physical,
  physical,
  type ResourceType,
  type ResourceTypes,
  type SkipPart,
  type SkippedIn,
} from "./type.ts";

type ApiReply = Partial<Record<"ApiId" | "ApiEndpoint", string>>;

function describedApi({ ApiId, ApiEndpoint }: ApiReply, { Target }: Properties, { cloud }: Context): Physical {
  const ExecuteApiArn = formatArn("execute-api", cloud.region, `${ApiId}`);
  return physical(ApiId, { ApiId, ApiEndpoint, ExecuteApiArn }, Target ? ApiEndpoint : undefined);
}

const api: ResourceType = {
  properties: `ApiKeySelectionExpression BasePath Body BodyS3Location CorsConfiguration CredentialsArn Description
    DisableExecuteApiEndpoint DisableSchemaValidation FailOnWarnings IpAddressType Name ProtocolType RouteKey
    RouteSelectionExpression Tags Target Version`,
  attributes: "ApiEndpoint ApiId ExecuteApiArn",
  standalone: true,
  reduce: withServedIntegrations,
  prepare: (properties, context) => withServedBody(properties, context, { hasKeys: false }),
  async create({ Tags: _tags, ...properties }, context) {
    const created = await context.cloud.call("http-api", properties.Body ? "ImportApi" : "CreateApi", properties);
    return describedApi(created, properties, context);
  },
  read: async ({ id: ApiId, properties }, context) =>
    describedApi(await context.cloud.call("http-api", "GetApi", { ApiId }), properties, context),
  async update({ id: ApiId, properties }, previous, { cloud }) {
    if (properties.Body)
      return differs(properties.Body, previous.Body) && cloud.call("http-api", "ReimportApi", { ...properties, ApiId });
    if (previous.CorsConfiguration && !properties.CorsConfiguration)
      await cloud.call("http-api", "DeleteCorsConfiguration", { ApiId });
    const defaults = { Description: "", DisableExecuteApiEndpoint: false };
    return cloud.call("http-api", "UpdateApi", { ...withResets(properties, previous, defaults), ApiId });
  },
  tagged: ({ id }, { cloud }) => gatewayTarget("http-api", `apis/${id}`, cloud),
  delete: ({ id: ApiId }, { cloud }) => cloud.call("http-api", "DeleteApi", { ApiId }),
};

/** In YAML an unquoted 2.0 is the number 2. */
export function versionOf(given: unknown): unknown {
  return typeof given === "number" ? given.toFixed(1) : given;
}

function integrationInput(properties: Properties): Properties {
  const { PayloadFormatVersion: version, ResponseParameters: byStatus } = properties;
  const mappingsOf = (status: unknown): Properties => mapOf(dig(status, "ResponseParameters"), "Destination", "Source");
  const ResponseParameters = byStatus && mapValues(recordOf(byStatus), mappingsOf);
  return { ...properties, PayloadFormatVersion: versionOf(version), ResponseParameters };
}

function withServedIntegration(properties: Properties, skipPart: SkipPart, skippedIn?: SkippedIn): Properties {
  const { ApiId, ...settings } = properties;
  const IntegrationUri = standInUri(settings, "its target", skipPart, skippedIn);
  const standIn = { IntegrationType: "HTTP_PROXY", IntegrationMethod: "ANY", PayloadFormatVersion: "1.0" };
  return IntegrationUri ? { ...standIn, ApiId, IntegrationUri } : properties;
}

const integration: ResourceType = {
  ...partOf("http-api", "Integration", integrationInput),
  properties: `ApiId! ConnectionId ConnectionType ContentHandlingStrategy CredentialsArn Description IntegrationMethod
    IntegrationSubtype IntegrationType! IntegrationUri PassthroughBehavior PayloadFormatVersion RequestParameters
    RequestTemplates ResponseParameters TemplateSelectionExpression TimeoutInMillis TlsConfig`,
  reduce: withServedIntegration,
  prepare: (properties, { skipPart }) => withServedIntegration(properties, skipPart),
};

const ROUTE_DEFAULTS = {
  ApiKeyRequired: false,
  AuthorizationType: "NONE",
  AuthorizationScopes: [],
  RequestModels: {},
  RequestParameters: {},
  Target: "",
};

const route: ResourceType = {
  ...partOf("http-api", "Route"),
  properties: `ApiId! ApiKeyRequired AuthorizationScopes AuthorizationType AuthorizerId ModelSelectionExpression
    OperationName RequestModels RequestParameters RouteKey! RouteResponseSelectionExpression Target`,
  replacedBy: "ApiId",
  leaf: true,
  update: ({ id: RouteId, properties }, previous, { cloud }) =>
    cloud.call("http-api", "UpdateRoute", { ...withResets(properties, previous, ROUTE_DEFAULTS), RouteId }),
};

async function describedStage({ ApiId, StageName }: Properties, { cloud }: Context): Promise<Physical> {
  const { ApiEndpoint } = await cloud.call("http-api", "GetApi", { ApiId });
  const url = StageName === "$default" ? ApiEndpoint : `${ApiEndpoint}/${StageName}`;
  return { ...physical(textOf(StageName), {}, url), scope: textOf(ApiId) };
}

const stage: ResourceType = {
  properties: `AccessLogSettings AccessPolicyId ApiId! AutoDeploy ClientCertificateId DefaultRouteSettings DeploymentId
    Description RouteSettings StageName! StageVariables Tags`,
  name: { property: "StageName", maxLength: 128 },
  replacedBy: "ApiId",
  leaf: true,
  dispensable: "AccessLogSettings ClientCertificateId",
  prepare: (properties, { skipPart }) => withServedAccessLog(properties, "AccessLogSettings", skipPart),
  async create({ Tags: _tags, ...properties }, context) {
    await context.cloud.call("http-api", "CreateStage", properties);
    return describedStage(properties, context);
  },
  async read({ properties }, context) {
    await context.cloud.call("http-api", "GetStage", properties);
    return describedStage(properties, context);
  },
  async update({ properties }, previous, { cloud }) {
    const key = pick(properties, "ApiId StageName");
    if (previous.AccessLogSettings && !properties.AccessLogSettings)
      await cloud.call("http-api", "DeleteAccessLogSettings", key);
    for (const RouteKey of removedKeys(previous.RouteSettings, properties.RouteSettings)) {
      await cloud.call("http-api", "DeleteRouteSettings", { ...key, RouteKey });
    }
    // An empty value removes a variable.
    const StageVariables = {
      ...mapValues(recordOf(previous.StageVariables), () => ""),
      ...recordOf(properties.StageVariables),
    };
    const defaults = { AutoDeploy: false, DefaultRouteSettings: {}, Description: "" };
    return cloud.call("http-api", "UpdateStage", { ...withResets(properties, previous, defaults), StageVariables });
  },
  tagged: ({ id, scope }, { cloud }) => gatewayTarget("http-api", `apis/${scope}/stages/${id}`, cloud),
  delete: ({ properties }, { cloud }) => cloud.call("http-api", "DeleteStage", pick(properties, "ApiId StageName")),
};

const deployment: ResourceType = { ...partOf("http-api", "Deployment"), properties: "ApiId! Description StageName" };

export const HTTP_API_TYPES: ResourceTypes = {
  "AWS::ApiGatewayV2::Api": api,
  "AWS::ApiGatewayV2::Integration": integration,
  "AWS::ApiGatewayV2::Route": route,
  "AWS::ApiGatewayV2::Stage": stage,
  "AWS::ApiGatewayV2::Deployment": deployment,
};
