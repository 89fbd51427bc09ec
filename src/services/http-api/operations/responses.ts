// The route responses and integration responses of WebSocket APIs.

import type * as V2 from "@aws-sdk/client-apigatewayv2";
import { checkTemplates } from "../../../gateway/integrations/custom.ts";
import { checkMappings } from "../../../gateway/integrations/parameters.ts";
import { findBy } from "../../../gateway/maps.ts";
import { checkPattern } from "../../../gateway/patterns.ts";
import { badRequest, checkQuota, conflict, found, newId } from "../../../gateway/requests.ts";
import { DEFAULT, type HttpApi, listed, requireIntegration, requireRoute, requireWebSocket } from "../model.ts";
import { changing, reading } from "./on-api.ts";

const MAX_RESPONSES = 100;

type RoutePlace = { RouteId: string; RouteResponseId: string };
type IntegrationPlace = { IntegrationId: string; IntegrationResponseId: string };

export const createRouteResponse = changing<"CreateRouteResponse">((api, { RouteId, ...fields }) => {
  checkRouteResponseKey(fields.RouteResponseKey);
  const route = requireRoute(requireWebSocket(api, "Route responses"), RouteId);
  if (route.responses?.length) throw conflict("RouteResponse with key $default already exists for this route");
  const response = { ...fields, RouteResponseId: newId(6) };
  route.responses = [response];
  return response;
});

export const updateRouteResponse = changing<"UpdateRouteResponse">((api, input) => {
  const { RouteId: _routeId, ...fields } = input;
  checkRouteResponseKey(fields.RouteResponseKey);
  return Object.assign(routeResponse(api, input), fields);
});

export const getRouteResponse = reading<"GetRouteResponse">(routeResponse);

export const getRouteResponses = reading<"GetRouteResponses">((api, input) => ({
  Items: requireRoute(api, input.RouteId).responses ?? [],
}));

export const deleteRouteResponse = changing<"DeleteRouteResponse">((api, input) => {
  routeResponse(api, input);
  requireRoute(api, input.RouteId).responses = undefined;
});

export const createIntegrationResponse = changing<"CreateIntegrationResponse">((api, { IntegrationId, ...fields }) =>
  putIntegrationResponse(api, IntegrationId, { ...fields, IntegrationResponseId: newId(6) }),
);

export const updateIntegrationResponse = changing<"UpdateIntegrationResponse">((api, input) => {
  const { IntegrationId, ...fields } = input;
  return putIntegrationResponse(api, IntegrationId, { ...integrationResponse(api, input), ...fields });
});

export const getIntegrationResponse = reading<"GetIntegrationResponse">(integrationResponse);

export const getIntegrationResponses = reading<"GetIntegrationResponses">((api, input) =>
  listed(input, requireIntegration(api, input.IntegrationId).responses, (one) => one.IntegrationResponseId ?? ""),
);

export const deleteIntegrationResponse = changing<"DeleteIntegrationResponse">((api, input) => {
  const [integration, response] = [requireIntegration(api, input.IntegrationId), integrationResponse(api, input)];
  integration.responses = integration.responses?.filter((one) => one !== response);
});

function checkRouteResponseKey(key = DEFAULT): void {
  if (key !== DEFAULT) throw badRequest("Currently, only $default is supported as a route response key");
}

function putIntegrationResponse(
  api: HttpApi,
  integrationId: string,
  response: V2.IntegrationResponse,
): V2.IntegrationResponse {
  const integration = requireIntegration(requireWebSocket(api, "Integration responses"), integrationId);
  const { IntegrationResponseId: id, IntegrationResponseKey: key = "" } = response;
  if (key !== DEFAULT && !/^\/.*\/$/.test(key))
    throw badRequest(
      "An integration response's key must be $default, or a pattern between slashes, such as /4\\d\\d/.",
    );
  checkPattern("integration response key", key);
  checkTemplates(response.ResponseTemplates);
  checkMappings(response.ResponseParameters, "reply");
  const others = (integration.responses ?? []).filter((one) => one.IntegrationResponseId !== id);
  if (others.some((one) => one.IntegrationResponseKey === key))
    throw conflict(`IntegrationResponse with key ${key} already exists`);
  integration.responses = [...others, response];
  checkQuota(integration.responses, MAX_RESPONSES, "Integration Responses");
  return response;
}

function routeResponse(api: HttpApi, { RouteId, RouteResponseId: id }: RoutePlace): V2.RouteResponse {
  return found(findBy(requireRoute(api, RouteId).responses, "RouteResponseId", id), "RouteResponse", id);
}

function integrationResponse(
  api: HttpApi,
  { IntegrationId, IntegrationResponseId: id }: IntegrationPlace,
): V2.IntegrationResponse {
  const { responses } = requireIntegration(api, IntegrationId);
  return found(findBy(responses, "IntegrationResponseId", id), "IntegrationResponse", id);
}
