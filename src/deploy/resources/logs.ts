import { formatArn, parseArn } from "../../core/aws/arn.ts";
import { differs, listOf, mapOf, type Properties, pick, recordOf, textOf } from "../values.ts";
import {
  type Context,
  NotFound,
  type Physical,
  physical,
  type ResourceType,
  type ResourceTypes,
  Skip,
} from "./type.ts";

function groupArn(name: unknown, { cloud }: Context): string {
  return formatArn("logs", cloud.region, `log-group:${name}`);
}

function describedGroup({ LogGroupName }: Properties, context: Context): Physical {
  return physical(textOf(LogGroupName), { Arn: `${groupArn(LogGroupName, context)}:*` });
}

function inGroup(name: unknown, { LogGroupName }: Properties): Physical {
  return { ...physical(textOf(name)), scope: textOf(LogGroupName) };
}

async function groupExists(name: unknown, { cloud }: Context): Promise<boolean> {
  const { logGroups } = await cloud.call("logs", "DescribeLogGroups", { logGroupNamePrefix: name, limit: 1 });
  return logGroups?.[0]?.logGroupName === name;
}

function setRetention(properties: Properties, { cloud }: Context): Promise<unknown> {
  const operation = properties.RetentionInDays == null ? "DeleteRetentionPolicy" : "PutRetentionPolicy";
  return cloud.call("logs", operation, properties);
}

const logGroup: ResourceType = {
  properties: `BearerTokenAuthenticationEnabled DataProtectionPolicy DeletionProtectionEnabled FieldIndexPolicies KmsKeyId
    LogGroupClass LogGroupName ResourcePolicyDocument RetentionInDays Tags`,
  attributes: "Arn",
  name: { property: "LogGroupName", maxLength: 512 },
  replacedBy: "",
  holds: "log events",
  standalone: true,
  adoptable: true,
  async create(properties, context) {
    await context.cloud.call("logs", "CreateLogGroup", pick(properties, "LogGroupName"));
    return describedGroup(properties, context);
  },
  async read({ properties }, context) {
    if (!(await groupExists(properties.LogGroupName, context))) throw new NotFound();
    return describedGroup(properties, context);
  },
  async configure({ properties }, previous, context) {
    if (differs(properties.RetentionInDays, previous.RetentionInDays)) await setRetention(properties, context);
  },
  tagged: ({ id }, context) => ["logs", groupArn(id, context)],
  delete: ({ properties }, { cloud }) => cloud.call("logs", "DeleteLogGroup", properties),
};

/** The CDK's custom resource for `logRetention`. On AWS a function does this, and leaves the group behind too. */
const logRetention: ResourceType = {
  attributes: "LogGroupName",
  leaf: true,
  async create(properties, context) {
    const LogGroupName = textOf(properties.LogGroupName);
    if (!(await groupExists(LogGroupName, context)))
      await context.cloud.call("logs", "CreateLogGroup", { LogGroupName });
    await setRetention(properties, context);
    return physical(LogGroupName, { LogGroupName });
  },
  delete: ({ properties }, { cloud }) => cloud.call("logs", "DeleteRetentionPolicy", properties),
};

const logStream: ResourceType = {
  properties: "LogGroupName! LogStreamName",
  name: { property: "LogStreamName", maxLength: 512 },
  holds: "log events",
  adoptable: true,
  async create(properties, { cloud }) {
    await cloud.call("logs", "CreateLogStream", properties);
    return inGroup(properties.LogStreamName, properties);
  },
  async read({ properties }, { cloud }) {
    await cloud.call("logs", "GetLogEvents", { ...properties, limit: 1 });
    return inGroup(properties.LogStreamName, properties);
  },
  delete: ({ properties }, { cloud }) => cloud.call("logs", "DeleteLogStream", properties),
};

const metricFilter: ResourceType = {
  properties: `ApplyOnTransformedLogs EmitSystemFieldDimensions FieldSelectionCriteria FilterName FilterPattern!
    LogGroupName! MetricTransformations!`,
  name: { property: "FilterName", maxLength: 512 },
  leaf: true,
  async create(properties, { cloud }) {
    const MetricTransformations = listOf(properties.MetricTransformations).map((transformation) => {
      const { Dimensions, ...rest } = recordOf(transformation);
      return listOf(Dimensions).length > 0 ? { ...rest, Dimensions: mapOf(Dimensions, "Key", "Value") } : rest;
    });
    await cloud.call("logs", "PutMetricFilter", { ...properties, MetricTransformations });
    return inGroup(properties.FilterName, properties);
  },
  delete: ({ properties }, { cloud }) => cloud.call("logs", "DeleteMetricFilter", properties),
};

const subscriptionFilter: ResourceType = {
  properties: `ApplyOnTransformedLogs DestinationArn! Distribution EmitSystemFields FieldSelectionCriteria FilterName
    FilterPattern! LogGroupName! RoleArn`,
  name: { property: "FilterName", maxLength: 512 },
  leaf: true,
  prepare(properties) {
    const service = parseArn(textOf(properties.DestinationArn))?.service;
    if (service && !["lambda", "kinesis", "firehose"].includes(service))
      throw new Skip(`Millrace does not send logs to ${service}.`);
    return properties;
  },
  async create(properties, { cloud }) {
    await cloud.call("logs", "PutSubscriptionFilter", properties);
    return inGroup(properties.FilterName, properties);
  },
  delete: ({ properties }, { cloud }) => cloud.call("logs", "DeleteSubscriptionFilter", properties),
};

const resourcePolicy: ResourceType = {
  properties: "PolicyDocument! PolicyName!",
  leaf: true,
  async create(properties, { cloud }) {
    await cloud.call("logs", "PutResourcePolicy", properties);
    return physical(textOf(properties.PolicyName));
  },
  delete: ({ properties }, { cloud }) => cloud.call("logs", "DeleteResourcePolicy", properties),
};

export const LOGS_TYPES: ResourceTypes = {
  "AWS::Logs::LogGroup": logGroup,
  "AWS::Logs::LogStream": logStream,
  "AWS::Logs::MetricFilter": metricFilter,
  "AWS::Logs::SubscriptionFilter": subscriptionFilter,
  "AWS::Logs::ResourcePolicy": resourcePolicy,
  "Custom::LogRetention": logRetention,
};
