// Finding and changing functions, with the errors that most operations share.

import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { targetExists } from "../../../core/delivery/target-exists.ts";
import type { AwsError } from "../../../core/errors.ts";
import type { Core } from "../../../core/service.ts";
import type { LambdaContext } from "../context.ts";
import { aliasNotFound, functionNotFound, invalidParameter } from "../errors.ts";
import type { FunctionVersion, LambdaFunction } from "../model.ts";
import { type FunctionRef, isVersionNumber, parseFunctionRef, refArn } from "../names.ts";
import type { FunctionStore } from "../store/functions.ts";
import type { SettingsInput } from "./settings.ts";

export function refOf(input: { FunctionName: string; Qualifier?: string | undefined }, call: Call): FunctionRef {
  return parseFunctionRef(call.region, input.FunctionName, input.Qualifier);
}

/** AWS words a missing qualifier by what it looks like. */
export function qualifierNotFound(ref: FunctionRef): AwsError {
  const isAlias = ref.qualifier !== undefined && !isVersionNumber(ref.qualifier) && !ref.qualifier.includes("$");
  return (isAlias ? aliasNotFound : functionNotFound)(refArn(ref));
}

export async function requireFunction(functions: FunctionStore, ref: FunctionRef, tx?: Tx): Promise<LambdaFunction> {
  const fn = await functions.find(ref, tx);
  if (!fn) throw functionNotFound(refArn(ref));
  return fn;
}

export async function requireVersion(
  functions: FunctionStore,
  ref: FunctionRef,
  tx?: Tx,
  missing = (): AwsError => functionNotFound(refArn(ref)),
): Promise<{ fn: LambdaFunction; version: FunctionVersion }> {
  const fn = await functions.find(ref, tx);
  const version = fn && (await functions.findQualified(fn, ref.qualifier, tx));
  if (!fn || !version) throw missing();
  return { fn, version };
}

/** Runs `change` on a locked copy of the function, and saves it. The function and the ref's qualifier must exist. */
export function changeFunction<Result>(
  { core, functions }: LambdaContext,
  ref: FunctionRef,
  call: Call,
  change: (fn: LambdaFunction, tx: Tx) => Result | Promise<Result>,
  missing = (_exists: "function" | "nothing"): AwsError => functionNotFound(refArn(ref)),
): Promise<Result> {
  return core.db.transact(async (tx) => {
    const fn = await functions.lock(tx, ref);
    if (!fn) throw missing("nothing");
    if (!(await functions.findQualified(fn, ref.qualifier, tx))) throw missing("function");
    const result = await change(fn, tx);
    await functions.save(tx, fn);
    return result;
  }, call.tx);
}

export async function requireDeadLetterTarget(core: Core, input: SettingsInput, call: Call): Promise<void> {
  const arn = input.DeadLetterConfig?.TargetArn;
  if (arn && !(await targetExists(core, arn, call))) {
    throw invalidParameter("Invalid dead letter queue ARN: The resource specified by the TargetArn does not exist.");
  }
}
