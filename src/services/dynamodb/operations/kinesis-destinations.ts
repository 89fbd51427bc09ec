import { parseArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { invalid, invalidParameter, notFound } from "../errors.ts";
import { requireTable, saveSettings, withLockedTable } from "../tables/store.ts";
import type { KinesisDestination } from "../tables/table.ts";

const STATE_RULES = {
  ENABLE: "must be DISABLED or ENABLE_FAILED",
  DISABLE: "must be ACTIVE",
  UPDATE: "must be ACTIVE",
};

export const describeKinesisStreamingDestination: Serves<"DescribeKinesisStreamingDestination"> = async (
  context,
  input,
  call,
) => {
  const { name, settings } = await requireTable(context, input.TableName, call);
  return {
    TableName: name,
    KinesisDataStreamDestinations: settings.destinations.map(({ arn, isActive, precision }) => ({
      StreamArn: arn,
      DestinationStatus: isActive ? "ACTIVE" : "DISABLED",
      ApproximateCreationDateTimePrecision: precision,
    })),
  };
};

export const enableKinesisStreamingDestination: Serves<"EnableKinesisStreamingDestination"> = async (
  context,
  input,
  call,
) => {
  const { StreamArn, EnableKinesisStreamingConfiguration = {} } = input;
  const { service, region } = parseArn(StreamArn) ?? {};
  if (service !== "kinesis" || region !== call.region)
    throw invalidParameter(`${StreamArn} is not a Kinesis stream in the table's region`);
  const kinesis = await context.registry.port("kinesis", call.tx);
  if (!(await kinesis.locate(StreamArn, call.tx))) throw notFound(`Stream: ${StreamArn}`);
  await change(
    context,
    input,
    "ENABLE",
    EnableKinesisStreamingConfiguration.ApproximateCreationDateTimePrecision,
    call,
  );
  return { ...input, EnableKinesisStreamingConfiguration, DestinationStatus: "ENABLING" };
};

export const disableKinesisStreamingDestination: Serves<"DisableKinesisStreamingDestination"> = async (
  context,
  input,
  call,
) => {
  await change(context, input, "DISABLE", undefined, call);
  return { ...input, DestinationStatus: "DISABLING" };
};

export const updateKinesisStreamingDestination: Serves<"UpdateKinesisStreamingDestination"> = async (
  context,
  input,
  call,
) => {
  const precision = input.UpdateKinesisStreamingConfiguration?.ApproximateCreationDateTimePrecision;
  if (!precision)
    throw invalid(
      "Streaming destination cannot be updated with given parameters: UpdateKinesisStreamingConfiguration cannot be null or contain only null values",
    );
  await change(context, input, "UPDATE", precision, call);
  return { ...input, DestinationStatus: "UPDATING" };
};

async function change(
  context: DynamoDbContext,
  { TableName, StreamArn: arn }: { TableName: string; StreamArn: string },
  verb: keyof typeof STATE_RULES,
  precision: KinesisDestination["precision"],
  call: Call,
): Promise<void> {
  checkConstraints([["approximateCreationDateTimePrecision", precision, { oneOf: ["MILLISECOND", "MICROSECOND"] }]]);
  await withLockedTable(context, TableName, call, async (tx, table) => {
    const { destinations } = table.settings;
    const active = destinations.find(({ isActive }) => isActive);
    if (verb === "ENABLE" ? active : active?.arn !== arn) {
      throw invalid(
        `Table is not in a valid state to ${verb.toLowerCase()} Kinesis Streaming Destination: KinesisStreamingDestination ${STATE_RULES[verb]} to perform ${verb} operation.`,
      );
    }
    const others = destinations.filter((destination) => destination.arn !== arn);
    await saveSettings(context, tx, table, {
      destinations: [{ arn, isActive: verb !== "DISABLE", precision }, ...others],
    });
  });
}
