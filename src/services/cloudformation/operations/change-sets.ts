import { randomUUID } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-cloudformation";
import { formatArn } from "../../../core/aws/arn.ts";
import { decodeToken, pageAfter } from "../../../core/aws/paging.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { forecast } from "../engine/forecast.ts";
import { enterStatus, startDeployment } from "../engine/start.ts";
import { badToken, invalid, noSuchStackNamed, wrongState } from "../errors.ts";
import {
  addChangeSet,
  type ChangeSet,
  changeSetNamed,
  changeSetsOf,
  removeChangeSet,
  setExecution,
  targetOf,
} from "../store/change-sets.ts";
import { findStack, isUpdatable, lockStacks, newStack, type StoredStack } from "../store/stacks.ts";
import {
  checkName,
  cloudOf,
  findChangeSet,
  requestFor,
  requireChangeSet,
  requireStack,
  settledStack,
  targetIn,
} from "./requests.ts";
import { PAGE_SIZE, parametersOf, unlessEmpty } from "./views.ts";

/** Deploy tools know these words, and take them for success. */
const NO_CHANGES =
  "The submitted information didn't contain changes. Submit different information to create a change set.";

export const createChangeSet: Serves<"CreateChangeSet"> = async (core, input, call) => {
  const { StackName, ChangeSetName: name, ChangeSetType = "UPDATE", ClientToken: token } = input;
  checkName("changeSetName", name);
  if (ChangeSetType === "IMPORT")
    throw new AwsError(
      "UnsupportedOperation",
      "Millrace does not support change sets of the type IMPORT. Use ImportExistingResources.",
    );
  const checkState = (stack: StoredStack): void => {
    if (ChangeSetType === "UPDATE" && !isUpdatable(stack))
      throw stack.status === "REVIEW_IN_PROGRESS" ? noSuchStackNamed(StackName) : wrongState(stack);
    if (ChangeSetType === "CREATE" && stack.status !== "REVIEW_IN_PROGRESS")
      throw invalid(`Stack [${StackName}] already exists and cannot be created again with the changeSet [${name}].`);
  };
  const existing = await findStack(core.db, call.region, StackName);
  if (!existing && ChangeSetType === "UPDATE") throw noSuchStackNamed(StackName);
  if (!existing) checkName("stackName", StackName);
  const createdMs = core.clock.nowMs();
  const stack = existing ?? newStack(call.region, StackName, createdMs);
  checkState(stack);

  const id = formatArn("cloudformation", call.region, `changeSet/${name}/${randomUUID()}`);
  const target = await targetIn(core, input, stack, call);
  target.settings.changeSetId = id;
  target.settings.importsExisting = input.ImportExistingResources;
  const changes = await forecast(core.db, cloudOf(core, call), stack, target, core.publicEndpoint);
  const isEmpty = changes.length === 0 && target.settings.digest === stack.settings.digest;
  const changeSet: ChangeSet = {
    ...{ id, stackId: stack.id, name, createdMs, changes, token, settings: target.settings },
    ...{
      description: input.Description,
      onStackFailure: input.OnStackFailure,
      includesNestedStacks: input.IncludeNestedStacks ?? false,
    },
    ...(isEmpty ? { execution: "UNAVAILABLE", failure: NO_CHANGES } : { execution: "AVAILABLE" }),
  };
  const reply = await core.db.transact(async (tx) => {
    await lockStacks(tx);
    const current = await findStack(tx, call.region, stack.name);
    if (current?.id !== existing?.id || current?.deploymentId !== existing?.deploymentId) return undefined;
    if (!current) await enterStatus(core, tx, stack, "REVIEW_IN_PROGRESS");
    const rival = await changeSetNamed(tx, stack.id, name);
    if (rival && token !== undefined && rival.token === token) return { Id: rival.id, StackId: stack.id };
    if (rival) throw new AwsError("AlreadyExistsException", `ChangeSet [${name}] already exists`);
    await addChangeSet(tx, changeSet, target);
    return { Id: id, StackId: stack.id };
  });
  // The stack has changed meanwhile, so the changes are worked out again.
  return reply ?? createChangeSet(core, input, call);
};

export const describeChangeSet: Serves<"DescribeChangeSet"> = async ({ db }, input, call) => {
  const changeSet = await requireChangeSet(db, call, input.ChangeSetName, input.StackName);
  const { settings, changes } = changeSet;
  return {
    ...summaryOf(changeSet),
    Changes: input.IncludePropertyValues ? changes : changes.map(withoutValues),
    Parameters: parametersOf(settings),
    Capabilities: settings.capabilities as Sdk.Capability[],
    NotificationARNs: settings.notificationArns,
    RollbackConfiguration: settings.rollbackConfiguration ?? {},
    Tags: unlessEmpty(settings.tags),
    OnStackFailure: changeSet.onStackFailure,
    ImportExistingResources: settings.importsExisting,
  };
};

export const listChangeSets: Serves<"ListChangeSets"> = async ({ db }, input, call) => {
  const stack = await requireStack(db, call, input.StackName, noSuchStackNamed);
  const [after] = decodeToken(input.NextToken, [""], badToken);
  const { items, nextToken } = pageAfter(await changeSetsOf(db, stack.id), after ?? "", PAGE_SIZE, ({ name }) => name);
  return { Summaries: items.map(summaryOf), NextToken: nextToken };
};

export const executeChangeSet: Serves<"ExecuteChangeSet"> = (core, input, call) => {
  const { DisableRollback, ClientRequestToken: token } = input;
  return core.db.transact(async (tx) => {
    await lockStacks(tx);
    const { id, stackId, execution, failure, settings, onStackFailure } = await requireChangeSet(
      tx,
      call,
      input.ChangeSetName,
      input.StackName,
    );
    const stack = await requireStack(tx, call, stackId);
    if (token !== undefined && stack.token === token && execution !== "AVAILABLE") return {};
    const target = await targetOf(tx, id);
    if (execution !== "AVAILABLE" || !target) {
      const state = failure ? "status of [FAILED]" : `execution status of [${execution}]`;
      throw new AwsError(
        "InvalidChangeSetStatusException",
        `ChangeSet [${id}] cannot be executed in its current ${state}`,
      );
    }
    if (stack.status !== "REVIEW_IN_PROGRESS" && !isUpdatable(stack)) throw wrongState(stack);
    if (onStackFailure && DisableRollback !== undefined)
      throw invalid("DisableRollback cannot be given for a change set that has OnStackFailure.");
    const onFailure = onStackFailure ?? (DisableRollback ? "DO_NOTHING" : "ROLLBACK");
    const targets = [{ ...target, settings: { ...settings, disableRollback: onFailure === "DO_NOTHING" } }];
    await setExecution(tx, id, "EXECUTE_IN_PROGRESS");
    const request = requestFor(core, call, settings.roleArn, {
      targets,
      onFailure,
      retainExceptOnCreate: input.RetainExceptOnCreate,
    });
    await startDeployment(core, tx, [stack], request, token);
    return {};
  });
};

export const deleteChangeSet: Serves<"DeleteChangeSet"> = async (core, input, call) => {
  const found = await findChangeSet(core.db, call, input.ChangeSetName, input.StackName);
  if (found?.execution === "EXECUTE_IN_PROGRESS") await settledStack(core, call, found.stackId);
  return core.db.transact(async (tx) => {
    await lockStacks(tx);
    const changeSet = await findChangeSet(tx, call, input.ChangeSetName, input.StackName);
    if (changeSet?.execution === "EXECUTE_IN_PROGRESS")
      throw new AwsError(
        "InvalidChangeSetStatusException",
        "Cannot delete ChangeSet in execution status EXECUTE_IN_PROGRESS",
      );
    if (changeSet) await removeChangeSet(tx, changeSet.id);
    return {};
  });
};

function summaryOf({
  id,
  stackId,
  name,
  description,
  createdMs,
  failure,
  execution,
  includesNestedStacks,
}: ChangeSet): Sdk.ChangeSetSummary {
  return {
    ...{
      ChangeSetId: id,
      ChangeSetName: name,
      StackId: stackId,
      StackName: stackId.split("/")[1],
      Description: description,
    },
    ...{ Status: failure ? "FAILED" : "CREATE_COMPLETE", StatusReason: failure, ExecutionStatus: execution },
    CreationTime: new Date(createdMs),
    IncludeNestedStacks: includesNestedStacks,
  };
}

function withoutValues({ Type, ResourceChange = {} }: Sdk.Change): Sdk.Change {
  const Details = ResourceChange.Details?.map(
    ({ Target: { Attribute, Name, RequiresRecreation } = {}, ...detail }) => ({
      ...detail,
      Target: { Attribute, Name, RequiresRecreation },
    }),
  );
  return { Type, ResourceChange: { ...ResourceChange, Details, BeforeContext: undefined, AfterContext: undefined } };
}
