import type { ResumeDurableExecutionRequest } from "@aws-sdk/client-lambda";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { MINUTE_MS } from "../../../core/time/clock.ts";
import type { DurableContext, Serves } from "../context.ts";
import { conflict } from "../errors.ts";
import type { Change } from "../execution/change.ts";
import { endExecution } from "../execution/endings.ts";
import { requestPause, resume } from "../execution/pausing.ts";
import { checkSize } from "../limits.ts";
import { isOpen } from "../model.ts";
import { changeExecution } from "../requests.ts";

const CLIENT_TOKEN_MS = 15 * MINUTE_MS;
const MAX_CLIENT_TOKENS = 20;

/** Stopping an execution that has ended changes nothing. */
export const stopDurableExecution: Serves<"StopDurableExecution"> = (
  context,
  { DurableExecutionArn, Error: error = {} },
  call,
) => {
  checkSize("Error object", error);
  return changeExecution(context, DurableExecutionArn, call, async (change) => {
    if (isOpen(change.execution)) await endExecution(change, { status: "STOPPED", error });
    return { StopTimestamp: new Date(change.execution.endedMs ?? change.nowMs) };
  });
};

export const deleteDurableExecution: Serves<"DeleteDurableExecution"> = (context, { DurableExecutionArn }, call) => {
  return changeExecution(context, DurableExecutionArn, call, ({ tx, execution, nowMs }) => {
    if (isOpen(execution)) throw conflict(`Cannot delete an execution that is ${execution.status}. Stop it first.`);
    tx.useReserve();
    execution.status = "DELETING";
    return { DeletionRequestTimestamp: new Date(nowMs) };
  });
};

export const pauseDurableExecution: Serves<"PauseDurableExecution"> = (context, input, call) => {
  return once(context, "pause", input, call, (change) => {
    const { status } = change.execution;
    if (status !== "RUNNING") throw conflict(`Cannot pause an execution that is ${status}.`);
    requestPause(change, input.ExecutionTimeoutPaused ?? true, input.Reason);
  });
};

export const resumeDurableExecution: Serves<"ResumeDurableExecution"> = (context, input, call) => {
  return once(context, "resume", input, call, (change) => {
    const { status, pause } = change.execution;
    if (!pause) throw conflict(`Cannot resume an execution that is ${status}.`);
    resume(change, input.Reason);
  });
};

/** Skips a request whose client token was used a short while ago. */
function once(
  context: DurableContext,
  action: string,
  { DurableExecutionArn, ClientToken, Reason }: Input<ResumeDurableExecutionRequest>,
  call: Call,
  body: (change: Change) => void,
): Promise<void> {
  checkConstraints([
    ["clientToken", ClientToken, { min: 1, max: 64 }],
    ["reason", Reason, { max: 32_768, sensitive: true }],
  ]);
  return changeExecution(context, DurableExecutionArn, call, (change) => {
    const { execution, nowMs } = change;
    const recent = new Map(execution.clientTokens?.filter(([, atMs]) => nowMs - atMs < CLIENT_TOKEN_MS));
    const token = `${action} ${ClientToken}`;
    if (recent.has(token)) return;
    body(change);
    if (ClientToken) execution.clientTokens = [...recent.set(token, nowMs)].slice(-MAX_CLIENT_TOKENS);
  });
}
