// The operations that stop a deployment, or take up one that ended half way.
import type * as Sdk from "@aws-sdk/client-cloudformation";
import type { Call } from "../../../core/calls/call.ts";
import type { Core } from "../../../core/service.ts";
import type { Serves } from "../context.ts";
import { cancel, enqueue, enterStatus } from "../engine/start.ts";
import { invalid, noSuchStackNamed } from "../errors.ts";
import { readDeployment, saveProgress } from "../store/deployments.ts";
import { lockStacks } from "../store/stacks.ts";
import { requireStack } from "./requests.ts";

export const cancelUpdateStack: Serves<"CancelUpdateStack"> = (core, input, call) => {
  return core.db.transact(async (tx) => {
    const { status, deploymentId } = await requireStack(tx, call, input.StackName, noSuchStackNamed);
    if (status !== "UPDATE_IN_PROGRESS" || !deploymentId)
      throw invalid("CancelUpdateStack cannot be called from current stack status");
    await cancel(core, tx, deploymentId);
  });
};

export const rollbackStack: Serves<"RollbackStack"> = async (core, input, call) => {
  return {
    StackId: await rollBackAgain(core, call, input.StackName, "RollbackStack", ["CREATE_FAILED", "UPDATE_FAILED"]),
  };
};

export const continueUpdateRollback: Serves<"ContinueUpdateRollback"> = async (core, input, call) => {
  await rollBackAgain(
    core,
    call,
    input.StackName,
    "ContinueUpdateRollback",
    ["UPDATE_ROLLBACK_FAILED"],
    input.ResourcesToSkip,
  );
  return {};
};

function rollBackAgain(
  core: Core,
  call: Call,
  name: string,
  operation: string,
  from: Sdk.StackStatus[],
  skipped: string[] = [],
): Promise<string> {
  return core.db.transact(async (tx) => {
    await lockStacks(tx);
    const { id, status, parentId, deploymentId = "" } = await requireStack(tx, call, name, noSuchStackNamed);
    const deployment = await readDeployment(tx, deploymentId);
    if (!from.includes(status) || parentId || !deployment?.request)
      throw invalid(`${operation} cannot be called from current stack status`);
    for (const [stackId, { isNew }] of Object.entries(deployment.progress.stacks)) {
      const stack = await requireStack(tx, { ...call, region: stackId.split(":")[3] ?? "" }, stackId);
      if (stack.status.endsWith("_FAILED"))
        await enterStatus(core, tx, stack, isNew ? "ROLLBACK_IN_PROGRESS" : "UPDATE_ROLLBACK_IN_PROGRESS");
    }
    // A resource of a nested stack is written with that stack's name in front.
    const passOver = skipped.map((one) => one.replace(/.*\./, ""));
    await saveProgress(tx, deploymentId, { ...deployment.progress, phase: "roll back", passOver }, null);
    await enqueue(core, tx, deploymentId);
    return id;
  });
}
