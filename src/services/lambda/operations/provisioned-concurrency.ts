import { randomUUID } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-lambda";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { checkProvisionedVersions, checkUnreservedMinimum, totalProvisioned } from "../concurrency/rules.ts";
import { pageByQualifier } from "../configuration/listing.ts";
import { changeFunction, qualifierNotFound, refOf, requireFunction, requireVersion } from "../configuration/lookup.ts";
import { lambdaTime } from "../configuration/views.ts";
import type { Serves } from "../context.ts";
import { invalidParameter, userError } from "../errors.ts";
import { LATEST, type LambdaFunction, type ProvisionedConfig, provisionedByVersion } from "../model.ts";
import { type FunctionRef, functionArn } from "../names.ts";
import { readAllocations } from "../store/allocations.ts";

export const putProvisionedConcurrencyConfig: Serves<"PutProvisionedConcurrencyConfig"> = (context, input, call) => {
  const { core, functions } = context;
  const count = input.ProvisionedConcurrentExecutions;
  checkConstraints([["provisionedConcurrentExecutions", count, { min: 1 }]]);
  const ref = refOf(input, call);
  const put = async (fn: LambdaFunction, tx: Tx): Promise<Sdk.PutProvisionedConcurrencyConfigResponse> => {
    const isNew = !fn.provisioned.has(input.Qualifier);
    const config = { count, modifiedMs: core.clock.nowMs(), revisionId: randomUUID() };
    fn.provisioned.set(input.Qualifier, config);
    checkProvisionedVersions(fn, input.Qualifier);
    if (totalProvisioned(fn) > (fn.reserved ?? Number.POSITIVE_INFINITY)) {
      throw invalidParameter(
        "Requested Provisioned Concurrency should not be greater than the reservedConcurrentExecution for function",
      );
    }
    await checkUnreservedMinimum(functions, tx, fn, "ConcurrentExecutions");
    // The other nodes must load Lambda to take their shares.
    core.registry.announce(tx, "lambda");
    const counts = isNew
      ? { AllocatedProvisionedConcurrentExecutions: 0, AvailableProvisionedConcurrentExecutions: 0 }
      : {};
    return { ...(await describe(tx, fn, input.Qualifier, config)), ...counts, Status: "IN_PROGRESS" };
  };
  return changeFunction(context, ref, call, put, () => qualifierNotFound(ref));
};

export const getProvisionedConcurrencyConfig: Serves<"GetProvisionedConcurrencyConfig"> = async (
  { core, functions },
  input,
  call,
) => {
  const ref = publishedRef(input, call);
  const { fn } = await requireVersion(functions, ref, call.tx, () => qualifierNotFound(ref));
  const config = fn.provisioned.get(input.Qualifier);
  if (config) return describe(call.tx ?? core.db, fn, input.Qualifier, config);
  const message = "No Provisioned Concurrency Config found for this function";
  throw userError("ProvisionedConcurrencyConfigNotFoundException", 404, message);
};

export const listProvisionedConcurrencyConfigs: Serves<"ListProvisionedConcurrencyConfigs"> = async (
  { core, functions },
  input,
  call,
) => {
  const fn = await requireFunction(functions, refOf(input, call), call.tx);
  const { items, nextToken } = pageByQualifier(fn.provisioned, input, 50);
  const configs: Sdk.ProvisionedConcurrencyConfigListItem[] = [];
  for (const [qualifier, config] of items) {
    const state = await describe(call.tx ?? core.db, fn, qualifier, config);
    configs.push({ FunctionArn: functionArn(fn, qualifier), ...state });
  }
  return { ProvisionedConcurrencyConfigs: configs, NextMarker: nextToken };
};

export const deleteProvisionedConcurrencyConfig: Serves<"DeleteProvisionedConcurrencyConfig"> = async (
  context,
  input,
  call,
) => {
  const ref = publishedRef(input, call);
  const remove = (fn: LambdaFunction): boolean => fn.provisioned.delete(input.Qualifier);
  await changeFunction(context, ref, call, remove, () => qualifierNotFound(ref));
};

function publishedRef(input: { FunctionName: string; Qualifier: string }, call: Call): FunctionRef {
  if (input.Qualifier === LATEST)
    throw invalidParameter("The function resource provided must be an alias or a published version.");
  return refOf(input, call);
}

async function describe(
  reader: Reader,
  fn: LambdaFunction,
  qualifier: string,
  config: ProvisionedConfig,
): Promise<Sdk.GetProvisionedConcurrencyConfigResponse> {
  const allocations = await readAllocations(reader, fn);
  let allocated = 0;
  for (const [version, count] of provisionedByVersion(fn, qualifier)) {
    const ready = sumOf(allocations, (row) => (row.version === version ? row.ready : 0));
    allocated += Math.min(ready, count);
  }
  const isReady = allocated === config.count;
  const failure = isReady
    ? undefined
    : allocations.find((row) => row.revision_id === config.revisionId && row.failure)?.failure;
  return {
    RequestedProvisionedConcurrentExecutions: config.count,
    AllocatedProvisionedConcurrentExecutions: allocated,
    AvailableProvisionedConcurrentExecutions: allocated,
    Status: isReady ? "READY" : failure ? "FAILED" : "IN_PROGRESS",
    StatusReason: failure ?? undefined,
    LastModified: lambdaTime(config.modifiedMs).replace(/\.\d+/, ""),
  };
}
