import { dig, listOf, type Properties, pick, recordOf, textOf } from "../values.ts";
import { removedItems } from "./changes.ts";
import { NotFound, physical, type ResourceType, type ResourceTypes, Skip } from "./type.ts";

const TARGET_KEY = "ResourceId ScalableDimension ServiceNamespace";
const NOT_SUSPENDED = {
  DynamicScalingInSuspended: false,
  DynamicScalingOutSuspended: false,
  ScheduledScalingSuspended: false,
};

function onlyForLambda(properties: Properties): Properties {
  const { ServiceNamespace: service } = properties;
  if (typeof service === "string" && service !== "lambda") throw new Skip(`Millrace does not scale ${service}.`);
  return properties;
}

function targetInput(properties: Properties): Properties {
  const SuspendedState = { ...NOT_SUSPENDED, ...recordOf(properties.SuspendedState) };
  return { ...pick(properties, `${TARGET_KEY} MaxCapacity MinCapacity RoleARN`), SuspendedState };
}

const scalableTarget: ResourceType = {
  properties:
    "MaxCapacity! MinCapacity! ResourceId! RoleARN ScalableDimension! ScheduledActions ServiceNamespace! SuspendedState Tags",
  attributes: "Id",
  replacedBy: TARGET_KEY,
  prepare: onlyForLambda,
  async create(properties, { cloud }) {
    await cloud.call("auto-scaling", "RegisterScalableTarget", targetInput(properties));
    const Id = Object.values(pick(properties, TARGET_KEY)).join("|");
    return physical(Id, { Id });
  },
  async read(deployed, { cloud }) {
    const query = { ...deployed.properties, ResourceIds: [deployed.properties.ResourceId] };
    const { ScalableTargets } = await cloud.call("auto-scaling", "DescribeScalableTargets", query);
    if (!ScalableTargets?.length) throw new NotFound();
    return deployed;
  },
  update: ({ properties }, _previous, { cloud }) =>
    cloud.call("auto-scaling", "RegisterScalableTarget", targetInput(properties)),
  async configure({ properties }, previous, { cloud }) {
    const withTarget = (action: unknown): Properties => ({ ...recordOf(action), ...pick(properties, TARGET_KEY) });
    const nameOf = (action: unknown): unknown => dig(action, "ScheduledActionName");
    for (const action of removedItems(previous.ScheduledActions, properties.ScheduledActions, nameOf)) {
      await cloud.call("auto-scaling", "DeleteScheduledAction", withTarget(action));
    }
    for (const action of listOf(properties.ScheduledActions)) {
      await cloud.call("auto-scaling", "PutScheduledAction", withTarget(action));
    }
  },
  delete: ({ properties }, { cloud }) => cloud.call("auto-scaling", "DeregisterScalableTarget", properties),
};

const scalingPolicy: ResourceType = {
  properties: `${TARGET_KEY} PolicyName! PolicyType! PredictiveScalingPolicyConfiguration ScalingTargetId
    StepScalingPolicyConfiguration TargetTrackingScalingPolicyConfiguration`,
  attributes: "Arn",
  leaf: true,
  prepare(properties) {
    if (/^(?:Step|Predictive)Scaling$/.test(textOf(properties.PolicyType))) {
      throw new Skip("Millrace has only target tracking policies.");
    }
    if (typeof properties.ScalingTargetId !== "string") return onlyForLambda(properties);
    const [ResourceId, ScalableDimension, ServiceNamespace] = properties.ScalingTargetId.split("|");
    return onlyForLambda({ ...properties, ResourceId, ScalableDimension, ServiceNamespace });
  },
  async create(properties, { cloud }) {
    const { PolicyARN } = await cloud.call("auto-scaling", "PutScalingPolicy", properties);
    return physical(PolicyARN, { Arn: PolicyARN });
  },
  delete: ({ properties }, { cloud }) => cloud.call("auto-scaling", "DeleteScalingPolicy", properties),
};

export const AUTO_SCALING_TYPES: ResourceTypes = {
  "AWS::ApplicationAutoScaling::ScalableTarget": scalableTarget,
  "AWS::ApplicationAutoScaling::ScalingPolicy": scalingPolicy,
};
