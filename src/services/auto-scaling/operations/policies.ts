import type * as Scaling from "@aws-sdk/client-application-auto-scaling";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { asUnserved } from "../../../core/errors.ts";
import { alarmsView, createAlarms, deleteAlarms } from "../alarms.ts";
import type { Serves } from "../context.ts";
import { listParts, newPart, type PartKind, type Scope, withoutPart, withPart } from "../parts.ts";
import { changeTarget, invalid, NAME_LIMITS, targetIdOf } from "../requests.ts";
import type { Policy } from "../store.ts";
import { announcePolicies } from "../traffic-watch.ts";

const POLICY: PartKind = { noun: "scaling policy", arnLabels: ["scalingPolicy", "policyName"], limit: 50 };
const UTILIZATION = "LambdaProvisionedConcurrencyUtilization";

export const putScalingPolicy: Serves<"PutScalingPolicy"> = (core, input, call) => {
  const {
    PolicyName: name,
    PolicyType = "TargetTrackingScaling",
    TargetTrackingScalingPolicyConfiguration: tracking,
  } = input;
  checkConstraints([["policyName", name, NAME_LIMITS]]);
  if (PolicyType !== "TargetTrackingScaling")
    throw asUnserved(invalid(`Millrace does not support ${PolicyType} policies. Use TargetTrackingScaling.`));
  if (!tracking) throw invalid("A TargetTrackingScalingPolicyConfiguration must be provided.");
  checkTracking(tracking);
  return changeTarget(core, targetIdOf(input, call), call, async (target, tx) => {
    const earlier = target.policies.find((policy) => policy.name === name);
    const put: Policy = { ...(earlier ?? newPart(POLICY, target, name, core.clock.nowMs())), tracking };
    target.policies = withPart(POLICY, target.policies, put);
    if (target.policies.filter((policy) => policy.tracking.PredefinedMetricSpecification).length > 1) {
      throw invalid("Only one TargetTrackingScaling policy for a given metric specification is allowed.");
    }
    await deleteAlarms(core, tx, target, name);
    put.alarmNames = await createAlarms(core, tx, target, put);
    announcePolicies(core, tx);
    return { PolicyARN: put.arn, Alarms: alarmsView(put, call.region) };
  });
};

export const deleteScalingPolicy: Serves<"DeleteScalingPolicy"> = (core, input, call) => {
  return changeTarget(core, targetIdOf(input, call), call, async (target, tx) => {
    await deleteAlarms(core, tx, target, input.PolicyName);
    target.policies = withoutPart(POLICY, target, target.policies, input.PolicyName);
    announcePolicies(core, tx);
  });
};

export const describeScalingPolicies: Serves<"DescribeScalingPolicies"> = async (core, input, call) => {
  const request = { ...input, names: input.PolicyNames };
  const [policies, NextToken] = await listParts(core, call, request, ({ policies }) => policies);
  return { ScalingPolicies: policies.map((policy) => describe(policy, call.region)), NextToken };
};

function describe([scope, policy]: [Scope, Policy], region: string): Scaling.ScalingPolicy {
  return {
    ...scope,
    PolicyARN: policy.arn,
    PolicyName: policy.name,
    PolicyType: "TargetTrackingScaling",
    TargetTrackingScalingPolicyConfiguration: policy.tracking,
    Alarms: alarmsView(policy, region),
    CreationTime: new Date(policy.createdMs),
  };
}

function checkTracking(tracking: Policy["tracking"]): void {
  const { TargetValue, PredefinedMetricSpecification: predefined, CustomizedMetricSpecification: custom } = tracking;
  const at = "targetTrackingScalingPolicyConfiguration";
  checkConstraints([
    [`${at}.scaleInCooldown`, tracking.ScaleInCooldown, { min: 0 }],
    [`${at}.scaleOutCooldown`, tracking.ScaleOutCooldown, { min: 0 }],
    [
      `${at}.predefinedMetricSpecification.predefinedMetricType`,
      predefined?.PredefinedMetricType,
      { oneOf: [UTILIZATION] },
    ],
    [`${at}.customizedMetricSpecification.dimensions`, custom?.Dimensions, { max: 30 }],
    [
      `${at}.customizedMetricSpecification.statistic`,
      custom?.Statistic,
      { oneOf: ["Average", "Minimum", "Maximum", "SampleCount", "Sum"] },
    ],
  ]);
  if (!predefined === !custom)
    throw invalid("Give exactly one of PredefinedMetricSpecification and CustomizedMetricSpecification.");
  if (predefined && (TargetValue < 0.1 || TargetValue > 0.9)) {
    throw invalid(
      `For predefined metric type ${UTILIZATION}, target value must be between '0.1' and '0.9', but was '${TargetValue}'.`,
    );
  }
  if (TargetValue <= 0) throw invalid("TargetValue must be greater than 0.");
  if (custom?.Metrics)
    throw asUnserved(invalid("Millrace does not support metric math (Metrics) in a scaling policy."));
  if (custom && !(custom.Namespace && custom.MetricName && custom.Statistic)) {
    throw invalid("A CustomizedMetricSpecification needs Namespace, MetricName and Statistic.");
  }
}
