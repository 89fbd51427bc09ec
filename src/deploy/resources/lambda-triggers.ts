import { parseArn } from "../../core/aws/arn.ts";
import { unlessMissing } from "../cloud.ts";
import { type Properties, textOf } from "../values.ts";
import { readById } from "./by-id.ts";
import { withResets } from "./changes.ts";
import { layerVersionOf } from "./lambda-functions.ts";
import { type Physical, physical, type ResourceType, type ResourceTypes, Skip } from "./type.ts";

const MAPPING_DEFAULTS = {
  BisectBatchOnFunctionError: false,
  DestinationConfig: { OnFailure: {} },
  Enabled: true,
  FilterCriteria: {},
  FunctionResponseTypes: [],
  MaximumBatchingWindowInSeconds: 0,
  MaximumRecordAgeInSeconds: -1,
  MaximumRetryAttempts: -1,
  MetricsConfig: { Metrics: [] },
  ParallelizationFactor: 1,
  ScalingConfig: {},
  TumblingWindowInSeconds: 0,
};

const mapping: ResourceType = {
  properties: `${Object.keys(MAPPING_DEFAULTS).join(" ")} AmazonManagedKafkaEventSourceConfig BatchSize
    DocumentDBEventSourceConfig EventSourceArn FunctionName! KmsKeyArn LoggingConfig ProvisionedPollerConfig
    Queues SelfManagedEventSource SelfManagedKafkaEventSourceConfig SourceAccessConfigurations StartingPosition
    StartingPositionTimestamp Tags Topics`,
  attributes: "EventSourceMappingArn Id",
  replacedBy: "EventSourceArn Queues StartingPosition StartingPositionTimestamp Topics",
  leaf: true,
  hasPlace: () => true,
  prepare(properties) {
    const source = properties.SelfManagedEventSource ? "kafka" : parseArn(textOf(properties.EventSourceArn))?.service;
    if (source && !["sqs", "kinesis", "dynamodb"].includes(source))
      throw new Skip(`Millrace does not read events from ${source}.`);
    return properties;
  },
  async create({ Tags: _tags, ...properties }, { cloud }) {
    const { UUID, EventSourceMappingArn } = await cloud.call("lambda", "CreateEventSourceMapping", properties);
    return physical(UUID, { Id: UUID, EventSourceMappingArn });
  },
  read: readById("lambda", "GetEventSourceMapping", "UUID"),
  update({ id: UUID, properties }, previous, { cloud }) {
    const BatchSize = parseArn(textOf(properties.EventSourceArn))?.service === "sqs" ? 10 : 100;
    const settings = withResets(properties, previous, { ...MAPPING_DEFAULTS, BatchSize });
    return cloud.call("lambda", "UpdateEventSourceMapping", { ...settings, UUID });
  },
  tagged: ({ attributes }) => ["lambda", attributes.EventSourceMappingArn],
  delete: ({ id: UUID }, { cloud }) => cloud.call("lambda", "DeleteEventSourceMapping", { UUID }),
};

const permission: ResourceType = {
  properties: `Action! EventSourceToken FunctionName! FunctionUrlAuthType InvokedViaFunctionUrl Principal! PrincipalOrgID
    SourceAccount SourceArn`,
  attributes: "Id",
  name: { property: "StatementId", maxLength: 100 },
  leaf: true,
  async create(properties, { cloud }) {
    await unlessMissing(cloud.call("lambda", "RemovePermission", properties));
    await cloud.call("lambda", "AddPermission", properties);
    return physical(textOf(properties.StatementId), { Id: textOf(properties.StatementId) });
  },
  delete: ({ properties }, { cloud }) => cloud.call("lambda", "RemovePermission", properties),
};

function withLayerVersion(properties: Properties): Properties {
  return { ...properties, ...layerVersionOf(properties.LayerVersionArn) };
}

const layerPermission: ResourceType = {
  properties: "Action! LayerVersionArn! OrganizationId Principal!",
  attributes: "Id",
  name: { property: "StatementId", maxLength: 100 },
  leaf: true,
  async create(properties, { cloud }) {
    await unlessMissing(cloud.call("lambda", "RemoveLayerVersionPermission", withLayerVersion(properties)));
    await cloud.call("lambda", "AddLayerVersionPermission", withLayerVersion(properties));
    const Id = `${properties.LayerVersionArn}#${properties.StatementId}`;
    return physical(Id, { Id });
  },
  delete: ({ properties }, { cloud }) =>
    cloud.call("lambda", "RemoveLayerVersionPermission", withLayerVersion(properties)),
};

const invokeConfig: ResourceType = {
  properties: "DestinationConfig FunctionName! MaximumEventAgeInSeconds MaximumRetryAttempts Qualifier!",
  leaf: true,
  async create(properties, { cloud }) {
    return physical((await cloud.call("lambda", "PutFunctionEventInvokeConfig", properties)).FunctionArn);
  },
  delete: ({ properties }, { cloud }) => cloud.call("lambda", "DeleteFunctionEventInvokeConfig", properties),
};

function urlInput(properties: Properties): Properties {
  return { ...properties, FunctionName: properties.TargetFunctionArn };
}

function describedUrl({ FunctionArn, FunctionUrl }: Partial<Record<"FunctionArn" | "FunctionUrl", string>>): Physical {
  return physical(FunctionArn, { FunctionArn, FunctionUrl }, FunctionUrl);
}

const url: ResourceType = {
  properties: "AuthType! Cors InvokeMode Qualifier TargetFunctionArn!",
  attributes: "FunctionArn FunctionUrl",
  replacedBy: "Qualifier TargetFunctionArn",
  leaf: true,
  create: (properties, { cloud }) =>
    cloud.call("lambda", "CreateFunctionUrlConfig", urlInput(properties)).then(describedUrl),
  read: ({ properties }, { cloud }) =>
    cloud.call("lambda", "GetFunctionUrlConfig", urlInput(properties)).then(describedUrl),
  update({ properties }, previous, { cloud }) {
    const settings = withResets(properties, previous, { Cors: {}, InvokeMode: "BUFFERED" });
    return cloud.call("lambda", "UpdateFunctionUrlConfig", urlInput(settings));
  },
  delete: ({ properties }, { cloud }) => cloud.call("lambda", "DeleteFunctionUrlConfig", urlInput(properties)),
};

export const TRIGGER_TYPES: ResourceTypes = {
  "AWS::Lambda::EventSourceMapping": mapping,
  "AWS::Lambda::Permission": permission,
  "AWS::Lambda::LayerVersionPermission": layerPermission,
  "AWS::Lambda::EventInvokeConfig": invokeConfig,
  "AWS::Lambda::Url": url,
};
