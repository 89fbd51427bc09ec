import { formatArn } from "../../core/aws/arn.ts";
import { differs, dig, listOf, type Properties, textOf } from "../values.ts";
import { readById } from "./by-id.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes, type Update } from "./type.ts";

const DEFAULT_RETENTION_HOURS = 24;

function modeOf({ StreamModeDetails, ShardCount }: Properties): unknown {
  return dig(StreamModeDetails, "StreamMode") ?? (ShardCount === undefined ? "ON_DEMAND" : "PROVISIONED");
}

function describedStream({ Name }: Properties, { cloud }: Context): Physical {
  return physical(textOf(Name), { Arn: formatArn("kinesis", cloud.region, `stream/${Name}`) });
}

const updateCapacity: Update = async ({ properties, attributes }, previous, { cloud }) => {
  const StreamARN = attributes.Arn;
  const { StreamDescriptionSummary: summary } = await cloud.call("kinesis", "DescribeStreamSummary", { StreamARN });
  const StreamMode = modeOf(properties);
  if (StreamMode !== summary?.StreamModeDetails?.StreamMode) {
    await cloud.call("kinesis", "UpdateStreamMode", { StreamARN, StreamModeDetails: { StreamMode } });
  }
  const wanted = Number(properties.ShardCount);
  let count = summary?.OpenShardCount ?? wanted;
  while (StreamMode === "PROVISIONED" && wanted > 0 && count !== wanted) {
    // One call can at most double or halve the count.
    count = Math.min(count * 2, Math.max(Math.ceil(count / 2), wanted));
    const scaling = { TargetShardCount: count, ScalingType: "UNIFORM_SCALING" };
    await cloud.call("kinesis", "UpdateShardCount", { StreamARN, ...scaling });
  }
  if (differs(properties.RecordDistributionStrategy, previous.RecordDistributionStrategy)) {
    const { RecordDistributionStrategy = "USER_PARTITION_KEY" } = properties;
    await cloud.call("kinesis", "UpdateStreamRecordDistributionStrategy", { StreamARN, RecordDistributionStrategy });
  }
  const WarmThroughputMiBps = Number(properties.WarmThroughputMiBps ?? 0);
  const isNew = differs(properties.WarmThroughputMiBps, previous.WarmThroughputMiBps);
  if (isNew && WarmThroughputMiBps !== (summary?.WarmThroughput?.TargetMiBps ?? 0)) {
    await cloud.call("kinesis", "UpdateStreamWarmThroughput", { StreamARN, WarmThroughputMiBps });
  }
  if (differs(properties.MaxRecordSizeInKiB, previous.MaxRecordSizeInKiB)) {
    const MaxRecordSizeInKiB = properties.MaxRecordSizeInKiB ?? 1024;
    await cloud.call("kinesis", "UpdateMaxRecordSize", { StreamARN, MaxRecordSizeInKiB });
  }
};

const configureStream: Update = async ({ properties, attributes }, previous, { cloud }) => {
  const StreamARN = attributes.Arn;
  if (differs(properties.RetentionPeriodHours, previous.RetentionPeriodHours)) {
    const { StreamDescriptionSummary: summary } = await cloud.call("kinesis", "DescribeStreamSummary", { StreamARN });
    const { RetentionPeriodHours = DEFAULT_RETENTION_HOURS } = properties;
    const change = Number(RetentionPeriodHours) - (summary?.RetentionPeriodHours ?? DEFAULT_RETENTION_HOURS);
    const operation = change < 0 ? "DecreaseStreamRetentionPeriod" : "IncreaseStreamRetentionPeriod";
    if (change !== 0) await cloud.call("kinesis", operation, { StreamARN, RetentionPeriodHours });
  }
  if (differs(properties.StreamEncryption, previous.StreamEncryption)) {
    const encryption = properties.StreamEncryption ?? previous.StreamEncryption;
    const operation = properties.StreamEncryption ? "StartStreamEncryption" : "StopStreamEncryption";
    await cloud.call("kinesis", operation, { StreamARN, EncryptionType: "KMS", KeyId: dig(encryption, "KeyId") });
  }
  if (differs(properties.DesiredShardLevelMetrics, previous.DesiredShardLevelMetrics)) {
    const ShardLevelMetrics = listOf(properties.DesiredShardLevelMetrics);
    await cloud.call("kinesis", "DisableEnhancedMonitoring", { StreamARN, ShardLevelMetrics: ["ALL"] });
    if (ShardLevelMetrics.length > 0)
      await cloud.call("kinesis", "EnableEnhancedMonitoring", { StreamARN, ShardLevelMetrics });
  }
};

const stream: ResourceType = {
  properties: `DesiredShardLevelMetrics MaxRecordSizeInKiB Name RecordDistributionStrategy RetentionPeriodHours ShardCount
    StreamEncryption StreamModeDetails Tags WarmThroughputMiBps`,
  attributes: "Arn",
  name: { property: "Name", maxLength: 128 },
  holds: "records",
  standalone: true,
  async create({ Tags: _tags, ...properties }, context) {
    const input = { ...properties, StreamName: properties.Name, StreamModeDetails: { StreamMode: modeOf(properties) } };
    await context.cloud.call("kinesis", "CreateStream", input);
    return describedStream(properties, context);
  },
  async read({ properties }, context) {
    await context.cloud.call("kinesis", "DescribeStreamSummary", { StreamName: properties.Name });
    return describedStream(properties, context);
  },
  update: updateCapacity,
  configure: configureStream,
  tagged: ({ attributes }) => ["kinesis", attributes.Arn],
  delete: ({ id }, { cloud }) =>
    cloud.call("kinesis", "DeleteStream", { StreamName: id, EnforceConsumerDeletion: true }),
};

const consumer: ResourceType = {
  properties: "ConsumerName! StreamARN! Tags",
  attributes: "ConsumerARN ConsumerCreationTimestamp ConsumerName ConsumerStatus StreamARN",
  replacedBy: "ConsumerName StreamARN",
  async create({ ConsumerName, StreamARN }, { cloud }) {
    const { Consumer } = await cloud.call("kinesis", "RegisterStreamConsumer", { ConsumerName, StreamARN });
    return physical(Consumer?.ConsumerARN, {
      ConsumerARN: Consumer?.ConsumerARN,
      ConsumerCreationTimestamp: Consumer?.ConsumerCreationTimestamp?.toISOString(),
      ConsumerName: Consumer?.ConsumerName,
      ConsumerStatus: "ACTIVE",
      StreamARN: textOf(StreamARN),
    });
  },
  read: readById("kinesis", "DescribeStreamConsumer", "ConsumerARN"),
  tagged: ({ id }) => ["kinesis", id],
  delete: ({ id }, { cloud }) => cloud.call("kinesis", "DeregisterStreamConsumer", { ConsumerARN: id }),
};

const resourcePolicy: ResourceType = {
  properties: "ResourceArn! ResourcePolicy!",
  leaf: true,
  async create({ ResourceArn, ResourcePolicy }, { cloud }) {
    await cloud.call("kinesis", "PutResourcePolicy", { ResourceArn, Policy: ResourcePolicy });
    return physical(textOf(ResourceArn));
  },
  delete: ({ id }, { cloud }) => cloud.call("kinesis", "DeleteResourcePolicy", { ResourceARN: id }),
};

export const KINESIS_TYPES: ResourceTypes = {
  "AWS::Kinesis::Stream": stream,
  "AWS::Kinesis::StreamConsumer": consumer,
  "AWS::Kinesis::ResourcePolicy": resourcePolicy,
};
