// The replies that a REST API gives when a request gets no answer from its integration.
import type { GatewayResponse } from "@aws-sdk/client-api-gateway";
import { JSON_TYPE } from "../../gateway/integrations/custom.ts";
import { mapHead, valuesOf } from "../../gateway/integrations/parameters.ts";
import { FAILURES, type GatewayError } from "../../gateway/serving/failure.ts";
import { jsonReply } from "../../gateway/serving/request.ts";
import type { Visit } from "../../gateway/serving/visit.ts";
import type { HttpReply } from "../../wire/http-event.ts";
import { templateFor } from "./media-types.ts";

const VARIABLE = /\$\{?((?:context|stageVariables)(?:\.\w+)+|method\.request\.\w+\.[\w-]+)(?:(?<=\{[\w.-]+)\})?/g;

export function gatewayResponse(
  visit: Visit,
  responses: Record<string, GatewayResponse>,
  error: GatewayError,
): HttpReply {
  const [, status, usualMessage, responseType] = FAILURES[error.failure];
  const message = error.failure === "BadSignature" ? error.message : (error.shown ?? usualMessage);
  visit.noteFailure(error, status, message);
  visit.facts.set("error.responseType", responseType);
  visit.overrides.clear();
  const usual = jsonReply(status, JSON.stringify(error.failure === "Denied" ? { Message: message } : { message }));
  const custom = responses[responseType] ?? responses[status < 500 ? "DEFAULT_4XX" : "DEFAULT_5XX"];
  if (!custom) return usual;
  const [type, template] = templateFor(custom.responseTemplates, visit.header("accept"));
  const given = {
    status: Number(custom.statusCode ?? status),
    headers: { "content-type": template ? type : JSON_TYPE },
  };
  const head = mapHead(given, custom.responseParameters, visit);
  return head ? { ...head, body: template ? Buffer.from(fillIn(template, visit)) : usual.body } : usual;
}

/** As on AWS, this is no VTL. Values are escaped, so that a caller's text cannot break out of a JSON string. */
function fillIn(template: string, visit: Visit): string {
  return template.replace(VARIABLE, (_, source: string) => {
    const [value = ""] = valuesOf(source, visit);
    return source === "context.error.messageString" ? value : JSON.stringify(value).slice(1, -1);
  });
}
