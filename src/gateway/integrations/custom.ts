// The integrations that are no proxies. A template makes their request, and their reply chooses a response.

import { lazyImport } from "../../core/machine/descriptors.ts";
import type { OutboundClient } from "../../core/outbound/client.ts";
import type { HttpReply } from "../../wire/http-event.ts";
import type { TextMap } from "../maps.ts";
import { matchesWhole } from "../patterns.ts";
import { badRequest } from "../requests.ts";
import { GatewayError } from "../serving/failure.ts";
import { errorMessageIn } from "../serving/functions.ts";
import { emptyReply } from "../serving/request.ts";
import type { Visit } from "../serving/visit.ts";
import type { Payload } from "../vtl/helpers.ts";
import { callAws, type ServiceTarget, serviceIn } from "./aws.ts";
import { callEndpoint } from "./http.ts";
import { mapRequest, type Outgoing } from "./parameters.ts";

const loadVtl = lazyImport(() => import("../vtl/render.ts"));

const MAX_TEMPLATE_CHARS = 300 * 1024;
export const JSON_TYPE = "application/json";
export const PASSTHROUGH_BEHAVIORS = ["WHEN_NO_MATCH", "WHEN_NO_TEMPLATES", "NEVER"];

export interface CustomIntegration extends ServiceTarget {
  type: string | undefined;
  requestParameters: TextMap | undefined;
}

export interface Outcome {
  reply: HttpReply;
  /** What selection patterns are matched against: a function's error message, or else the status. */
  selector: string;
}

export function checkTemplates(templates: TextMap | undefined): void {
  if (Object.values(templates ?? {}).some((template) => template.length > MAX_TEMPLATE_CHARS))
    throw badRequest("A mapping template may have at most 300 KB.");
}

export async function applyTemplate(template: string, visit: Visit, payload: Payload): Promise<Buffer> {
  const { renderTemplate } = await loadVtl();
  return Buffer.from(renderTemplate(template, visit, payload));
}

/** Throws unless a request for which there is no template may go on as it is. */
export function checkPassthrough(behavior: string | undefined, templates: TextMap | undefined, key: string): void {
  const keys = Object.keys(templates ?? {});
  if (behavior !== "NEVER" && (behavior !== "WHEN_NO_TEMPLATES" || keys.length === 0)) return;
  const reason = `The integration has no request template for ${key}, and its passthrough behavior is ${behavior}.`;
  throw new GatewayError("UnsupportedMediaType", `${reason} It has templates for: ${keys.join(", ") || "nothing"}.`);
}

export async function callCustom(
  outbound: OutboundClient,
  visit: Visit,
  integration: CustomIntegration,
  body: Buffer,
  contentType: string,
): Promise<Outcome> {
  if (integration.type === "MOCK") {
    // As on AWS, the name needs no quotes.
    const status = /statusCode["']?\s*:\s*["']?(\d{3})/.exec(body.toString())?.[1] ?? "200";
    return { reply: emptyReply(Number(status)), selector: status };
  }
  const headers = new Map([
    ["accept", JSON_TYPE],
    ["content-type", contentType],
    ["user-agent", `AmazonAPIGateway_${visit.stage.apiId}`],
    ["x-amzn-apigateway-api-id", visit.stage.apiId],
    ["x-amzn-trace-id", visit.header("x-amzn-trace-id") ?? ""],
  ]);
  const outgoing: Outgoing = { path: new Map(), query: new URLSearchParams(), headers, body };
  mapRequest(outgoing, integration.requestParameters, visit);
  const reply = await (integration.type === "HTTP"
    ? callEndpoint(outbound, visit, integration, outgoing)
    : callAws(visit, integration, outgoing));
  if (serviceIn(integration.uri) !== "lambda") return { reply, selector: String(reply.status) };
  if (reply.status >= 400) {
    const reason = visit.context("integrationErrorMessage") ?? "";
    throw new GatewayError(reply.status === 429 ? "Busy" : "Misconfigured", reason);
  }
  return { reply, selector: reply.headers["x-amz-function-error"] ? errorMessageIn(reply.body) : "" };
}

/** The response whose pattern matches, or else the one without a pattern. */
export function selectResponse<Response>(
  responses: Response[],
  patternOf: (response: Response) => string | undefined,
  { selector }: Outcome,
): Response | undefined {
  const matches = (pattern: string | undefined): boolean => Boolean(pattern && matchesWhole(pattern, selector));
  return responses.find((one) => matches(patternOf(one))) ?? responses.find((one) => !patternOf(one));
}
