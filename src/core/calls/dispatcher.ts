// The one path of every call of an operation, from outside and between services.

import { AwsError, messageOf } from "../errors.ts";
import { authorize, isChecked } from "../permissions/authorize.ts";
import { needsOf } from "../permissions/operation-needs.ts";
import type { Core } from "../service.ts";
import { withoutLineage } from "../trace/trace.ts";
import { newUuid } from "../values/uuids.ts";
import type { Api, ApiName, OperationName, ReplyOf, RequestOf } from "./api.ts";
import { ANONYMOUS, type Call, type Caller } from "./call.ts";
import type { Operation } from "./operation.ts";

/** AWS stops a loop of functions only while it stays within these. Through a stream or a workflow, it may go on. */
const DETECTS_RECURSION = new Set(["lambda", "sqs", "sns", "s3"]);

/** A calling service may also set the request's ID, the origin for links, and the signal that ends a wait. */
export type ServiceCaller = Caller & Partial<Call>;

/**
 * Calls another service, with no check for required members. With `caller.tx`, its writes are part of that transaction;
 * to go on after an error, wrap the call in `tx.savepoint`.
 */
export function dispatch<Name extends ApiName, Called extends OperationName<Name>>(
  core: Core,
  apiName: Name,
  operation: Called,
  input: RequestOf<Name, Called>,
  caller: ServiceCaller,
): Promise<ReplyOf<Name, Called>> {
  return dispatchByName(core, apiName, operation, input as object, caller) as Promise<ReplyOf<Name, Called>>;
}

/** The same for a call that users' configuration names, such as a workflow's task. */
export async function dispatchByName(
  core: Core,
  apiName: string,
  name: string,
  input: object,
  caller: ServiceCaller,
): Promise<unknown> {
  const api = core.registry.api(apiName);
  const call: Call = {
    requestId: newUuid(),
    origin: core.publicEndpoint,
    hangUp: () => new AbortController().signal,
    ...caller,
    protocol: "internal",
  };
  if (core.forwarder.takes(api)) return core.forwarder.call(api, name, input, call);
  return perform(core, api, name, input, call);
}

/** Authorizes an operation and runs it. Afterwards `call.trace` is the trace of its step, if it made one. */
export async function perform(core: Core, api: Api, name: string, input: object, call: Call): Promise<unknown> {
  const { registry, tracer } = core;
  const operation = registry.peekOperation(api.name, name) ?? (await registry.operation(api.name, name, call.tx));
  if (call.protocol !== "internal") call.trace = tracer.ofRequest(call.trace, call.accessKeyId);
  if (!DETECTS_RECURSION.has(api.name)) call.trace = withoutLineage(call.trace);
  if (operation.payload) call.trace = tracer.ensure(call.trace);
  const action = `${api.actionPrefix ?? api.signingName}:${operation.action ?? name}`;
  // An unsigned request gets here only where the server has no keys, or where its service has let it in.
  const needsPermission = isChecked(core, call) && call.principal !== ANONYMOUS;
  return await (needsPermission ? runAuthorized : run)(core, operation, action, input, call);
}

async function runAuthorized(
  core: Core,
  operation: Operation,
  action: string,
  input: object,
  call: Call,
): Promise<unknown> {
  await authorize(core, call, await needsOf(operation, action, input, call));
  try {
    return await run(core, operation, action, input, call);
  } catch (error) {
    if (error instanceof AwsError) await authorize(core, call, operation.needsToLearn?.(error, input) ?? []);
    throw error;
  }
}

function run(core: Core, operation: Operation, action: string, input: object, call: Call): unknown {
  const isTraced = !operation.tracesItself && core.tracer.keeps(call.trace);
  return isTraced ? runTraced(core, operation, action, input, call) : operation.run(input, call);
}

async function runTraced(
  { tracer }: Core,
  operation: Operation,
  action: string,
  input: object,
  call: Call,
): Promise<unknown> {
  const step = tracer.begin(call.trace, {
    action,
    resource: firstResource(operation, input, call),
    payload: () => operation.payload?.(input),
  });
  call.trace = step.trace;
  try {
    const output = await operation.run(input, call);
    step.end({ outcome: "ok", ids: [call.requestId, ...(operation.ids?.(output) ?? [])] }, call.tx);
    return output;
  } catch (error) {
    // A calling transaction may run again, and its owner records what becomes of the refusal.
    if (!call.tx) {
      const name = error instanceof AwsError ? error.name : "InternalFailure";
      step.end({ outcome: "refused", error: name, reason: messageOf(error), ids: [call.requestId] });
    }
    throw error;
  }
}

function firstResource(operation: Operation, input: object, call: Call): string {
  try {
    return operation.resources(input, call)[0] ?? "*";
  } catch (error) {
    // The operation refuses a malformed name itself, in its own order of checks.
    if (error instanceof AwsError) return "*";
    throw error;
  }
}
