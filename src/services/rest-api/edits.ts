// The changes to an API that single operations and imports both make.

import type * as V1 from "@aws-sdk/client-api-gateway";
import { checkServiceUri } from "../../gateway/integrations/aws.ts";
import { checkTemplates, PASSTHROUGH_BEHAVIORS } from "../../gateway/integrations/custom.ts";
import { checkEndpoint } from "../../gateway/integrations/http.ts";
import { checkMappings } from "../../gateway/integrations/parameters.ts";
import { entry } from "../../gateway/maps.ts";
import { METHODS, parseSegment } from "../../gateway/paths.ts";
import { checkPattern } from "../../gateway/patterns.ts";
import { badRequest, check, checkQuota, conflict, newId, unsupported } from "../../gateway/requests.ts";
import { functionArnOf } from "../../gateway/serving/functions.ts";
import { checkStageVariables } from "../../gateway/stages.ts";
import { checkMethodGuard } from "./authorizers.ts";
import type { Resource, RestApi, Stage } from "./model.ts";
import { resourcePolicyOf } from "./resource-policy.ts";
import { checkMethodValidation } from "./validation.ts";

const MAX_RESOURCES = 300;
const MAX_STAGES = 10;
const DEFAULT_TIMEOUT_MS = 29_000;
const MAX_TIMEOUT_MS = 300_000;
const MAX_STREAM_TIMEOUT_MS = 900_000;
const CONTENT_HANDLINGS = ["CONVERT_TO_BINARY", "CONVERT_TO_TEXT"];
const GATEWAY_RESPONSE_TYPES = `ACCESS_DENIED API_CONFIGURATION_ERROR AUTHORIZER_CONFIGURATION_ERROR AUTHORIZER_FAILURE
  BAD_REQUEST_BODY BAD_REQUEST_PARAMETERS DEFAULT_4XX DEFAULT_5XX EXPIRED_TOKEN INTEGRATION_FAILURE INTEGRATION_TIMEOUT
  INVALID_API_KEY INVALID_SIGNATURE MISSING_AUTHENTICATION_TOKEN QUOTA_EXCEEDED REQUEST_TOO_LARGE RESOURCE_NOT_FOUND
  THROTTLED UNAUTHORIZED UNSUPPORTED_MEDIA_TYPE WAF_FILTERED`.split(/\s+/);

export function checkSettings(api: RestApi): void {
  const { name = "", apiKeySource, description, policy, binaryMediaTypes, minimumCompressionSize } = api.settings;
  check(
    ["name", name, { min: 1, max: 1024 }],
    ["apiKeySource", apiKeySource, { oneOf: ["HEADER", "AUTHORIZER"] }],
    ["description", description, { max: 1024 }],
    ["binaryMediaTypes", binaryMediaTypes, { max: 100 }],
    ["minimumCompressionSize", minimumCompressionSize, { min: 0, max: 10_485_760 }],
  );
  for (const type of api.settings.endpointConfiguration?.types ?? [])
    check(["endpointConfiguration.types", type, { oneOf: ["EDGE", "REGIONAL", "PRIVATE"] }]);
  resourcePolicyOf(api, policy);
}

export function addResource(api: RestApi, parent: Resource, pathPart: string): Resource {
  const kind = pathPart.length <= 512 ? parseSegment(pathPart)?.kind : undefined;
  if (!kind) {
    throw badRequest(
      "Resource's path part only allow a-zA-Z0-9._-: or a valid greedy path variable and curly braces at the beginning and the end and an optional plus sign before the closing brace.",
    );
  }
  if (parent.path.endsWith("+}"))
    throw badRequest(`Cannot create a child of a resource with a greedy path variable: ${parent.pathPart}`);
  const siblings = api.resources.filter(({ parentId }) => parentId === parent.id).map((one) => one.pathPart ?? "");
  if (siblings.includes(pathPart))
    throw conflict(`Another resource with the same parent already has this name: ${pathPart}`);
  const rival = kind !== "literal" && siblings.find((part) => parseSegment(part)?.kind === kind);
  if (rival)
    throw badRequest(`A sibling (${rival}) of this resource already has a variable path part -- only one is allowed`);
  const resource = {
    id: newId(6),
    parentId: parent.id,
    pathPart,
    path: `${parent.parentId ? parent.path : ""}/${pathPart}`,
  };
  api.resources.push(resource);
  checkQuota(api.resources, MAX_RESOURCES, "Resources");
  return resource;
}

export function checkMethod(api: RestApi, method: V1.Method): void {
  checkMethodGuard(api, method);
  checkMethodValidation(api, method);
  checkParameterNames(method.requestParameters, /^method\.request\.(?:querystring|path|header|multivalue\w+)\../);
}

export function checkParameterNames(parameters: object | undefined, form: RegExp): void {
  const wrong = Object.keys(parameters ?? {}).find((name) => !form.test(name));
  if (wrong !== undefined) throw badRequest(`Invalid mapping expression specified: ${wrong}`);
}

export function addMethod(api: RestApi, resource: Resource, fields: V1.Method & { httpMethod: string }): V1.Method {
  if (!METHODS.includes(fields.httpMethod))
    throw badRequest(`Invalid HttpMethod specified. Valid options are ${METHODS.join(",")}`);
  if (entry(resource.resourceMethods, fields.httpMethod)) throw conflict("Method already exists for this resource");
  const method = { apiKeyRequired: false, ...fields };
  checkMethod(api, method);
  resource.resourceMethods = { ...resource.resourceMethods, [fields.httpMethod]: method };
  return method;
}

export function setIntegration(resource: Resource, method: V1.Method, fields: V1.Integration): V1.Integration {
  const integration: V1.Integration = {
    passthroughBehavior: "WHEN_NO_MATCH",
    cacheNamespace: resource.id,
    cacheKeyParameters: [],
    ...fields,
    // A patch may have removed it.
    timeoutInMillis: fields.timeoutInMillis ?? DEFAULT_TIMEOUT_MS,
  };
  checkIntegration(integration);
  method.methodIntegration = integration;
  return integration;
}

function checkIntegration(integration: V1.Integration): void {
  const { type = "", uri, httpMethod, responseTransferMode, timeoutInMillis } = integration;
  const streams = responseTransferMode === "STREAM";
  check(
    ["type", type, { oneOf: ["AWS", "AWS_PROXY", "HTTP", "HTTP_PROXY", "MOCK"] }],
    ["timeoutInMillis", timeoutInMillis, { min: 50, max: streams ? MAX_STREAM_TIMEOUT_MS : MAX_TIMEOUT_MS }],
    ["uri", uri, { max: 2048 }],
    ["passthroughBehavior", integration.passthroughBehavior, { oneOf: PASSTHROUGH_BEHAVIORS }],
    ["contentHandling", integration.contentHandling || undefined, { oneOf: CONTENT_HANDLINGS }],
    ["connectionType", integration.connectionType, { oneOf: ["INTERNET", "VPC_LINK"] }],
    ["responseTransferMode", responseTransferMode, { oneOf: ["BUFFERED", "STREAM"] }],
  );
  if (integration.connectionType === "VPC_LINK") throw unsupported("VPC links");
  checkMappings(integration.requestParameters, "request");
  checkTemplates(integration.requestTemplates);
  if (streams && !type.endsWith("_PROXY"))
    throw badRequest("Only AWS_PROXY and HTTP_PROXY integrations can have the response transfer mode STREAM.");
  if (type === "AWS_PROXY" && !functionArnOf(uri))
    throw badRequest("Integrations of type 'AWS_PROXY' currently only supports Lambda function invocations.");
  if (type === "MOCK") return;
  if (!METHODS.includes(httpMethod ?? "")) throw badRequest("Enumeration value for HttpMethod must be non-empty");
  if (type === "AWS") checkServiceUri(uri);
  if (type.startsWith("HTTP")) checkEndpoint(uri);
}

function checkResponse({ statusCode, responseParameters, responseTemplates }: V1.GatewayResponse): void {
  if (statusCode !== undefined && !/^[2-5]\d\d$/.test(statusCode))
    throw badRequest(`Invalid status code specified: ${statusCode}`);
  checkTemplates(responseTemplates);
  checkMappings(responseParameters, "reply");
}

export function setIntegrationResponse(
  integration: V1.Integration,
  response: V1.IntegrationResponse & { statusCode: string },
): V1.IntegrationResponse {
  // A proxy's reply passes unchanged, whatever is set here.
  const isProxy = integration.type?.endsWith("_PROXY");
  checkResponse(isProxy ? { statusCode: response.statusCode } : response);
  if (!isProxy) checkPattern("selection pattern", response.selectionPattern);
  check(["contentHandling", response.contentHandling || undefined, { oneOf: CONTENT_HANDLINGS }]);
  integration.integrationResponses = { ...integration.integrationResponses, [response.statusCode]: response };
  return response;
}

export function setGatewayResponse(
  api: RestApi,
  fields: V1.GatewayResponse & { responseType: string },
): V1.GatewayResponse {
  check(["responseType", fields.responseType, { oneOf: GATEWAY_RESPONSE_TYPES }]);
  checkResponse(fields);
  const response = { responseParameters: {}, responseTemplates: {}, ...fields, defaultResponse: false };
  api.gatewayResponses[fields.responseType] = response;
  return response;
}

export function addStage(api: RestApi, fields: Omit<Stage, "createdMs" | "updatedMs">, nowMs: number): Stage {
  if (!/^[\w-]{1,128}$/.test(fields.stageName)) throw badRequest("Stage name only allows a-zA-Z0-9_-");
  if (api.stages.some(({ stageName }) => stageName === fields.stageName)) throw conflict("Stage already exists");
  if (fields.canarySettings) throw unsupported("canary releases");
  checkStageVariables(fields.variables);
  const stage = {
    cacheClusterEnabled: false,
    tracingEnabled: false,
    methodSettings: {},
    ...fields,
    createdMs: nowMs,
    updatedMs: nowMs,
  };
  api.stages.push(stage);
  checkQuota(api.stages, MAX_STAGES, "Stages");
  return stage;
}
