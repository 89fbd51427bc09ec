import { AwsError } from "../../../core/errors.ts";
import { MINUTE_MS } from "../../../core/time/clock.ts";
import { TemplateError } from "../../../deploy/template/location.ts";
import type { Serves } from "../context.ts";
import { forecast } from "../engine/forecast.ts";
import { cancel, checkRemovable, enterStatus, startDeployment } from "../engine/start.ts";
import { invalid, noSuchStackNamed, wrongState } from "../errors.ts";
import { findStack, isBusy, isUpdatable, lockStacks, newStack, protectStack } from "../store/stacks.ts";
import { lacksCapability } from "../templates/summary.ts";
import type { LoadedTarget } from "../templates/target.ts";
import { checkName, cloudOf, requestFor, requireStack, targetIn } from "./requests.ts";

export const createStack: Serves<"CreateStack"> = async (core, input, call) => {
  const { StackName, OnFailure, DisableRollback, TimeoutInMinutes, ClientRequestToken: token } = input;
  checkName("stackName", StackName);
  if (OnFailure && DisableRollback !== undefined)
    throw invalid("You cannot specify both DisableRollback and OnFailure.");
  const nowMs = core.clock.nowMs();
  const stack = { ...newStack(call.region, StackName, nowMs), isProtected: input.EnableTerminationProtection ?? false };
  const onFailure = OnFailure ?? (DisableRollback ? "DO_NOTHING" : "ROLLBACK");
  const target = await targetIn(core, { ...input, DisableRollback: onFailure === "DO_NOTHING" }, stack, call);
  checkExpansion(target);
  target.settings.timeoutMinutes = TimeoutInMinutes;
  const request = requestFor(core, call, input.RoleARN, {
    ...{ targets: [target], onFailure, retainExceptOnCreate: input.RetainExceptOnCreate },
    deadlineMs: TimeoutInMinutes && nowMs + TimeoutInMinutes * MINUTE_MS,
  });
  return core.db.transact(async (tx) => {
    await lockStacks(tx);
    const existing = await findStack(tx, call.region, StackName);
    if (existing && token !== undefined && existing.token === token) return { StackId: existing.id };
    if (existing) throw new AwsError("AlreadyExistsException", `Stack [${StackName}] already exists`);
    await startDeployment(core, tx, [stack], request, token);
    return { StackId: stack.id };
  });
};

export const updateStack: Serves<"UpdateStack"> = async (core, input, call) => {
  const { ClientRequestToken: token } = input;
  const stack = await requireStack(core.db, call, input.StackName, noSuchStackNamed);
  if (token !== undefined && stack.token === token) return { StackId: stack.id };
  if (!isUpdatable(stack)) throw wrongState(stack);
  const target = await targetIn(core, input, stack, call);
  checkExpansion(target);
  const changes = await forecast(core.db, cloudOf(core, call), stack, target, core.publicEndpoint);
  if (changes.length === 0 && target.settings.digest === stack.settings.digest)
    throw invalid("No updates are to be performed.");
  const onFailure = input.DisableRollback ? "DO_NOTHING" : "ROLLBACK";
  const request = requestFor(core, call, target.settings.roleArn, {
    targets: [target],
    onFailure,
    retainExceptOnCreate: input.RetainExceptOnCreate,
  });
  return core.db.transact(async (tx) => {
    await lockStacks(tx);
    const current = await requireStack(tx, call, stack.id);
    if (!isUpdatable(current)) throw wrongState(current);
    await startDeployment(core, tx, [current], request, token);
    return { StackId: stack.id };
  });
};

export const deleteStack: Serves<"DeleteStack"> = (core, input, call) => {
  const { StackName, RetainResources: retain = [], DeletionMode } = input;
  return core.db.transact(async (tx) => {
    await lockStacks(tx);
    const stack = await findStack(tx, call.region, StackName);
    if (!stack || stack.status === "DELETE_COMPLETE" || stack.status === "DELETE_IN_PROGRESS") return;
    const root = stack.rootId === undefined ? stack : await findStack(tx, call.region, stack.rootId);
    if (root?.isProtected)
      throw invalid(`Stack [${StackName}] cannot be deleted while TerminationProtection is enabled`);
    if (stack.status === "CREATE_IN_PROGRESS" && stack.deploymentId && !stack.parentId)
      return cancel(core, tx, stack.deploymentId);
    if (isBusy(stack)) throw invalid(`Stack [${StackName}] cannot be deleted while in status ${stack.status}`);
    const force = DeletionMode === "FORCE_DELETE_STACK";
    if ((retain.length > 0 || force) && stack.status !== "DELETE_FAILED")
      throw invalid(
        `Invalid operation on stack [${stack.id}]. Resources can be retained, or a deletion forced, only when the stack is in the DELETE_FAILED state.`,
      );
    try {
      await checkRemovable(tx, [stack]);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      // AWS takes the request, and then calls the deletion off.
      await enterStatus(core, tx, stack, "DELETE_IN_PROGRESS");
      return enterStatus(core, tx, stack, stack.status, `Delete canceled. ${error.reason}`);
    }
    const request = requestFor(core, call, input.RoleARN ?? stack.settings.roleArn, { remove: true, retain, force });
    await startDeployment(core, tx, [stack], request, input.ClientRequestToken);
  });
};

export const updateTerminationProtection: Serves<"UpdateTerminationProtection"> = ({ db }, input, call) => {
  return db.transact(async (tx) => {
    await lockStacks(tx);
    const stack = await requireStack(tx, call, input.StackName, noSuchStackNamed);
    if (stack.parentId)
      throw invalid("Termination protection cannot be updated for a nested stack. Update its root stack instead.");
    if (/^DELETE_(?:COMPLETE|IN_PROGRESS)$/.test(stack.status)) throw wrongState(stack);
    await protectStack(tx, stack.id, input.EnableTerminationProtection);
    return { StackId: stack.id };
  });
};

/** Without a change set, nobody sees what a transform makes before it is deployed. */
function checkExpansion({ template, settings }: LoadedTarget): void {
  if (template.processed !== undefined && !settings.capabilities.includes("CAPABILITY_AUTO_EXPAND"))
    throw lacksCapability("CAPABILITY_AUTO_EXPAND");
}
