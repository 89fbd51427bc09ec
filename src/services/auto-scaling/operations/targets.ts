import { randomBytes } from "node:crypto";
import type * as Scaling from "@aws-sdk/client-application-auto-scaling";
import { formatArn } from "../../../core/aws/arn.ts";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import type { Tx } from "../../../core/database/types.ts";
import type { Core } from "../../../core/service.ts";
import { deleteAlarms } from "../alarms.ts";
import { enforceBounds, functionOf } from "../capacity.ts";
import type { Serves } from "../context.ts";
import { listParts } from "../parts.ts";
import { addTags, checkBounds, invalid, invalidToken, LAMBDA, notFound, pageSize, targetIdOf } from "../requests.ts";
import { setActionTimer } from "../schedules.ts";
import {
  activitiesBefore,
  deleteTarget,
  lockTarget,
  type ScalableTarget,
  type ScalableTargetId,
  saveTarget,
} from "../store.ts";
import { announcePolicies } from "../traffic-watch.ts";

const SERVICE_ROLE =
  "role/aws-service-role/lambda.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_LambdaConcurrency";

export const registerScalableTarget: Serves<"RegisterScalableTarget"> = (core, input, call) => {
  const id = targetIdOf(input, call);
  return core.db.transact(async (tx) => {
    const existing = await lockTarget(tx, id);
    if (existing && Object.keys(input.Tags ?? {}).length > 0) {
      throw invalid(
        "The scalable target that you tried to tag already exists. To update tags on an existing scalable target, use the TagResource API.",
      );
    }
    const target = existing ?? (await newTarget(core, tx, id, input));
    target.min = input.MinCapacity ?? target.min;
    target.max = input.MaxCapacity ?? target.max;
    target.suspended = { ...target.suspended, ...input.SuspendedState };
    checkBounds(target.min, target.max);
    await saveTarget(tx, target);
    if (input.Tags) await addTags(tx, target.arn, input.Tags);
    await enforceBounds(core, tx, target);
    return { ScalableTargetARN: target.arn };
  }, call.tx);
};

/** The function keeps the capacity that it has. */
export const deregisterScalableTarget: Serves<"DeregisterScalableTarget"> = (core, input, call) => {
  const id = targetIdOf(input, call);
  return core.db.transact(async (tx) => {
    const target = await lockTarget(tx, id);
    if (!target) throw notFound("scalable target found", id);
    await deleteTarget(tx, target);
    await deleteTags(tx, target.arn);
    await deleteAlarms(core, tx, target);
    await setActionTimer(core, tx, { ...target, actions: [] });
    announcePolicies(core, tx);
  }, call.tx);
};

export const describeScalableTargets: Serves<"DescribeScalableTargets"> = async (core, input, call) => {
  const request = { ...input, names: input.ResourceIds };
  const [targets, NextToken] = await listParts(core, call, request, (one) => [{ ...one, name: one.resourceId }]);
  const ScalableTargets = targets.map(([scope, target]) => ({
    ...scope,
    ScalableTargetARN: target.arn,
    MinCapacity: target.min,
    MaxCapacity: target.max,
    RoleARN: target.roleArn,
    CreationTime: new Date(target.createdMs),
    SuspendedState: target.suspended,
  }));
  return { ScalableTargets, NextToken };
};

export const describeScalingActivities: Serves<"DescribeScalingActivities"> = async ({ db, clock }, input, call) => {
  const size = pageSize(input);
  const [position] = decodeToken<[number]>(input.NextToken, [Number.MAX_SAFE_INTEGER], invalidToken);
  const query = { region: call.region, resourceId: input.ResourceId, position, nowMs: clock.nowMs(), limit: size + 1 };
  const { items, nextToken } = toPage(await activitiesBefore(call.tx ?? db, query), size, (one) => [one.position]);
  return {
    ScalingActivities: items.map(({ id, resourceId, atMs, capacity, cause, failure }) => ({
      ...LAMBDA,
      ActivityId: id,
      ResourceId: resourceId,
      Description: `Setting desired concurrency to ${capacity}.`,
      Cause: cause,
      StartTime: new Date(atMs),
      EndTime: new Date(atMs),
      StatusCode: failure ? "Failed" : "Successful",
      StatusMessage: failure
        ? `Failed to set desired concurrency to ${capacity}. Reason: ${failure}`
        : `Successfully set desired concurrency to ${capacity}. Change successfully fulfilled by lambda.`,
    })),
    NextToken: nextToken,
  };
};

async function newTarget(
  { registry, clock }: Core,
  tx: Tx,
  id: ScalableTargetId,
  input: Scaling.RegisterScalableTargetRequest,
): Promise<ScalableTarget> {
  const { MinCapacity: min, MaxCapacity: max } = input;
  if (min === undefined || max === undefined)
    throw invalid("MinCapacity and MaxCapacity are required for a new scalable target.");
  const { FunctionName, Qualifier } = functionOf(id);
  const lambda = await registry.port("lambda", tx);
  if (!(await lambda.describe(id.region, `${FunctionName}:${Qualifier}`, tx)))
    throw invalid(`Lambda resource does not exist: ${id.resourceId}`);
  return {
    ...id,
    arn: formatArn("application-autoscaling", id.region, `scalable-target/${randomBytes(18).toString("hex")}`),
    createdMs: clock.nowMs(),
    roleArn: formatArn("iam", "", SERVICE_ROLE),
    min,
    max,
    suspended: {
      DynamicScalingInSuspended: false,
      DynamicScalingOutSuspended: false,
      ScheduledScalingSuspended: false,
    },
    policies: [],
    actions: [],
  };
}
