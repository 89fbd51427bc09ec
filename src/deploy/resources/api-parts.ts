import { type Properties, pick, textOf } from "../values.ts";
import { partOf } from "./by-id.ts";
import { withResets } from "./changes.ts";
import { versionOf } from "./http-api.ts";
import { replacements } from "./rest-api-patches.ts";
import { physical, type ResourceType, type ResourceTypes } from "./type.ts";

const restAuthorizer: ResourceType = {
  ...partOf("rest-api", "Authorizer"),
  properties: `AuthType AuthorizerCredentials AuthorizerResultTtlInSeconds AuthorizerUri IdentitySource
    IdentityValidationExpression Name! ProviderARNs RestApiId! Type!`,
  // A user pool is skipped, and its authorizer still takes the server's own tokens.
  standalone: true,
};

const restValidator: ResourceType = {
  ...partOf("rest-api", "RequestValidator"),
  properties: "Name RestApiId! ValidateRequestBody ValidateRequestParameters",
};

const modelKey = ({ RestApiId, Name }: Properties): Properties => ({ RestApiId, modelName: Name });

const restModel: ResourceType = {
  properties: "ContentType Description Name RestApiId! Schema",
  name: { property: "Name", maxLength: 128, adjust: (generated) => generated.replace(/[^a-zA-Z0-9]/g, "") },
  replacedBy: "RestApiId",
  async create(properties, { cloud }) {
    const { name } = await cloud.call("rest-api", "CreateModel", { ContentType: "application/json", ...properties });
    return { ...physical(name), scope: textOf(properties.RestApiId) };
  },
  async read({ properties }, { cloud }) {
    const { name } = await cloud.call("rest-api", "GetModel", modelKey(properties));
    return { ...physical(name), scope: textOf(properties.RestApiId) };
  },
  update: ({ properties }, previous, { cloud }) =>
    cloud.call("rest-api", "UpdateModel", {
      ...modelKey(properties),
      patchOperations: replacements(properties, previous, { Description: "", Schema: "{}" }),
    }),
  delete: ({ properties }, { cloud }) => cloud.call("rest-api", "DeleteModel", modelKey(properties)),
};

const authorizer: ResourceType = {
  ...partOf("http-api", "Authorizer"),
  properties: `ApiId! AuthorizerCredentialsArn AuthorizerPayloadFormatVersion AuthorizerResultTtlInSeconds AuthorizerType!
    AuthorizerUri EnableSimpleResponses IdentitySource IdentityValidationExpression JwtConfiguration Name!`,
  replacedBy: "ApiId",
  standalone: true,
  prepare: (properties) => ({
    IdentitySource: [],
    ...properties,
    AuthorizerPayloadFormatVersion: versionOf(properties.AuthorizerPayloadFormatVersion),
  }),
  update: ({ id: AuthorizerId, properties }, previous, { cloud }) =>
    cloud.call("http-api", "UpdateAuthorizer", {
      ...withResets(properties, previous, {
        AuthorizerCredentialsArn: "",
        AuthorizerResultTtlInSeconds: 0,
        EnableSimpleResponses: false,
      }),
      AuthorizerId,
    }),
};

const model: ResourceType = {
  ...partOf("http-api", "Model"),
  properties: "ApiId! ContentType Description Name! Schema!",
  replacedBy: "ApiId Name",
  update: ({ id: ModelId, properties }, _previous, { cloud }) =>
    cloud.call("http-api", "UpdateModel", { ...pick(properties, "ApiId ContentType Description Schema"), ModelId }),
};

const routeResponse: ResourceType = {
  ...partOf("http-api", "RouteResponse"),
  properties: "ApiId! ModelSelectionExpression ResponseModels ResponseParameters RouteId! RouteResponseKey!",
  leaf: true,
};

const integrationResponse: ResourceType = {
  ...partOf("http-api", "IntegrationResponse"),
  properties: `ApiId! ContentHandlingStrategy IntegrationId! IntegrationResponseKey! ResponseParameters ResponseTemplates
    TemplateSelectionExpression`,
  leaf: true,
};

export const API_PART_TYPES: ResourceTypes = {
  "AWS::ApiGateway::Authorizer": restAuthorizer,
  "AWS::ApiGateway::Model": restModel,
  "AWS::ApiGateway::RequestValidator": restValidator,
  "AWS::ApiGatewayV2::Authorizer": authorizer,
  "AWS::ApiGatewayV2::IntegrationResponse": integrationResponse,
  "AWS::ApiGatewayV2::Model": model,
  "AWS::ApiGatewayV2::RouteResponse": routeResponse,
};
