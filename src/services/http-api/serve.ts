// Answers a request to an HTTP API.

import { STATUS_CODES } from "node:http";
import type { Cors } from "@aws-sdk/client-apigatewayv2";
import { ACCOUNT_ID } from "../../core/aws/arn.ts";
import { USAGE } from "../../core/meter/usage.ts";
import { checkPath, decoded, matchRoute, normalized } from "../../gateway/paths.ts";
import { FAILURES, GatewayError, noRoute, throttled } from "../../gateway/serving/failure.ts";
import { callFunction } from "../../gateway/serving/functions.ts";
import { malformedReply, parseResult, proxyEvent, proxyReply } from "../../gateway/serving/lambda-proxy.ts";
import { type ApiRequest, emptyReply, jsonReply } from "../../gateway/serving/request.ts";
import { Visit } from "../../gateway/serving/visit.ts";
import { eventBody, type HttpReply, httpEvent, httpReply } from "../../wire/http-event.ts";
import { corsHeaders, isPreflight } from "./cors.ts";
import { proxy } from "./http-proxy.ts";
import type { LiveRoute } from "./live.ts";
import { mapReply, mapRequest } from "./mapping.ts";
import { calleeOf, DEFAULT, type HttpApiContext } from "./model.ts";
import { callSubtype } from "./service-integration.ts";

const BILLED_REQUEST_BYTES = 512 * 1024;
const STAGE_AND_PATH = /^\/(.*?)(?:$|(?:\/|%2f)(.*))/is;

export async function serve(context: HttpApiContext, request: ApiRequest): Promise<HttpReply | undefined> {
  const { core, apis } = context;
  const api = await apis.live(request.apiId);
  const [, firstSegment = "", afterStage = ""] = STAGE_AND_PATH.exec(request.rawPath) ?? [];
  const named = api?.stages.get(decoded(firstSegment));
  const stage = named ?? api?.stages.get(DEFAULT);
  if (!api || !stage || api.isWebSocket) return undefined;

  const given = named ? `/${afterStage}` : request.rawPath;
  const match = matchRoute(stage.routes, request.method, given, { greedyMayBeEmpty: true, decodesSlash: true });
  const path = match?.path ?? given;
  const isEncoded = request.rawPath.includes("%");
  const visit = new Visit(core, request, stage, isEncoded ? (named ? `/${stage.name}${path}` : path) : request.rawPath);
  const route = match?.route ?? stage.defaultRoute;
  visit.pathParameters = Object.fromEntries(match?.parameters.map(([name, value]) => [name, decoded(value)]) ?? []);
  visit.facts.set("routePath", path).set("routeKey", route?.RouteKey ?? "-");
  visit.route = visit.method + normalized(path);
  visit.isDefaultRoute = !match;

  const cors = api.settings.CorsConfiguration;
  const answersPreflight = cors && isPreflight(visit) && route?.method !== "OPTIONS";
  const reply = answersPreflight ? emptyReply(204) : await answer(context, visit, route);
  const headers = cors ? withCors(cors, visit, reply) : reply.headers;
  if (answersPreflight && !headers["access-control-allow-origin"]) {
    const reason = "The API's CORS configuration does not allow the preflight's origin, method or headers.";
    visit.noteFailure(new GatewayError("Denied", reason), reply.status, null);
  }
  const bytes = visit.body.length + reply.body.length;
  visit.facts.set("dataProcessed", bytes);
  const { metrics } = route ?? stage;
  visit.finish(reply, metrics);
  metrics.add("Count", 1);
  metrics.add("4xx", Number(reply.status >= 400 && reply.status < 500));
  metrics.add("5xx", Number(reply.status >= 500));
  metrics.add("Latency", visit.elapsedMs);
  metrics.add("DataProcessed", bytes);
  api.usage.add(USAGE.httpApiRequests, Math.max(Math.ceil(visit.body.length / BILLED_REQUEST_BYTES), 1));
  return { ...reply, headers: { ...headers, "apigw-requestid": visit.requestId } };
}

async function answer(
  { issuerKeys, outbound }: HttpApiContext,
  visit: Visit,
  route: LiveRoute | undefined,
): Promise<HttpReply> {
  try {
    checkPath(visit.rawPath);
    if (!route) throw noRoute(visit.method, visit.rawPath);
    await visit.admit(route.AuthorizationType);
    if (!route.admits()) throw throttled();
    await route.guard?.({
      visit,
      issuerKeys,
      scopes: route.AuthorizationScopes ?? [],
      event: (version) => eventOf(visit, route, version),
    });
    const { integration } = route;
    if (!integration.IntegrationSubtype && integration.RequestParameters)
      mapRequest(integration.RequestParameters, visit);
    const reply = await (integration.IntegrationType === "HTTP_PROXY"
      ? proxy(outbound, visit, route)
      : integration.IntegrationSubtype
        ? callSubtype(visit, integration)
        : callLambda(visit, route));
    const mapping = integration.ResponseParameters?.[reply.status];
    return mapping ? mapReply(mapping, visit, reply) : reply;
  } catch (error) {
    if (!(error instanceof GatewayError)) throw error;
    const [status] = FAILURES[error.failure];
    const message = status === 413 ? "Request Entity Too Large" : (STATUS_CODES[status] ?? "");
    visit.noteFailure(error, status, message);
    const reply = jsonReply(
      status,
      JSON.stringify({ message: error.failure === "Unserved" ? error.message : message }),
    );
    if (status === 401) reply.headers["www-authenticate"] = "Bearer";
    return reply;
  }
}

async function callLambda(visit: Visit, route: LiveRoute): Promise<HttpReply> {
  const version = route.integration.PayloadFormatVersion;
  const payload = await callFunction(visit, calleeOf(route.integration), eventOf(visit, route, version));
  if (version === "1.0") {
    const result = parseResult(payload);
    if (result.statusCode === undefined) throw malformedReply();
    return proxyReply(result, { decodesBase64: true });
  }
  const reply = httpReply(payload);
  if (!reply) throw malformedReply();
  return reply;
}

function eventOf(
  visit: Visit,
  { RouteKey: routeKey, AuthorizationType }: LiveRoute,
  version: string | undefined,
): object {
  const { stage, requestId, timeMs, pathParameters, identity, authorizer } = visit;
  if (version === "1.0") {
    const event = proxyEvent(visit, {
      resource: routeKey.slice(routeKey.indexOf(" ") + 1),
      resourceId: routeKey,
      path: visit.rawPath,
      headers: visit.headers.map(([name, value]) => [name.toLowerCase(), value]),
      ...eventBody(visit.body, visit.header("content-type")),
    });
    return { version, ...event };
  }
  return httpEvent(visit, {
    accountId: ACCOUNT_ID,
    apiId: stage.apiId,
    requestId,
    routeKey,
    stage: stage.name,
    timeMs,
    pathParameters,
    stageVariables: stage.variables,
    authorizer: identity
      ? { iam: identity }
      : authorizer && { [AuthorizationType === "JWT" ? "jwt" : "lambda"]: authorizer },
  });
}

/** An API with a CORS configuration ignores the CORS headers of its integrations. */
function withCors(cors: Cors, visit: Visit, { headers }: HttpReply): HttpReply["headers"] {
  const kept = Object.entries(headers).filter(([name]) => !name.startsWith("access-control-"));
  const vary: HttpReply["headers"] = cors.AllowOrigins?.includes("*")
    ? {}
    : { vary: [headers.vary ?? [], "origin"].flat().join(", ") };
  return { ...Object.fromEntries(kept), ...corsHeaders(cors, visit), ...vary };
}
