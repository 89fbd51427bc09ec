// Serves function URLs, at /lambda-url/<id>/.

import { ANONYMOUS } from "../../../core/calls/call.ts";
import { Cache } from "../../../core/coordination/cache.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { authorize } from "../../../core/permissions/authorize.ts";
import { keysFrom } from "../../../core/permissions/need.ts";
import type { HttpExchange } from "../../../core/service.ts";
import type { StepEnd } from "../../../core/trace/step.ts";
import { traceIdOf } from "../../../core/trace/trace.ts";
import { type Head, StreamedReply } from "../../../gateway/serving/streamed-reply.ts";
import { type HttpReply, httpReply } from "../../../wire/http-event.ts";
import type { LambdaContext } from "../context.ts";
import { functionMetrics } from "../invocation/metrics.ts";
import { MAX_SYNC_BYTES } from "../invocation/payload.ts";
import { refusalOf } from "../invocation/steps.ts";
import { LATEST, type UrlConfig } from "../model.ts";
import { type FunctionRef, refArn } from "../names.ts";
import { URL_ROUTE } from "../routes.ts";
import { corsHeaders, isPreflight } from "./cors.ts";
import { urlEvent } from "./url-event.ts";

const MAX_TRACED_PATH_CHARS = 200;
const JSON_TYPE = { "content-type": "application/json" };
const BAD_GATEWAY: HttpReply = { status: 502, headers: JSON_TYPE, body: Buffer.from("Internal Server Error") };
/** The same to the caller. The trace tells them apart. */
const MALFORMED: HttpReply = { ...BAD_GATEWAY };
const NOT_ALLOWED_BY_CORS: StepEnd = {
  outcome: "refused",
  error: "NotAllowedByCors",
  reason: "The URL's CORS settings do not allow the preflight's origin, method or headers.",
};

export function urlServer({ core, functions, invoker }: LambdaContext): (exchange: HttpExchange) => Promise<void> {
  // An id is never used twice, and the function says whether it still has it, so nothing here needs invalidating.
  const owners = new Cache<{ region: string; name: string; qualifier: string }>(core, "lambda-urls");

  async function serve(exchange: HttpExchange): Promise<void> {
    const { request, response, path, call } = exchange;
    const [, id = "", rawPath = "/"] = /^([0-9a-f]{32})(\/.*)?$/s.exec(path.slice(URL_ROUTE.length)) ?? [];
    const owner = await owners.get(id, (reader) => functions.findUrl(reader, id));
    const config = owner && (await functions.find(owner))?.urls.get(owner.qualifier);
    const cors = config?.cors ? corsHeaders(config.cors, request) : {};
    const sendHead = ({ status, headers }: Head): void => {
      const trace = call.trace && { "x-amzn-trace-id": `Root=${traceIdOf(call.trace)}` };
      response.writeHead(status, { "x-amzn-requestid": call.requestId, ...trace, ...headers, ...cors });
    };
    const send = ({ status, headers, body }: HttpReply): void => {
      sendHead({ status, headers: status === 204 ? headers : { ...headers, "content-length": String(body.length) } });
      response.end(body);
    };
    const action = `${request.method} ${rawPath.slice(0, MAX_TRACED_PATH_CHARS)}`;
    if (!owner || config?.id !== id) {
      const end = { outcome: "refused", error: "NoSuchUrl", reason: "No function has this URL." } as const;
      call.trace = core.tracer.note(call.trace, { action, resource: URL_ROUTE + id, ...end });
      return send(refusal(403, "AccessDeniedException", { Message: null }));
    }

    const ref = { ...owner, qualifier: owner.qualifier === LATEST ? undefined : owner.qualifier };
    const startedAtMs = performance.now();
    const step = core.tracer.begin(call.trace, { action, resource: refArn(ref) });
    call.trace = step.trace;
    if (config.cors && isPreflight(request)) {
      send({ status: 200, headers: JSON_TYPE, body: Buffer.alloc(0) });
      return step.end(Object.keys(cors).length > 0 ? { outcome: "ok" } : NOT_ALLOWED_BY_CORS);
    }
    const reply = await orRefusal(invoke(exchange, ref, config, rawPath, sendHead));
    if (reply) send(reply instanceof AwsError ? replyTo(reply) : reply);
    step.end({ ...endOf(reply), ids: [call.requestId] });
    const metrics = functionMetrics(core, ref);
    metrics.add("UrlRequestCount", 1);
    metrics.add("UrlRequestLatency", performance.now() - startedAtMs);
    if (response.statusCode >= 400) metrics.add(response.statusCode < 500 ? "Url4xxCount" : "Url5xxCount", 1);
  }

  /** Undefined if the function has streamed its reply. */
  async function invoke(
    exchange: HttpExchange,
    ref: FunctionRef,
    config: UrlConfig,
    rawPath: string,
    sendHead: (head: Head) => void,
  ): Promise<HttpReply | undefined> {
    const { response, call } = exchange;
    const body = await exchange.readBody(MAX_SYNC_BYTES);
    if (config.authType === "AWS_IAM") exchange.requireSignature(body);
    const keys = keysFrom({ "lambda:functionurlauthtype": config.authType });
    const caller = config.authType === "AWS_IAM" ? call : { ...call, principal: ANONYMOUS };
    await authorize(core, caller, [{ action: "lambda:InvokeFunctionUrl", resource: refArn(ref), keys }]);
    const event = Buffer.from(JSON.stringify(urlEvent(exchange, config, rawPath, body, core.clock.nowMs())));

    const streamed = new StreamedReply(response, sendHead);
    const sink = config.invokeMode === "RESPONSE_STREAM" ? streamed : undefined;
    const slot = await invoker.acquire(await invoker.callees.resolve(ref), call.trace);
    const { functionError, contentType, payload } = await slot.invoke(event, { requestId: call.requestId, sink });
    if (!functionError && contentType === undefined) return httpReply(payload) ?? MALFORMED;
    if (!functionError && contentType !== undefined && !sink) {
      streamed.start(contentType);
      void streamed.write(payload);
    }
    if (!functionError) streamed.end();
    if (!response.headersSent) return functionError ? BAD_GATEWAY : MALFORMED;
    // The status has gone out. A cut connection is the only way left to say that the body is incomplete.
    if (functionError) response.destroy();
    else response.end();
    return undefined;
  }

  return serve;
}

function refusal(status: number, errorType: string, body: object): HttpReply {
  return { status, headers: { ...JSON_TYPE, "x-amzn-errortype": errorType }, body: Buffer.from(JSON.stringify(body)) };
}

function endOf(reply: HttpReply | AwsError | undefined): StepEnd {
  if (reply instanceof AwsError) return { outcome: "refused", ...refusalOf(reply) };
  if (reply === BAD_GATEWAY) return { outcome: "refused", error: "BadGateway", reason: "The function failed." };
  if (reply !== MALFORMED) return { outcome: "ok" };
  const reason = "The function's reply has a statusCode, headers or cookies that HTTP cannot carry.";
  return { outcome: "failed", error: "BadGateway", reason };
}

function replyTo(error: AwsError): HttpReply {
  const { status = 400, fields } = error.options;
  if (status === 403) return refusal(status, "AccessDeniedException", { Message: "Forbidden" });
  return refusal(status, error.name, { ...fields, Message: error.message });
}
