import type * as Sdk from "@aws-sdk/client-kinesis";
import { type Constraint, checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { KinesisContext, Serves } from "../context.ts";
import { invalidArgument } from "../errors.ts";
import { setDistributionStrategy } from "../limits/capacity.ts";
import { horizonMs, type Stream } from "../store/streams.ts";
import { changeStream } from "../streams/changes.ts";
import { MAX_RETENTION_HOURS, MIN_RETENTION_HOURS, trimAt } from "../streams/retention.ts";
import { DISTRIBUTION_STRATEGY, MAX_RECORD_KIB } from "./member-limits.ts";

const SHARD_METRICS: readonly Sdk.MetricsName[] = [
  "IncomingBytes",
  "IncomingRecords",
  "OutgoingBytes",
  "OutgoingRecords",
  "WriteProvisionedThroughputExceeded",
  "ReadProvisionedThroughputExceeded",
  "IteratorAgeMilliseconds",
];

export const increaseStreamRetentionPeriod: Serves<"IncreaseStreamRetentionPeriod"> = (context, input, call) => {
  const hours = checkedRetention(input.RetentionPeriodHours);
  return changeStream(context, input, call, (stream) => {
    const { settings } = stream;
    if (hours < settings.retentionHours) throw wrongDirection(stream, hours);
    settings.expiredBeforeMs = horizonMs(stream, context.clock.nowMs());
    settings.retentionHours = hours;
  });
};

export const decreaseStreamRetentionPeriod: Serves<"DecreaseStreamRetentionPeriod"> = (context, input, call) => {
  const hours = checkedRetention(input.RetentionPeriodHours);
  return changeStream(context, input, call, async (stream, tx) => {
    if (hours > stream.settings.retentionHours) throw wrongDirection(stream, hours);
    stream.settings.retentionHours = hours;
    await trimAt(context, tx, stream, context.clock.nowMs());
  });
};

export const updateMaxRecordSize: Serves<"UpdateMaxRecordSize"> = (context, input, call) => {
  checkConstraints([["maxRecordSizeInKiB", input.MaxRecordSizeInKiB, MAX_RECORD_KIB]]);
  return changeStream(context, input, call, ({ settings }) => {
    settings.maxRecordKiB = input.MaxRecordSizeInKiB;
  });
};

export const updateStreamRecordDistributionStrategy: Serves<"UpdateStreamRecordDistributionStrategy"> = (
  context,
  input,
  call,
) => {
  checkConstraints([["recordDistributionStrategy", input.RecordDistributionStrategy, DISTRIBUTION_STRATEGY]]);
  return changeStream(context, input, call, (stream) =>
    setDistributionStrategy(stream, input.RecordDistributionStrategy),
  );
};

export const startStreamEncryption: Serves<"StartStreamEncryption"> = settingEncryption(true);
export const stopStreamEncryption: Serves<"StopStreamEncryption"> = settingEncryption(false);
export const enableEnhancedMonitoring: Serves<"EnableEnhancedMonitoring"> = settingShardMetrics(true);
export const disableEnhancedMonitoring: Serves<"DisableEnhancedMonitoring"> = settingShardMetrics(false);

function checkedRetention(hours: number): number {
  if (hours >= MIN_RETENTION_HOURS && hours <= MAX_RETENTION_HOURS) return hours;
  const [bound, limit] =
    hours < MIN_RETENTION_HOURS ? ["Minimum", MIN_RETENTION_HOURS] : ["Maximum", MAX_RETENTION_HOURS];
  throw invalidArgument(
    `${bound} allowed retention period is ${limit} hours. Requested retention period (${hours} hours) is too ` +
      `${hours < limit ? "short" : "long"}.`,
  );
}

function wrongDirection({ name, settings: { retentionHours } }: Stream, hours: number): Error {
  const [comparison, verb] = hours < retentionHours ? ["shorter", "Decrease"] : ["longer", "Increase"];
  return invalidArgument(
    `Requested retention period (${hours} hours) for stream ${name} can not be ${comparison} than existing retention ` +
      `period (${retentionHours} hours). Use ${verb}RetentionPeriod API.`,
  );
}

function settingEncryption(enabled: boolean) {
  return (context: KinesisContext, input: Input<Sdk.StartStreamEncryptionInput>, call: Call): Promise<void> => {
    checkConstraints([
      ["encryptionType", input.EncryptionType, { oneOf: ["NONE", "KMS"] }],
      ["keyId", input.KeyId, { min: 1, max: 2048 }],
    ]);
    if (input.EncryptionType !== "KMS") throw invalidArgument("The only valid EncryptionType is KMS.");
    return changeStream(context, input, call, ({ settings }) => {
      settings.keyId = enabled ? input.KeyId : undefined;
    });
  };
}

function settingShardMetrics(enabled: boolean) {
  return (
    context: KinesisContext,
    input: Input<Sdk.EnableEnhancedMonitoringInput>,
    call: Call,
  ): Promise<Sdk.EnhancedMonitoringOutput> => {
    const named = input.ShardLevelMetrics;
    checkConstraints([["shardLevelMetrics", named, { min: 1, max: SHARD_METRICS.length }]]);
    checkConstraints(
      named.map((name): Constraint => ["shardLevelMetrics", name, { oneOf: [...SHARD_METRICS, "ALL"] }]),
    );
    return changeStream(context, input, call, ({ settings, name, arn }) => {
      const before = settings.shardMetrics;
      settings.shardMetrics = SHARD_METRICS.filter((metric) =>
        named.includes(metric) || named.includes("ALL") ? enabled : before.includes(metric),
      );
      return {
        StreamName: name,
        StreamARN: arn,
        CurrentShardLevelMetrics: before,
        DesiredShardLevelMetrics: settings.shardMetrics,
      };
    });
  };
}
