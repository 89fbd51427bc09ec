import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { wakeThrottled } from "../async/backlog.ts";
import { MAX_UNZIPPED_BYTES } from "../code/archive.ts";
import { MAX_ZIPPED_BYTES } from "../code/upload.ts";
import { checkUnreservedMinimum, totalProvisioned } from "../concurrency/rules.ts";
import { changeFunction, refOf, requireFunction } from "../configuration/lookup.ts";
import type { Serves } from "../context.ts";
import { functionNotFound, invalidParameter } from "../errors.ts";
import { LATEST, type LambdaFunction } from "../model.ts";
import { type FunctionRef, functionArn } from "../names.ts";

const TOTAL_CODE_BYTES = 80_530_636_800;

export const putFunctionConcurrency: Serves<"PutFunctionConcurrency"> = async (context, input, call) => {
  const reserved = input.ReservedConcurrentExecutions;
  checkConstraints([["reservedConcurrentExecutions", reserved, { min: 0 }]]);
  const ref = unqualifiedRef(input, call);
  const reserve = async (fn: LambdaFunction, tx: Tx): Promise<void> => {
    if (reserved < totalProvisioned(fn)) {
      throw invalidParameter(
        ` ReservedConcurrentExecutions  ${reserved} should not be lower than function's total provisioned concurrency [${totalProvisioned(fn)}].`,
      );
    }
    if (fn.reserved !== 0) fn.reservedBeforeThrottle = fn.reserved;
    fn.reserved = reserved;
    await checkUnreservedMinimum(context.functions, tx, fn, "ReservedConcurrentExecutions");
    await wakeThrottled(context.core, tx, fn);
  };
  await changeFunction(context, ref, call, reserve, () => functionNotFound(functionArn(ref, LATEST)));
  return { ReservedConcurrentExecutions: reserved };
};

export const getFunctionConcurrency: Serves<"GetFunctionConcurrency"> = async ({ functions }, input, call) => {
  return { ReservedConcurrentExecutions: (await requireFunction(functions, refOf(input, call), call.tx)).reserved };
};

export const deleteFunctionConcurrency: Serves<"DeleteFunctionConcurrency"> = (context, input, call) => {
  return changeFunction(context, unqualifiedRef(input, call), call, async (fn, tx) => {
    fn.reserved = undefined;
    await wakeThrottled(context.core, tx, fn);
  });
};

export const getAccountSettings: Serves<"GetAccountSettings"> = async ({ core, functions, packages }, _input, call) => {
  const reader = call.tx ?? core.db;
  const { quota, unreserved } = await functions.readLimits(reader, call.region);
  return {
    AccountLimit: {
      TotalCodeSize: TOTAL_CODE_BYTES,
      CodeSizeUnzipped: MAX_UNZIPPED_BYTES,
      CodeSizeZipped: MAX_ZIPPED_BYTES,
      ConcurrentExecutions: quota,
      UnreservedConcurrentExecutions: Math.max(0, unreserved),
    },
    AccountUsage: {
      TotalCodeSize: await packages.totalBytes(reader, call.region),
      FunctionCount: await functions.count(reader, call.region),
    },
  };
};

function unqualifiedRef(input: { FunctionName: string }, call: Call): FunctionRef {
  const ref = refOf(input, call);
  if (ref.qualifier === undefined) return ref;
  throw invalidParameter(
    "This operation is permitted on Lambda functions only. Aliases and versions do not support this operation. Please specify either a function name or an unqualified function ARN.",
  );
}
