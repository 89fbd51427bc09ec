import type * as Sdk from "@aws-sdk/client-lambda";
import { parseArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { targetExists } from "../../../core/delivery/target-exists.ts";
import type { AwsError } from "../../../core/errors.ts";
import { pageByQualifier } from "../configuration/listing.ts";
import { changeFunction, refOf, requireVersion } from "../configuration/lookup.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { invalidParameter, notFound } from "../errors.ts";
import { type InvokeConfig, LATEST, type LambdaFunction } from "../model.ts";
import { type FunctionRef, parseFunctionRef, qualifiedArn, REGION_PATTERN, whole } from "../names.ts";

type ConfigInput = Input<Sdk.PutFunctionEventInvokeConfigRequest | Sdk.UpdateFunctionEventInvokeConfigRequest>;

const DESTINATION = whole(
  String.raw`$|kafka://([^.]([a-zA-Z0-9\-_.]{0,248}))|arn:(aws[a-zA-Z0-9-]*):([a-zA-Z0-9\-])+:(${REGION_PATTERN})?:(\d{12})?:(.*)`,
);

export const putFunctionEventInvokeConfig: Serves<"PutFunctionEventInvokeConfig"> = (context, input, call) => {
  return store(context, input, call, () => undefined);
};

export const updateFunctionEventInvokeConfig: Serves<"UpdateFunctionEventInvokeConfig"> = (context, input, call) => {
  return store(context, input, call, requireConfig);
};

export const getFunctionEventInvokeConfig: Serves<"GetFunctionEventInvokeConfig"> = async (context, input, call) => {
  const ref = refOf(input, call);
  return describe(ref, requireConfig(await context.functions.find(ref, call.tx), ref));
};

export const listFunctionEventInvokeConfigs: Serves<"ListFunctionEventInvokeConfigs"> = async (
  { functions },
  input,
  call,
) => {
  const { fn } = await requireVersion(functions, refOf(input, call), call.tx, noFunction);
  const { items, nextToken } = pageByQualifier(fn.invokeConfigs, input, 50);
  const configs = items.map(([qualifier, config]) => describe({ ...fn, qualifier }, config));
  return { FunctionEventInvokeConfigs: configs, NextMarker: nextToken };
};

export const deleteFunctionEventInvokeConfig: Serves<"DeleteFunctionEventInvokeConfig"> = (context, input, call) => {
  const ref = refOf(input, call);
  const remove = (fn: LambdaFunction): void => {
    if (!fn.invokeConfigs.delete(ref.qualifier ?? LATEST)) throw noConfig(ref);
  };
  return changeFunction(context, ref, call, remove, () => noConfig(ref));
};

async function store(
  context: LambdaContext,
  input: ConfigInput,
  call: Call,
  baseOf: (fn: LambdaFunction, ref: FunctionRef) => InvokeConfig | undefined,
): Promise<Sdk.FunctionEventInvokeConfig> {
  const { MaximumRetryAttempts: maxRetries, MaximumEventAgeInSeconds: maxAgeSeconds } = input;
  const { OnSuccess, OnFailure } = input.DestinationConfig ?? {};
  checkConstraints([
    ["maximumRetryAttempts", maxRetries, { min: 0, max: 2 }],
    ["maximumEventAgeInSeconds", maxAgeSeconds, { min: 60, max: 21_600 }],
    ["destinationConfig.onSuccess.destination", OnSuccess?.Destination, { max: 350, pattern: DESTINATION }],
    ["destinationConfig.onFailure.destination", OnFailure?.Destination, { max: 350, pattern: DESTINATION }],
  ]);
  const ref = refOf(input, call);
  if (maxRetries === undefined && maxAgeSeconds === undefined && !input.DestinationConfig) {
    throw invalidParameter("You must specify at least one of error handling or destination setting.");
  }
  baseOf((await requireVersion(context.functions, ref, call.tx, noFunction)).fn, ref);
  // Before the transaction, since a bucket may be on another server.
  await checkDestinations(context, call, ref, OnSuccess?.Destination, OnFailure?.Destination);
  const change = (fn: LambdaFunction): Sdk.FunctionEventInvokeConfig => {
    const base = baseOf(fn, ref);
    const config: InvokeConfig = {
      maxRetries: maxRetries ?? base?.maxRetries,
      maxAgeSeconds: maxAgeSeconds ?? base?.maxAgeSeconds,
      onSuccess: OnSuccess ? OnSuccess.Destination || undefined : base?.onSuccess,
      onFailure: OnFailure ? OnFailure.Destination || undefined : base?.onFailure,
      modifiedMs: context.core.clock.nowMs(),
    };
    if (fn.latest.settings.DurableConfig && (config.onSuccess || config.onFailure)) {
      throw invalidParameter("Durable functions do not support destinations. Use a dead-letter queue.");
    }
    fn.invokeConfigs.set(ref.qualifier ?? LATEST, config);
    return describe(ref, config);
  };
  return changeFunction(context, ref, call, change, noFunction);
}

async function checkDestinations(
  { core, functions }: LambdaContext,
  call: Call,
  ref: FunctionRef,
  onSuccess = "",
  onFailure = "",
): Promise<void> {
  for (const arn of [onSuccess, onFailure].filter(Boolean)) {
    const { service, region = "" } = parseArn(arn) ?? {};
    const invalid = (): AwsError => invalidParameter(`The destination ARN ${arn} is invalid.`);
    if (service === "lambda") {
      const target = parseFunctionRef(region, arn);
      if (qualifiedArn(target) === qualifiedArn(ref)) {
        throw invalidParameter("You can't specify the function as a destination for itself.");
      }
      await requireVersion(functions, target, call.tx, invalid);
    } else if (service === "sqs" || service === "sns") {
      if (arn.endsWith(".fifo") || !(await targetExists(core, arn, call))) throw invalid();
    } else if (service === "events" || (service === "s3" && arn !== onSuccess)) {
      if (!(await targetExists(core, arn, call))) throw invalid();
    } else {
      const shown = (kind: string, one: string): string => (one ? `${kind}(destination=${one})` : "null");
      throw invalidParameter(
        `The provided destination config DestinationConfig(onSuccess=${shown("OnSuccess", onSuccess)}, onFailure=${shown("OnFailure", onFailure)}) is invalid.`,
      );
    }
  }
}

function noFunction(): AwsError {
  return notFound("The function doesn't exist.");
}

function noConfig(ref: FunctionRef): AwsError {
  return notFound(`The function ${qualifiedArn(ref)} doesn't have an EventInvokeConfig`);
}

function requireConfig(fn: LambdaFunction | undefined, ref: FunctionRef): InvokeConfig {
  const config = fn?.invokeConfigs.get(ref.qualifier ?? LATEST);
  if (!config) throw noConfig(ref);
  return config;
}

function describe(ref: FunctionRef, config: InvokeConfig): Sdk.FunctionEventInvokeConfig {
  return {
    FunctionArn: qualifiedArn(ref),
    LastModified: new Date(config.modifiedMs),
    MaximumRetryAttempts: config.maxRetries,
    MaximumEventAgeInSeconds: config.maxAgeSeconds,
    DestinationConfig: { OnSuccess: { Destination: config.onSuccess }, OnFailure: { Destination: config.onFailure } },
  };
}
