// What the SDK calls from inside the function.
import type {
  CheckpointDurableExecutionRequest,
  CheckpointDurableExecutionResponse,
  Operation,
} from "@aws-sdk/client-lambda";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { encodeToken } from "../../../core/aws/paging.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Serves } from "../context.ts";
import { invalidToken } from "../errors.ts";
import type { Change } from "../execution/change.ts";
import { completePause } from "../execution/pausing.ts";
import { checkUpdates } from "../execution/update-rules.ts";
import { applyUpdates } from "../execution/updates.ts";
import { isOpen } from "../model.ts";
import { checkpointToken, isTokenOf } from "../names.ts";
import { changeExecution, pageRequest, requireExecution } from "../requests.ts";
import { changedOperations, readState } from "../store/operations.ts";
import { decodeRecord } from "../store/records.ts";

export const checkpointDurableExecution: Serves<"CheckpointDurableExecution"> = (context, input, call) => {
  checkConstraints([["clientToken", input.ClientToken, { min: 1, max: 64 }]]);
  checkUpdates(input.Updates ?? []);
  return changeExecution(context, input.DurableExecutionArn, call, (change) => checkpoint(change, input), invalidToken);
};

async function checkpoint(
  change: Change,
  { CheckpointToken: token, ClientToken: clientToken, Updates = [] }: Input<CheckpointDurableExecutionRequest>,
): Promise<CheckpointDurableExecutionResponse> {
  const { tx, execution } = change;
  const { invocation } = execution;
  if (!invocation) throw invalidToken();
  // The reply to the last checkpoint may have been lost.
  const isRepeat =
    clientToken !== undefined &&
    clientToken === invocation.last?.clientToken &&
    token === checkpointToken(invocation, invocation.checkpoints - 1);
  if (!isRepeat) {
    if (invocation.isCutOff || token !== checkpointToken(invocation, invocation.checkpoints)) throw invalidToken();
    invocation.checkpoints++;
    invocation.last = { clientToken, seenRevision: execution.seenRevision };
    await applyUpdates(change, Updates);
    completePause(change);
  }
  // A reply without a token tells the SDK to end its invocation.
  if (!isOpen(execution) || invocation.isCutOff) return { NewExecutionState: { Operations: [] } };
  await change.flush();
  execution.seenRevision = execution.revision;
  return {
    CheckpointToken: checkpointToken(invocation, invocation.checkpoints),
    NewExecutionState: { Operations: await changedOperations(tx, execution.id, invocation.last?.seenRevision ?? 0) },
  };
}

export const getDurableExecutionState: Serves<"GetDurableExecutionState"> = async (context, input, call) => {
  const { size, after } = pageRequest<[number]>(input, [0]);
  const { id, invocation } = await requireExecution(context, input.DurableExecutionArn, call);
  if (!invocation || !isTokenOf(invocation, input.CheckpointToken)) throw invalidToken();
  const { records, nextAfter } = await readState(call.tx ?? context.core.db, id, after[0], size);
  return {
    Operations: records.map((record) => decodeRecord<Operation>(record)),
    NextMarker: nextAfter === undefined ? undefined : encodeToken([nextAfter]),
  };
};
