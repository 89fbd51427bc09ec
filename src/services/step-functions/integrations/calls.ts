// Makes the call of a Task state. Calls to Millrace's own services run the same operations as requests from outside.
import type { Caller } from "../../../core/calls/call.ts";
import type { Work } from "../../../core/coordination/activity.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { newUuid } from "../../../core/values/uuids.ts";
import type { Slot } from "../../lambda/port.ts";
import type { Context } from "../context.ts";
import type { CallRequest, Result } from "../interpreter/frame.ts";
import { isObject, type JsonObject, member, toJson } from "../language/json.ts";
import { operationOf, type ServiceResource } from "../language/resources.ts";
import { acquireFunction, functionResult, INVOKE, invokeFunction, isInvocation, withPayloadText } from "./functions.ts";
import { invokeHttp } from "./http.ts";
import { fromReply, toRequest } from "./notation.ts";
import { putEventsResult, withSenders } from "./put-events.ts";
import { apiFailure, withMetadata } from "./replies.ts";
import { send } from "./send.ts";
import { findOperation, servedApi } from "./services.ts";

/** These wait for the clock or for other work, which is tracked by itself. */
const WAITING = new Set(["StartSyncExecution", "TestState", "GetActivityTask", "Invoke"]);

export function isTransactional({ registry, forwarder }: Context, { resource, parameters }: CallRequest): boolean {
  if (!("service" in resource)) return false;
  const [api, operation] = [servedApi(registry, resource), operationOf(resource)];
  if (!api || forwarder.takes(api)) return false;
  if (api.name === "lambda") return operation === "Invoke" && member(parameters, "InvocationType") === "Event";
  return api.transactional?.test(operation) ?? false;
}

/** `execution` calls with its machine's role, which a task's `Credentials` replace. */
export function callerOf({ roleArn }: CallRequest, execution: Caller): Caller {
  return roleArn ? { ...execution, principal: roleArn, assumedBy: execution.principal } : execution;
}

export function callInTransaction(context: Context, tx: Tx, request: CallRequest, execution: Caller): Promise<Result> {
  const { resource } = request;
  if (!("service" in resource)) throw new Error(`${resource.arn} cannot be called in a transaction`);
  const caller = { ...callerOf(request, execution), tx };
  return reportingErrors(context, resource, (requestId) => {
    const call = (): Promise<Result> => callService(context, resource, request, { ...caller, requestId });
    return servedApi(context.registry, resource)?.refusesCleanly ? call() : tx.savepoint(call);
  });
}

export interface CallOptions {
  work: Work;
  /** Asked when the call is ready to be sent. */
  mayProceed?: (() => Promise<boolean>) | undefined;
  /** For an invocation whose environment has been asked for already. */
  slot?: Promise<Slot> | undefined;
}

/** Resolves to undefined if `mayProceed` said no. */
export async function performCall(
  context: Context,
  request: CallRequest,
  execution: Caller,
  { work, mayProceed, slot }: CallOptions,
): Promise<Result | undefined> {
  const { resource, parameters } = request;
  const caller = callerOf(request, execution);
  if (isInvocation(request)) {
    const acquiring = slot ?? acquireFunction(context, request, caller);
    return work.pause(reportingErrors(context, INVOKE, () => invokeFunction(request, acquiring, mayProceed)));
  }
  if (!("service" in resource)) throw new Error("An activity is not called");
  if (mayProceed && !(await mayProceed())) return undefined;
  if (resource.kind === "optimized" && resource.service === "http") return invokeHttp(context, parameters, caller);
  const calling = reportingErrors(context, resource, (requestId) =>
    callService(context, resource, request, { ...caller, requestId }),
  );
  return WAITING.has(operationOf(resource)) ? work.pause(calling) : calling;
}

async function reportingErrors<T>(
  { registry }: Context,
  resource: ServiceResource,
  call: (requestId: string) => Promise<T>,
): Promise<T | Result> {
  const requestId = newUuid();
  try {
    return await call(requestId);
  } catch (error) {
    if (!(error instanceof AwsError)) throw error;
    return { failure: apiFailure(registry, resource, error, requestId) };
  }
}

async function callService(
  context: Context,
  resource: ServiceResource,
  { parameters, executionArn }: CallRequest,
  caller: Caller & { requestId: string },
): Promise<Result> {
  const operation = findOperation(context.registry, resource);
  if (!operation) return cannotRun(resource);
  if (!isObject(parameters))
    throw new AwsError("SerializationException", "The parameters of the call must be a JSON object.");

  const request = toRequest(operation, withPayloads(resource, withSenders(parameters, executionArn)));
  const reply = fromReply(operation, await send(context, operation, request, caller));
  if (resource.kind === "sdk") return { output: reply };
  if (resource.service === "events") return putEventsResult(reply);
  return resource.service === "lambda"
    ? functionResult(reply, caller.requestId)
    : { output: withMetadata(reply, caller.requestId) };
}

/** Two payloads are not passed on as other text is. */
function withPayloads({ kind, service }: ServiceResource, parameters: JsonObject): JsonObject {
  if (kind === "optimized" && service === "lambda") return withPayloadText(parameters);
  // Step Functions writes an object's body as JSON, even one that is a string.
  return service === "s3" && parameters.Body !== undefined
    ? { ...parameters, Body: toJson(parameters.Body) }
    : parameters;
}

function cannotRun({ kind, arn, service }: ServiceResource): Result {
  const install = `, or install the service's @aws-sdk/client-* package and start Millrace again with --forward ${service}=URL`;
  const cause = `Millrace cannot run ${arn}. Give this state a mocked response with --sfn-mock-config${kind === "sdk" ? install : ""}.`;
  return { failure: { error: "States.TaskFailed", cause } };
}
