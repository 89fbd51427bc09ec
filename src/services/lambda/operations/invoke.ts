import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import type * as Sdk from "@aws-sdk/client-lambda";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { refOf } from "../configuration/lookup.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { unsupported } from "../errors.ts";
import { errorFields } from "../execution/outcome.ts";
import { checkedEvent, decodeClientContext, MAX_ASYNC_BYTES, MAX_SYNC_BYTES } from "../invocation/payload.ts";
import { noteRefusal } from "../invocation/steps.ts";
import { writeWithBackpressure } from "../invocation/streams.ts";
import { arnOfName } from "../names.ts";
import type { InvocationResult, InvokeOptions, Slot } from "../port.ts";

const TYPES = ["Event", "RequestResponse", "DryRun"];
const LOG_TYPES = ["None", "Tail"];

export async function invoke(
  context: LambdaContext,
  input: Input<Sdk.InvocationRequest>,
  call: Call,
): Promise<Sdk.InvocationResponse> {
  const admitted = await admit(context, input, call, TYPES);
  if ("StatusCode" in admitted) return admitted;
  const result = await admitted.slot.invoke(admitted.event, admitted.options).catch((error) => {
    // A durable execution outlives the server. Its caller can attach to it again by its name.
    const isCutOff = error instanceof Error && error.name === "AbortError" && call.protocol !== "internal";
    throw isCutOff ? new AwsError("ServiceException", "The server is stopping.", { status: 500 }) : error;
  });
  return {
    StatusCode: 200,
    FunctionError: result.functionError,
    LogResult: result.logTail?.toString("base64"),
    Payload: result.payload,
    ExecutedVersion: result.executedVersion,
    DurableExecutionArn: result.durableExecutionArn,
  };
}

export const invokeAsync: Serves<"InvokeAsync"> = async (context, input, call) => {
  await invoke(context, { FunctionName: input.FunctionName, InvocationType: "Event", Payload: input.InvokeArgs }, call);
  return { Status: 202 };
};

export const invokeWithResponseStream: Serves<"InvokeWithResponseStream"> = async (context, input, call) => {
  const admitted = await admit(context, input, call, TYPES.slice(1));
  if ("StatusCode" in admitted) return admitted;
  const { slot, event, options, version } = admitted;
  const events = new PassThrough({ objectMode: true, highWaterMark: 4 });
  // As on AWS, the function runs to its end even if the caller has gone.
  const hangUp = call.hangUp();
  if (hangUp.aborted) events.destroy();
  hangUp.addEventListener("abort", () => events.destroy());
  const write = (Payload: Buffer): Promise<void> | undefined =>
    writeWithBackpressure(events, { PayloadChunk: { Payload } });
  await new Promise<void>((begin, reject) => {
    const complete = (result: InvocationResult): void => {
      if (result.contentType === undefined || result.functionError) void write(result.payload);
      events.end(completion(result));
      begin();
    };
    slot.invoke(event, { ...options, sink: { start: () => begin(), write } }).then(complete, (error) => {
      events.destroy();
      reject(error);
    });
  });
  return { StatusCode: 200, ExecutedVersion: version, EventStream: events };
};

function completion({ functionError, payload, logTail }: InvocationResult): Sdk.InvokeWithResponseStreamResponseEvent {
  const { errorType = functionError, errorMessage } = functionError ? errorFields(payload) : {};
  return {
    InvokeComplete: { ErrorCode: errorType, ErrorDetails: errorMessage, LogResult: logTail?.toString("base64") },
  };
}

/** All that comes before the function runs. Gives the reply for a dry run, or for an event that it has queued. */
async function admit(
  { core, invoker, asyncInvoker, json }: LambdaContext,
  input: Input<Sdk.InvocationRequest>,
  call: Call,
  types: string[],
): Promise<
  | { slot: Slot; event: Buffer; options: InvokeOptions; version: string }
  | { StatusCode: number; DurableExecutionArn?: string }
> {
  try {
    const ref = refOf(input, call);
    const options = optionsOf(input, call, types);
    const isAsync = input.InvocationType === "Event";
    const event = await checkedEvent(json, input.Payload, isAsync ? MAX_ASYNC_BYTES : MAX_SYNC_BYTES, call.tx);
    const callee = await invoker.callees.resolve(ref, call.tx);
    if (input.InvocationType === "DryRun") return { StatusCode: 204 };
    if (!isAsync)
      return { slot: await invoker.acquire(callee, call.trace), event, options, version: callee.version.version };
    // A service may send several events under one request id of its own.
    const requestId = call.protocol === "internal" ? randomUUID() : call.requestId;
    if (callee.version.settings.DurableConfig) {
      const name = input.DurableExecutionName;
      const DurableExecutionArn = await asyncInvoker.startExecution(callee, event, requestId, name, call);
      return { StatusCode: 202, DurableExecutionArn };
    }
    await asyncInvoker.accept(callee, event, requestId, call);
    return { StatusCode: 202 };
  } catch (error) {
    const resource = arnOfName(call.region, input.FunctionName, input.Qualifier);
    noteRefusal(core, call, { resource, payload: input.Payload, ids: [call.requestId] }, error);
    throw error;
  }
}

function optionsOf(input: Input<Sdk.InvocationRequest>, call: Call, types: string[]): InvokeOptions {
  checkConstraints([
    ["invocationType", input.InvocationType, { oneOf: types }],
    ["logType", input.LogType, { oneOf: LOG_TYPES }],
  ]);
  if (input.TenantId) throw unsupported("tenant isolation");
  return {
    requestId: call.requestId,
    clientContext: decodeClientContext(input.ClientContext),
    keepTail: input.LogType === "Tail",
    durableExecutionName: input.DurableExecutionName,
  };
}
