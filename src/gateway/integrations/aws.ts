// An integration with any operation that is served. Its request is read as that service's own HTTP request would be.
import type { Api } from "../../core/calls/api.ts";
import { AwsError } from "../../core/errors.ts";
import { type Addressed, address } from "../../wire/address.ts";
import type { HttpReply } from "../../wire/http-event.ts";
import type { WireRequest } from "../../wire/protocol.ts";
import { badRequest } from "../requests.ts";
import { GatewayError } from "../serving/failure.ts";
import { callOperation } from "../serving/service-call.ts";
import type { Visit } from "../serving/visit.ts";
import { type Outgoing, withPathValues } from "./parameters.ts";
import { queryAsJson } from "./query-as-json.ts";
import { addressS3 } from "./s3.ts";

const URI = /^arn:[\w-]+:apigateway:([^:]*):(?:([^:]+)\.)?([\w-]+):(path|action)\/(.*)$/s;

export interface ServiceTarget {
  uri: string | undefined;
  httpMethod: string | undefined;
  credentials: string | undefined;
  timeoutMs: number;
}

export function checkServiceUri(uri = ""): void {
  if (!URI.test(uri)) throw badRequest("AWS ARN for integration must contain path or action");
}

export function serviceIn(uri = ""): string | undefined {
  return URI.exec(uri)?.[3]?.replace(/^sync-/, "");
}

export async function callAws(visit: Visit, target: ServiceTarget, outgoing: Outgoing): Promise<HttpReply> {
  const uri = visit.withVariables(target.uri ?? "");
  const [, region = "", subdomain, , kind, given = ""] = URI.exec(uri) ?? [];
  const service = serviceIn(uri);
  const apis = visit.core.registry.apisSignedAs(service ?? "");
  const [api] = apis;
  if (!api) {
    const reason = `Millrace does not serve ${service}, which this route calls.`;
    throw new GatewayError("Unserved", reason, reason);
  }
  const [, start = "", ownQuery] = (kind === "path" ? /^([^?]*)\??(.*)$/s : /^([^?&]*)[?&]?(.*)$/s).exec(
    withPathValues(given, outgoing),
  ) as string[];
  const query = new URLSearchParams([...new URLSearchParams(ownQuery), ...outgoing.query]);
  const headers = Object.fromEntries(outgoing.headers);
  const action = kind === "action" ? start : undefined;
  if (action && api.query) query.set("Action", action);
  // The URI's action wins. A mapped header must not let a caller choose another.
  if (action && api.target && (!api.query || headers["x-amz-target"]))
    headers["x-amz-target"] = `${api.target}.${action}`;
  const request: WireRequest = {
    method: target.httpMethod === "ANY" ? visit.method : (target.httpMethod ?? "POST"),
    path: action === undefined ? `/${start.replace(/^\//, "")}` : "/",
    query: query.toString(),
    headers,
  };
  const addressed = service === "s3" ? addressS3(api, request, action, subdomain) : await address(apis, request, apis);
  return call(visit, { ...target, region }, api, addressed, outgoing);
}

function call(
  visit: Visit,
  target: ServiceTarget & { region: string },
  api: Api,
  { protocol, decode }: Addressed,
  { headers, body }: Outgoing,
): Promise<HttpReply> {
  const isQuery = protocol.name === "query";
  // A Query service reads only a body that says it is a form.
  const isRead = !isQuery || /^application\/x-www-form-urlencoded/i.test(headers.get("content-type") ?? "");
  return callOperation(visit, target, {
    api,
    protocol: isQuery && headers.get("accept") === "application/json" ? queryAsJson : protocol,
    async decode() {
      try {
        return await decode(isRead ? body : Buffer.alloc(0));
      } catch (error) {
        if (isRead || !(error instanceof AwsError) || body.length === 0) throw error;
        const hint = "The body was not read: map the header Content-Type to 'application/x-www-form-urlencoded'.";
        throw new AwsError(
          error.name,
          error.name === "MissingAction" ? hint : `${error.message} ${hint}`,
          error.options,
        );
      }
    },
  });
}
