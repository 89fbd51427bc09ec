import { randomBytes } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-lambda";
import { checkConstraints, constraintError } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { pageByQualifier } from "../configuration/listing.ts";
import { changeFunction, refOf, requireFunction } from "../configuration/lookup.ts";
import { memberViolation } from "../configuration/settings.ts";
import type { Serves } from "../context.ts";
import { conflict, invalidParameter, notFound } from "../errors.ts";
import { LATEST, type LambdaFunction, type UrlConfig } from "../model.ts";
import { type FunctionKey, type FunctionRef, functionArn, isVersionNumber, refArn, whole } from "../names.ts";
import { URL_ROUTE } from "../routes.ts";

const URL_QUALIFIER = whole("((?!^\\d+$)^[0-9a-zA-Z-_]+$)");

export const createFunctionUrlConfig: Serves<"CreateFunctionUrlConfig"> = (context, input, call) => {
  const ref = urlRef(input, call);
  const { qualifier = LATEST } = ref;
  return changeFunction(context, ref, call, async (fn, tx) => {
    if (fn.urls.has(qualifier)) {
      throw conflict(
        `Failed to create function url config for [functionArn = ${refArn(ref)}]. Error message:  FunctionUrlConfig exists for this Lambda function`,
      );
    }
    const nowMs = context.core.clock.nowMs();
    const config: UrlConfig = {
      id: randomBytes(16).toString("hex"),
      authType: input.AuthType,
      invokeMode: input.InvokeMode ?? "BUFFERED",
      cors: unlessEmpty(input.Cors),
      createdMs: nowMs,
      modifiedMs: nowMs,
    };
    fn.urls.set(qualifier, config);
    await context.functions.addUrl(tx, fn, qualifier, config.id);
    return describe(fn, qualifier, config, call);
  });
};

export const updateFunctionUrlConfig: Serves<"UpdateFunctionUrlConfig"> = (context, input, call) => {
  const ref = urlRef(input, call);
  return changeFunction(context, ref, call, (fn) => {
    const config = requireUrl(fn, ref);
    config.authType = input.AuthType ?? config.authType;
    config.invokeMode = input.InvokeMode ?? config.invokeMode;
    config.cors = unlessEmpty(input.Cors ?? config.cors);
    config.modifiedMs = context.core.clock.nowMs();
    return describe(fn, ref.qualifier ?? LATEST, config, call);
  });
};

export const getFunctionUrlConfig: Serves<"GetFunctionUrlConfig"> = async ({ functions }, input, call) => {
  const ref = urlRef(input, call);
  return describe(ref, ref.qualifier ?? LATEST, requireUrl(await functions.find(ref, call.tx), ref), call);
};

export const listFunctionUrlConfigs: Serves<"ListFunctionUrlConfigs"> = async ({ functions }, input, call) => {
  const fn = await requireFunction(functions, refOf(input, call), call.tx);
  const { items, nextToken } = pageByQualifier(fn.urls, input, 50);
  return { FunctionUrlConfigs: items.map((entry) => describe(fn, ...entry, call)), NextMarker: nextToken };
};

export const deleteFunctionUrlConfig: Serves<"DeleteFunctionUrlConfig"> = (context, input, call) => {
  const ref = urlRef(input, call);
  const remove = async (fn: LambdaFunction, tx: Tx): Promise<void> => {
    if (!fn.urls.delete(ref.qualifier ?? LATEST)) throw notFound();
    await context.functions.deleteUrl(tx, fn, ref.qualifier ?? LATEST);
  };
  return changeFunction(context, ref, call, remove, () => notFound());
};

function urlRef(input: Input<Sdk.UpdateFunctionUrlConfigRequest>, call: Call): FunctionRef {
  const cors = input.Cors;
  checkConstraints([
    ["qualifier", input.Qualifier, { min: 1, max: 128, pattern: URL_QUALIFIER }],
    ["authType", input.AuthType, { oneOf: ["NONE", "AWS_IAM"] }],
    ["invokeMode", input.InvokeMode, { oneOf: ["BUFFERED", "RESPONSE_STREAM"] }],
    ["cors.allowHeaders", cors?.AllowHeaders, { max: 100 }],
    ["cors.allowMethods", cors?.AllowMethods, { max: 6 }],
    ["cors.allowOrigins", cors?.AllowOrigins, { max: 100 }],
    ["cors.exposeHeaders", cors?.ExposeHeaders, { max: 100 }],
    ["cors.maxAge", cors?.MaxAge, { min: 0, max: 86_400 }],
  ]);
  const violations = [
    ...itemViolations("cors.allowMethods", cors?.AllowMethods, 6),
    ...itemViolations("cors.allowOrigins", cors?.AllowOrigins, 253),
  ];
  if (violations.length > 0) throw constraintError(violations);
  const values = [cors?.AllowHeaders, cors?.AllowMethods, cors?.AllowOrigins, cors?.ExposeHeaders].flatMap(
    (list) => list ?? [],
  );
  if (!values.every((value) => /^[!-~]{1,1024}$/.test(value))) {
    throw invalidParameter("A CORS value must have 1 to 1024 printable ASCII characters, and no space.");
  }
  const ref = refOf(input, call);
  if (isVersionNumber(ref.qualifier ?? ""))
    throw invalidParameter("A function URL can be for $LATEST or an alias, not for a version.");
  return ref;
}

function itemViolations(path: string, items: string[] | undefined, maxLength: number): string[] {
  if (!items?.some((item) => item.length > maxLength)) return [];
  const rule = `Member must satisfy constraint: [Member must have length less than or equal to ${maxLength}]`;
  return [memberViolation(path, `[${items.join(", ")}]`, rule)];
}

function requireUrl(fn: LambdaFunction | undefined, { qualifier = LATEST }: FunctionRef): UrlConfig {
  const config = fn?.urls.get(qualifier);
  if (!config) throw notFound();
  return config;
}

function unlessEmpty(cors: Sdk.Cors | undefined): Sdk.Cors | undefined {
  return cors && Object.keys(cors).length > 0 ? cors : undefined;
}

function describe(fn: FunctionKey, qualifier: string, config: UrlConfig, call: Call): Sdk.FunctionUrlConfig {
  return {
    FunctionUrl: `${call.origin}${URL_ROUTE}${config.id}/`,
    FunctionArn: functionArn(fn, qualifier === LATEST ? undefined : qualifier),
    AuthType: config.authType,
    InvokeMode: config.invokeMode,
    Cors: config.cors,
    CreationTime: new Date(config.createdMs).toISOString(),
    LastModifiedTime: new Date(config.modifiedMs).toISOString(),
  };
}
