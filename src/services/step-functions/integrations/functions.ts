import type { Caller } from "../../../core/calls/call.ts";
import type { Slot } from "../../lambda/port.ts";
import type { Context } from "../context.ts";
import type { CallRequest, Result } from "../interpreter/frame.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  member,
  parseOrKeep,
  textToKeep,
  toJson,
  toText,
} from "../language/json.ts";
import type { ServiceResource } from "../language/resources.ts";
import { withMetadata } from "./replies.ts";

export const INVOKE: ServiceResource = {
  kind: "optimized",
  arn: "arn:aws:states:::lambda:invoke",
  service: "lambda",
  action: "invoke",
  pattern: "response",
};

const PLAIN_PARAMETERS = new Set(["FunctionName", "Qualifier", "Payload"]);

/** Whether a call needs nothing but a function and an event, and so can be made ready before it is sent. */
export function isInvocation({ resource, parameters }: CallRequest): boolean {
  if (resource.kind === "function") return true;
  if (resource.kind !== "optimized" || resource.service !== "lambda") return false;
  if (!isObject(parameters) || !parameters.FunctionName) return false;
  return Object.entries(parameters).every(
    ([name, value]) => PLAIN_PARAMETERS.has(name) || (name === "InvocationType" && value === "RequestResponse"),
  );
}

/** A Payload that is a string is taken for JSON text, if it is that. */
function payloadText(parameters: Json): string {
  const payload = member(parameters, "Payload") ?? {};
  return toJson(typeof payload === "string" ? parseOrKeep(payload) : payload);
}

export function withPayloadText(parameters: JsonObject): JsonObject {
  return { ...parameters, Payload: payloadText(parameters) };
}

function functionFailure(payload: string): Result {
  const errorType = member(parseOrKeep(payload), "errorType");
  return { failure: { error: typeof errorType === "string" ? errorType : "Lambda.Unknown", cause: payload } };
}

/** The result of `lambda:invoke`, from Invoke's reply. */
export function functionResult(reply: JsonObject, requestId: string): Result {
  const payload = toText(reply.Payload ?? "");
  if (reply.FunctionError) return functionFailure(payload);
  const headers = reply.ExecutedVersion ? { "X-Amz-Executed-Version": toText(reply.ExecutedVersion) } : undefined;
  return {
    output: withMetadata({ ...reply, Payload: parseOrKeep(payload) }, requestId, Number(reply.StatusCode), headers),
  };
}

function qualifiedName(parameters: Json): string {
  const [name, qualifier] = [toText(member(parameters, "FunctionName") ?? ""), member(parameters, "Qualifier")];
  return qualifier && !name.endsWith(`:${qualifier}`) ? `${name}:${toText(qualifier)}` : name;
}

export async function acquireFunction(
  { registry }: Context,
  { resource, parameters }: CallRequest,
  caller: Caller,
): Promise<Slot> {
  const lambda = await registry.port("lambda");
  return lambda.acquire(caller, resource.kind === "function" ? resource.arn : qualifiedName(parameters));
}

export async function invokeFunction(
  { resource, parameters, text: given, attempt }: CallRequest,
  acquiring: Promise<Slot>,
  mayProceed?: () => Promise<boolean>,
): Promise<Result | undefined> {
  const isDirect = resource.kind === "function";
  const slot = await acquiring;
  let proceeds = false;
  try {
    proceeds = (await mayProceed?.()) ?? true;
  } finally {
    if (!proceeds) slot.release();
  }
  if (!proceeds) return undefined;

  const event = Buffer.from(isDirect ? (given ?? toJson(parameters)) : payloadText(parameters));
  const { payload, functionError, executedVersion, requestId } = await slot.invoke(event, { attempt });
  const text = payload.toString();
  if (functionError) return functionFailure(text);
  if (isDirect) {
    const output = text === "" ? null : parseOrKeep(text);
    return typeof output === "string" ? { output } : { output, text: textToKeep(text) };
  }
  return functionResult({ ExecutedVersion: executedVersion, Payload: text, StatusCode: 200 }, requestId);
}
