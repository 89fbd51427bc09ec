// The small settings that have operations of their own.
import type * as Sdk from "@aws-sdk/client-lambda";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { changeFunction, refOf, requireFunction, requireVersion } from "../configuration/lookup.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import { LATEST } from "../model.ts";
import { REGION_PATTERN, refArn, whole } from "../names.ts";

const RUNTIME_VERSION = whole(`arn:(aws[a-zA-Z-]*):lambda:${REGION_PATTERN}::runtime:.+`);

export const putFunctionRecursionConfig: Serves<"PutFunctionRecursionConfig"> = (context, input, call) => {
  checkConstraints([["recursiveLoop", input.RecursiveLoop, { oneOf: ["Terminate", "Allow"] }]]);
  return changeFunction(context, refOf(input, call), call, (fn) => {
    fn.allowsRecursion = input.RecursiveLoop === "Allow";
    return { RecursiveLoop: input.RecursiveLoop };
  });
};

export const getFunctionRecursionConfig: Serves<"GetFunctionRecursionConfig"> = async ({ functions }, input, call) => {
  const fn = await requireFunction(functions, refOf(input, call), call.tx);
  return { RecursiveLoop: fn.allowsRecursion ? "Allow" : "Terminate" };
};

export const putRuntimeManagementConfig: Serves<"PutRuntimeManagementConfig"> = (context, input, call) => {
  const { UpdateRuntimeOn, RuntimeVersionArn } = input;
  checkConstraints([
    ["updateRuntimeOn", UpdateRuntimeOn, { oneOf: ["Auto", "Manual", "FunctionUpdate"] }],
    ["runtimeVersionArn", RuntimeVersionArn, { min: 26, max: 2048, pattern: RUNTIME_VERSION }],
  ]);
  if (UpdateRuntimeOn === "Manual" && !RuntimeVersionArn) {
    throw invalidParameter("RuntimeVersionArn is required when UpdateRuntimeOn is Manual.");
  }
  const ref = refOf(input, call);
  return changeFunction(context, ref, call, (fn) => {
    fn.runtimeManagement.set(ref.qualifier ?? LATEST, {
      updateOn: UpdateRuntimeOn,
      runtimeVersionArn: RuntimeVersionArn,
    });
    return { FunctionArn: refArn(ref), UpdateRuntimeOn, RuntimeVersionArn };
  });
};

export const getRuntimeManagementConfig: Serves<"GetRuntimeManagementConfig"> = async ({ functions }, input, call) => {
  const ref = refOf(input, call);
  const { fn } = await requireVersion(functions, ref, call.tx);
  const stored = fn.runtimeManagement.get(ref.qualifier ?? LATEST);
  return {
    FunctionArn: refArn(ref),
    UpdateRuntimeOn: stored?.updateOn ?? "Auto",
    RuntimeVersionArn: stored?.runtimeVersionArn,
  };
};

/** No function is signed here. Terraform asks about each one all the same. */
export async function getFunctionCodeSigningConfig(
  { functions }: LambdaContext,
  input: Input<Sdk.GetFunctionCodeSigningConfigRequest>,
  call: Call,
): Promise<Partial<Sdk.GetFunctionCodeSigningConfigResponse>> {
  return { FunctionName: (await requireFunction(functions, refOf(input, call), call.tx)).name };
}
