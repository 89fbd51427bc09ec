import { dig, isTrue, listOf, type Properties, recordOf, textOf, without, words } from "../values.ts";
import { withResets } from "./changes.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes, Skip } from "./type.ts";

const OTHER_ENDS = `AmazonOpenSearchServerlessDestination AmazonopensearchserviceDestination DatabaseSource
  ElasticsearchDestination HttpEndpointDestination IcebergDestination MSKSource RedshiftDestination SnowflakeDestination
  SplunkDestination`;

const DEFAULTS = {
  BufferingHints: { SizeInMBs: 5, IntervalInSeconds: 300 },
  CompressionFormat: "UNCOMPRESSED",
  CustomTimeZone: "UTC",
  ErrorOutputPrefix: "",
  FileExtension: "",
  Prefix: "",
  ProcessingConfiguration: { Enabled: false },
  S3BackupMode: "Disabled",
};

function destinationOf(properties: Properties): Properties {
  return recordOf(properties.ExtendedS3DestinationConfiguration ?? properties.S3DestinationConfiguration);
}

/** The first thing that a stream asks for and Millrace does not do. */
function unsupportedPart(properties: Properties): string | undefined {
  const destination = destinationOf(properties);
  const {
    CompressionFormat: format = "GZIP",
    DataFormatConversionConfiguration: conversion,
    ProcessingConfiguration: processing,
  } = destination;
  const processors = isTrue(dig(processing, "Enabled")) ? listOf(dig(processing, "Processors")) : [];
  return [
    ...words(OTHER_ENDS).filter((name) => properties[`${name}Configuration`]),
    /^(?:ZIP|Snappy|HADOOP_SNAPPY)$/.test(textOf(format)) && `${format} compression`,
    conversion !== undefined && isTrue(dig(conversion, "Enabled") ?? true) && "record format conversion",
    isTrue(dig(destination, "DynamicPartitioningConfiguration", "Enabled")) && "dynamic partitioning",
    ...processors
      .map((one) => textOf(dig(one, "Type")))
      .filter((type) => type !== "Lambda" && type !== "AppendDelimiterToRecord"),
  ].find((part): part is string => Boolean(part));
}

async function describe({ DeliveryStreamName }: Properties, { cloud }: Context): Promise<Physical> {
  const { DeliveryStreamDescription: stream } = await cloud.call("firehose", "DescribeDeliveryStream", {
    DeliveryStreamName,
  });
  return physical(stream?.DeliveryStreamName, { Arn: stream?.DeliveryStreamARN });
}

const deliveryStream: ResourceType = {
  properties: `DeliveryStreamEncryptionConfigurationInput DeliveryStreamName DeliveryStreamType DirectPutSourceConfiguration
    ExtendedS3DestinationConfiguration KinesisStreamSourceConfiguration S3DestinationConfiguration Tags
    ${words(OTHER_ENDS)
      .map((name) => `${name}Configuration`)
      .join(" ")}`,
  attributes: "Arn",
  name: { property: "DeliveryStreamName", maxLength: 64 },
  replacedBy: "DeliveryStreamType KinesisStreamSourceConfiguration",
  holds: "buffered records",
  keepsWorking: true,
  reduce(properties) {
    const part = unsupportedPart(properties);
    if (part) throw new Skip(`Millrace does not support ${part} in Firehose.`);
    return properties;
  },
  async create(properties, context) {
    await context.cloud.call("firehose", "CreateDeliveryStream", without(properties, "Tags"));
    return describe(properties, context);
  },
  read: ({ properties }, context) => describe(properties, context),
  async update({ id: DeliveryStreamName, properties }, previous, { cloud }) {
    const { DeliveryStreamDescription: stream } = await cloud.call("firehose", "DescribeDeliveryStream", {
      DeliveryStreamName,
    });
    const { S3BackupConfiguration: S3BackupUpdate, ...update } = withResets(
      destinationOf(properties),
      destinationOf(previous),
      DEFAULTS,
    );
    await cloud.call("firehose", "UpdateDestination", {
      DeliveryStreamName,
      CurrentDeliveryStreamVersionId: stream?.VersionId,
      DestinationId: stream?.Destinations?.[0]?.DestinationId,
      ExtendedS3DestinationUpdate: { ...update, S3BackupUpdate },
    });
    const encrypts = properties.DeliveryStreamEncryptionConfigurationInput;
    await cloud.call(
      "firehose",
      encrypts ? "StartDeliveryStreamEncryption" : "StopDeliveryStreamEncryption",
      properties,
    );
  },
  tagged: ({ id }) => ["firehose", id],
  delete: ({ id: DeliveryStreamName }, { cloud }) =>
    cloud.call("firehose", "DeleteDeliveryStream", { DeliveryStreamName }),
};

export const FIREHOSE_TYPES: ResourceTypes = { "AWS::KinesisFirehose::DeliveryStream": deliveryStream };
