// The changes to an API that single operations, quick create and imports all make.

import type * as V2 from "@aws-sdk/client-apigatewayv2";
import { PASSTHROUGH_BEHAVIORS } from "../../gateway/integrations/custom.ts";
import { checkEndpoint } from "../../gateway/integrations/http.ts";
import { METHODS, type Pattern, parseTemplate } from "../../gateway/paths.ts";
import { badRequest, check, checkQuota, conflict, newId, unsupported } from "../../gateway/requests.ts";
import { functionArnOf } from "../../gateway/serving/functions.ts";
import { checkRouteGuard } from "./authorizers.ts";
import { checkMapping, checkResponseMapping } from "./mapping.ts";
import { DEFAULT, type HttpApi, type Integration, type Route, requireIntegration } from "./model.ts";
import { checkServiceIntegration } from "./service-integration.ts";
import { checkWebSocketIntegration, checkWebSocketRoute, MAX_WEBSOCKET_TIMEOUT_MS } from "./websocket/rules.ts";

const MAX_ROUTES = 300;
const MAX_INTEGRATIONS = 300;
const MAX_TIMEOUT_MS = 30_000;

export function parseRouteKey(key: string): Pattern | undefined {
  const [method = "", path = "", ...rest] = key.split(" ");
  const segments = parseTemplate(path);
  return segments && METHODS.includes(method) && rest.length === 0 ? { method, segments } : undefined;
}

/** Adds a route or, given an existing one, updates it. */
export function putRoute(api: HttpApi, fields: Partial<V2.Route>, existing?: Route): Route {
  const route = {
    RouteId: newId(7),
    RouteKey: "",
    ApiKeyRequired: false,
    AuthorizationType: "NONE",
    ...existing,
    ...fields,
  } as Route;
  check(["routeKey", route.RouteKey, { min: 1, max: 1024 }], ["operationName", route.OperationName, { max: 64 }]);
  if (api.isWebSocket) checkWebSocketRoute(route);
  else if (route.RouteKey !== DEFAULT && !parseRouteKey(route.RouteKey)) {
    throw badRequest(
      `The provided route key is not formatted properly for HTTP protocol. Format should be "[HTTP METHOD] /[RESOURCE PATH]" or "$default"`,
    );
  }
  checkRouteGuard(api, route);
  if (route.Target) {
    if (!route.Target.startsWith("integrations/"))
      throw badRequest(
        `Unexpected or malformed target in route ${route.RouteKey}. Correct format should be integrations/<integration_id>.`,
      );
    requireIntegration(api, route.Target.slice("integrations/".length));
  }
  const others = api.routes.filter((one) => one !== existing);
  const isSame = api.isWebSocket ? Object.is : isSameRoute;
  if (others.some((other) => isSame(other.RouteKey, route.RouteKey)))
    throw conflict(`Route with key ${route.RouteKey} already exists for this API`);
  api.routes = [...others, route];
  checkQuota(api.routes, MAX_ROUTES, "Routes");
  return route;
}

/** Adds an integration or, given an existing one, updates it. */
export function putIntegration(api: HttpApi, fields: V2.Integration, existing?: Integration): Integration {
  const integration = {
    IntegrationId: newId(7),
    ConnectionType: "INTERNET",
    TimeoutInMillis: api.isWebSocket ? MAX_WEBSOCKET_TIMEOUT_MS : MAX_TIMEOUT_MS,
    ...existing,
    ...fields,
  } as Integration;
  if (integration.ConnectionType !== "INTERNET") throw unsupported("VPC links");
  check(
    ["timeoutInMillis", integration.TimeoutInMillis, { min: 50, max: MAX_TIMEOUT_MS }],
    ["requestParameters", integration.RequestParameters, { max: 100 }],
    ["integrationUri", integration.IntegrationUri, { max: 2048 }],
    ["description", integration.Description, { max: 1024 }],
    ["passthroughBehavior", integration.PassthroughBehavior, { oneOf: PASSTHROUGH_BEHAVIORS }],
  );
  if (api.isWebSocket) checkWebSocketIntegration(integration);
  else checkHttpIntegration(integration);
  api.integrations = [...api.integrations.filter((one) => one !== existing), integration];
  checkQuota(api.integrations, MAX_INTEGRATIONS, "Integrations");
  return integration;
}

function checkHttpIntegration(integration: Integration): void {
  const { IntegrationType: type = "", IntegrationSubtype, IntegrationUri, PayloadFormatVersion } = integration;
  check(["integrationType", type, { oneOf: ["AWS_PROXY", "HTTP_PROXY"] }]);
  if (!PayloadFormatVersion)
    throw badRequest("PayloadFormatVersion is a required parameter for an HTTP API's integration");
  const callsFunction = type === "AWS_PROXY" && !IntegrationSubtype;
  check(["payloadFormatVersion", PayloadFormatVersion, { oneOf: callsFunction ? ["1.0", "2.0"] : ["1.0"] }]);
  checkResponseMapping(integration.ResponseParameters);
  if (IntegrationSubtype) checkServiceIntegration(integration);
  else checkMapping(integration.RequestParameters ?? {});
  if (type === "HTTP_PROXY") {
    checkEndpoint(IntegrationUri);
    check(["integrationMethod", integration.IntegrationMethod ?? "", { oneOf: METHODS }]);
  } else if (callsFunction) {
    if (!functionArnOf(IntegrationUri))
      throw badRequest("Invalid integration URI specified. It must be a function's ARN.");
    integration.IntegrationMethod = "POST";
  }
}

/** Keys that differ only in their variables' names match the same requests. An import compares every pair, so this is quick. */
function isSameRoute(a: string, b: string): boolean {
  for (let i = 0, j = 0; a[i] === b[j]; i++, j++) {
    if (i === a.length) return true;
    if (a[i] !== "{") continue;
    [i, j] = [a.indexOf("}", i), b.indexOf("}", j)];
    if ((a[i - 1] === "+") !== (b[j - 1] === "+")) return false;
  }
  return false;
}
