import { regionOfArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { DurableContext, Serves } from "../context.ts";
import { callbackClosed } from "../errors.ts";
import type { Change } from "../execution/change.ts";
import { callbackDueMs } from "../execution/deadlines.ts";
import { endOperation } from "../execution/endings.ts";
import { checkSize, MAX_PAYLOAD_BYTES } from "../limits.ts";
import { type Ending, isOpen, type StoredOperation } from "../model.ts";
import { parseCallbackId } from "../names.ts";
import { changeExecution } from "../requests.ts";

export const sendDurableExecutionCallbackSuccess: Serves<"SendDurableExecutionCallbackSuccess"> = (
  context,
  { CallbackId, Result },
  call,
) => {
  checkConstraints([["result", Result, { max: MAX_PAYLOAD_BYTES, sensitive: true }]]);
  const result = Result?.length ? Buffer.from(Result).toString() : undefined;
  return answer(context, CallbackId, call, { status: "SUCCEEDED", result });
};

export const sendDurableExecutionCallbackFailure: Serves<"SendDurableExecutionCallbackFailure"> = (
  context,
  { CallbackId, Error: error = {} },
  call,
) => {
  checkSize("Error object", error);
  return answer(context, CallbackId, call, { status: "FAILED", error });
};

export const sendDurableExecutionCallbackHeartbeat: Serves<"SendDurableExecutionCallbackHeartbeat"> = (
  context,
  { CallbackId },
  call,
) => {
  return changeCallback(context, CallbackId, call, (change, stored) => {
    stored.dueMs = callbackDueMs(stored, change.nowMs);
    change.keep(stored);
  });
};

function answer(context: DurableContext, callbackId: string, call: Call, ending: Ending): Promise<void> {
  return changeCallback(context, callbackId, call, (change, stored) => {
    endOperation(change, stored, ending);
    change.wake();
  });
}

function changeCallback(
  context: DurableContext,
  callbackId: string,
  call: Call,
  body: (change: Change, stored: StoredOperation) => void,
): Promise<void> {
  const { arn, operationId } = parseCallbackId(callbackId);
  if (regionOfArn(arn) !== call.region) throw callbackClosed();
  const ifWaiting = async (change: Change): Promise<void> => {
    const stored = await change.operation(operationId);
    const isWaiting =
      stored?.operation.Status === "STARTED" && stored.operation.CallbackDetails?.CallbackId === callbackId;
    if (!isWaiting || !isOpen(change.execution)) throw callbackClosed();
    body(change, stored);
  };
  return changeExecution(context, arn, call, ifWaiting, callbackClosed);
}
