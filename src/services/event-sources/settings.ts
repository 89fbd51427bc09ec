// The checks of a mapping's settings that need no other service.
import type { CreateEventSourceMappingRequest, EventSourceMappingConfiguration } from "@aws-sdk/client-lambda";
import { parseArn } from "../../core/aws/arn.ts";
import { type Constraint, checkConstraints } from "../../core/aws/constraints.ts";
import { PatternError } from "../../core/filter/pattern.ts";
import { Filters, MAX_FILTERS } from "../../polling/filters.ts";
import { isFifo } from "../../polling/queue/messages.ts";
import { invalidValue } from "./errors.ts";

export type SourceKind = "queue" | "stream";
export type SettingsRequest = Partial<CreateEventSourceMappingRequest>;

const UNLIMITED = -1;
const MIN_RECORD_AGE_SECONDS = 60;
const SMALL_BATCH = 10;
const SOURCE_ARN = /^(?:arn:(aws[a-zA-Z0-9-]*):([a-zA-Z0-9-])+:([a-z0-9-]*):(\d{12})?:(.*))$/;
const KEY_ARN = /^(?:(arn:(aws[a-zA-Z-]*)?:[a-z0-9-.]+:.*)|())$/;

const COMMON = ["BatchSize", "MaximumBatchingWindowInSeconds", "FilterCriteria", "FunctionResponseTypes"] as const;
const STORED = ["KMSKeyArn", "MetricsConfig"] as const;
const ONLY_FOR = {
  queue: ["ScalingConfig", "ProvisionedPollerConfig"],
  stream: [
    "StartingPosition",
    "ParallelizationFactor",
    "BisectBatchOnFunctionError",
    "MaximumRetryAttempts",
    "MaximumRecordAgeInSeconds",
    "DestinationConfig",
    "TumblingWindowInSeconds",
  ],
} as const;
const FOR_OTHER_SOURCES = [
  "Topics",
  "Queues",
  "SourceAccessConfigurations",
  "AmazonManagedKafkaEventSourceConfig",
  "SelfManagedKafkaEventSourceConfig",
  "DocumentDBEventSourceConfig",
  "LoggingConfig",
] as const;

type SettingName = (typeof COMMON | typeof STORED | (typeof ONLY_FOR)[SourceKind])[number];

/** Under AWS's names, as replies show them. Those that do not apply to the kind of source are absent. */
export interface Settings extends Pick<EventSourceMappingConfiguration, SettingName> {
  BatchSize: number;
  MaximumBatchingWindowInSeconds: number;
}

export const DEFAULT_SETTINGS: Readonly<Record<SourceKind, Settings>> = {
  queue: { BatchSize: SMALL_BATCH, MaximumBatchingWindowInSeconds: 0, FunctionResponseTypes: [] },
  stream: {
    BatchSize: 100,
    MaximumBatchingWindowInSeconds: 0,
    FunctionResponseTypes: [],
    ParallelizationFactor: 1,
    BisectBatchOnFunctionError: false,
    MaximumRetryAttempts: UNLIMITED,
    MaximumRecordAgeInSeconds: UNLIMITED,
    DestinationConfig: { OnFailure: {} },
    TumblingWindowInSeconds: 0,
  },
};

export function sourceKindOf(sourceArn: string): SourceKind {
  const service = parseArn(sourceArn)?.service;
  if (service === "sqs") return "queue";
  if (service === "kinesis" || service === "dynamodb") return "stream";
  throw invalidValue(
    service === undefined
      ? "Unrecognized event source."
      : `Millrace does not support ${service} as an event source. It supports SQS queues, and Kinesis and DynamoDB streams.`,
  );
}

/** The limits of AWS's model, which come before all other checks. */
export function checkRequestShape(request: SettingsRequest): void {
  const each = (path: string, values: readonly string[] = [], oneOf: string[]): Constraint[] =>
    values.map((value) => [path, value, { oneOf }]);
  const { MinimumPollers, MaximumPollers } = request.ProvisionedPollerConfig ?? {};
  checkConstraints([
    ["eventSourceArn", request.EventSourceArn, { max: 10_000, pattern: SOURCE_ARN }],
    ["kMSKeyArn", request.KMSKeyArn, { max: 10_000, pattern: KEY_ARN }],
    ["provisionedPollerConfig.minimumPollers", MinimumPollers, { min: 1, max: 200 }],
    ["provisionedPollerConfig.maximumPollers", MaximumPollers, { min: 1, max: 10_000 }],
    ["batchSize", request.BatchSize, { min: 1, max: 10_000 }],
    ["maximumBatchingWindowInSeconds", request.MaximumBatchingWindowInSeconds, { min: 0, max: 300 }],
    ["startingPosition", request.StartingPosition, { oneOf: ["LATEST", "AT_TIMESTAMP", "TRIM_HORIZON"] }],
    ["parallelizationFactor", request.ParallelizationFactor, { min: 1, max: 10 }],
    ["maximumRetryAttempts", request.MaximumRetryAttempts, { min: UNLIMITED, max: 10_000 }],
    ["maximumRecordAgeInSeconds", request.MaximumRecordAgeInSeconds, { min: UNLIMITED, max: 604_800 }],
    ["tumblingWindowInSeconds", request.TumblingWindowInSeconds, { min: 0, max: 900 }],
    ["scalingConfig.maximumConcurrency", request.ScalingConfig?.MaximumConcurrency, { min: 2, max: 1000 }],
    ["destinationConfig.onFailure.destination", request.DestinationConfig?.OnFailure?.Destination, { max: 350 }],
    ["functionResponseTypes", request.FunctionResponseTypes, { max: 1 }],
    ...each("functionResponseTypes", request.FunctionResponseTypes?.slice(0, 1), ["ReportBatchItemFailures"]),
    ["metricsConfig.metrics", request.MetricsConfig?.Metrics, { max: 3 }],
    ...each("metricsConfig.metrics", request.MetricsConfig?.Metrics?.slice(0, 3), ["EventCount"]),
  ]);
}

/** The settings after a request. An empty value removes a setting. */
export function applyRequest(sourceArn: string, current: Settings, request: SettingsRequest): Settings {
  const kind = sourceKindOf(sourceArn);
  for (const name of [...ONLY_FOR[kind === "queue" ? "stream" : "queue"], ...FOR_OTHER_SOURCES]) {
    if (!isEmpty(request[name])) throw unsupportedParameter(name);
  }
  if (!isEmpty(request.DestinationConfig?.OnSuccess)) throw unsupportedParameter("DestinationConfig");

  const settings = { ...current };
  for (const name of [...COMMON, ...STORED, ...ONLY_FOR[kind]]) {
    const value = request[name];
    if (value === undefined) continue;
    const removes = typeof value !== "number" && name !== "FilterCriteria" && isEmpty(value);
    Object.assign(settings, { [name]: removes ? DEFAULT_SETTINGS[kind][name] : value });
  }
  if (!checkFilters(settings)) settings.FilterCriteria = undefined;
  if (kind === "queue") checkQueueSettings(sourceArn, settings);
  else checkStreamSettings(settings);
  return settings;
}

function checkFilters({ FilterCriteria }: Settings): Filters | undefined {
  if ((FilterCriteria?.Filters?.length ?? 0) > MAX_FILTERS) {
    throw invalidValue(`A maximum of ${MAX_FILTERS} filters can be specified.`);
  }
  try {
    return Filters.of(FilterCriteria);
  } catch (error) {
    throw error instanceof PatternError ? invalidValue("Invalid filter pattern definition.") : error;
  }
}

function checkQueueSettings(queueArn: string, settings: Settings): void {
  const { BatchSize, MaximumBatchingWindowInSeconds: window } = settings;
  if (isFifo(queueArn)) {
    if (BatchSize > SMALL_BATCH) throw invalidValue(`Batch size cannot be greater than ${SMALL_BATCH} for FIFO queues`);
    if (window > 0) throw invalidValue("Batching window is not supported for FIFO queues");
  }
  const { MinimumPollers = 2, MaximumPollers = 200 } = settings.ProvisionedPollerConfig ?? {};
  if (MinimumPollers < 2 || MaximumPollers < MinimumPollers) {
    throw invalidValue("For a queue, MinimumPollers must be at least 2, and no more than MaximumPollers.");
  }
  if (BatchSize > SMALL_BATCH && window === 0) {
    throw invalidValue(
      "Maximum batch window in seconds must be greater than 0 if maximum batch size is greater than 10",
    );
  }
}

function checkStreamSettings({ StartingPosition, MaximumRecordAgeInSeconds: age = UNLIMITED }: Settings): void {
  if (StartingPosition === undefined) {
    throw invalidValue(
      "1 validation error detected: Value null at 'startingPosition' failed to satisfy constraint: Member must not be null.",
    );
  }
  if (age !== UNLIMITED && age < MIN_RECORD_AGE_SECONDS) {
    throw invalidValue(`MaximumRecordAgeInSeconds must be -1, or from ${MIN_RECORD_AGE_SECONDS} to 604800.`);
  }
}

function unsupportedParameter(name: string): Error {
  return invalidValue(`Unsupported ${name} parameter for given event source mapping type.`);
}

/** Deployment tools send `{}`, `[]`, 0 and false for what a template leaves out. */
function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).every(isEmpty) : !value;
}
