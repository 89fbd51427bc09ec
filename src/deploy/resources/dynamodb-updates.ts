// Brings a table that exists in line with its properties. DynamoDB takes one kind of change in each call.
import { setTimeout as sleep } from "node:timers/promises";
import type { TableDescription } from "@aws-sdk/client-dynamodb";
import type { Cloud } from "../cloud.ts";
import { fault } from "../template/location.ts";
import { differs, dig, isTrue, listOf, type Properties, pick, recordOf } from "../values.ts";
import { removedItems, withResets } from "./changes.ts";
import type { Context, Deployed } from "./type.ts";

const POLL_MS = 50;
const MAX_POLLS = 12_000;
const NO_MAXIMUMS = { MaxReadRequestUnits: -1, MaxWriteRequestUnits: -1 };

const indexNameOf = (index: unknown): unknown => dig(index, "IndexName");

/** Waits until the table takes changes and, with `indexesToo`, until its indexes are filled. */
export async function settledTable(cloud: Cloud, TableName: unknown, indexesToo = false): Promise<TableDescription> {
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    const { Table = {} } = await cloud.call("dynamodb", "DescribeTable", { TableName });
    const indexes = indexesToo ? (Table.GlobalSecondaryIndexes ?? []) : [];
    const states = [Table.TableStatus, ...indexes.map(({ IndexStatus }) => IndexStatus)];
    if (!states.some((state) => state?.endsWith("ING"))) return Table;
    await sleep(POLL_MS);
  }
  throw fault(`The table ${TableName} did not become active within ten minutes.`);
}

export function billingModeOf({ BillingMode, ProvisionedThroughput }: Properties): unknown {
  return BillingMode ?? (ProvisionedThroughput ? "PROVISIONED" : "PAY_PER_REQUEST");
}

export function streamOf({ StreamSpecification }: Properties): Properties | undefined {
  const StreamViewType = dig(StreamSpecification, "StreamViewType");
  return StreamViewType ? { StreamEnabled: true, StreamViewType } : undefined;
}

export function encryptionOf({ SSESpecification: given }: Properties): Properties | undefined {
  return isTrue(dig(given, "SSEEnabled")) ? { ...recordOf(given), Enabled: true } : undefined;
}

export async function updateTable(
  { id: TableName, properties }: Deployed,
  previous: Properties,
  { cloud, warn }: Context,
): Promise<void> {
  const table = await settledTable(cloud, TableName);
  checkFixedParts(table, properties);
  const update = async (change: Properties): Promise<void> => {
    await settledTable(cloud, TableName, "GlobalSecondaryIndexUpdates" in change);
    await cloud.call("dynamodb", "UpdateTable", { TableName, ...change });
  };
  const { GlobalSecondaryIndexes: wanted, AttributeDefinitions } = properties;
  const unwanted = removedItems(previous.GlobalSecondaryIndexes, wanted, indexNameOf).filter((index) =>
    indexIn(table, index),
  );
  const lacking = removedItems(wanted, table.GlobalSecondaryIndexes, indexNameOf);
  if (unwanted.length + lacking.length > 1)
    warn("AWS would refuse this update: it adds or removes only one global index at a time.");
  for (const Delete of unwanted) await update({ GlobalSecondaryIndexUpdates: [{ Delete }] });
  const capacity = capacityChange(table, properties, previous);
  if (Object.keys(capacity).length > 0) await update(capacity);
  for (const Create of lacking) await update({ AttributeDefinitions, GlobalSecondaryIndexUpdates: [{ Create }] });

  const stream = streamOf(properties);
  const hadStream = streamOf({ ...table });
  if (differs(stream, hadStream) && (stream || streamOf(previous))) {
    if (hadStream) await update({ StreamSpecification: { StreamEnabled: false } });
    if (stream) await update({ StreamSpecification: stream });
  }
  const settings = withResets(properties, previous, { DeletionProtectionEnabled: false, TableClass: "STANDARD" });
  for (const name of ["DeletionProtectionEnabled", "TableClass"])
    if (differs(settings[name], previous[name])) await update(pick(settings, name));
  if (differs(encryptionOf(properties), encryptionOf(previous)))
    await update({ SSESpecification: encryptionOf(properties) ?? { Enabled: false } });
}

function indexIn({ GlobalSecondaryIndexes }: TableDescription | Properties, index: unknown): Properties | undefined {
  return listOf(GlobalSecondaryIndexes)
    .map(recordOf)
    .find(({ IndexName }) => IndexName === indexNameOf(index));
}

function checkFixedParts(table: TableDescription, properties: Properties): void {
  if (differs(table.KeySchema, properties.KeySchema))
    throw fault(`The table ${table.TableName} exists with another key. Delete it, or choose another TableName.`);
  for (const { AttributeName, AttributeType } of listOf(properties.AttributeDefinitions).map(recordOf)) {
    if (
      table.AttributeDefinitions?.some(
        (had) => had.AttributeName === AttributeName && had.AttributeType !== AttributeType,
      )
    )
      throw fault(`AttributeDefinitions cannot change the type of the key ${AttributeName}. Choose another TableName.`);
  }
  const shapeOf = (index: unknown): unknown[] => [
    dig(index, "KeySchema"),
    dig(index, "Projection", "ProjectionType"),
    listOf(dig(index, "Projection", "NonKeyAttributes")).toSorted(),
  ];
  for (const index of listOf(properties.GlobalSecondaryIndexes)) {
    const had = indexIn(table, index);
    if (had && differs(shapeOf(had), shapeOf(index)))
      throw fault(
        `GlobalSecondaryIndexes cannot change the key or projection of ${had.IndexName}. Give the index another name.`,
      );
  }
}

/** For the table and its indexes together, as a table that becomes provisioned needs the capacity of each. */
function capacityChange(table: TableDescription, properties: Properties, previous: Properties): Properties {
  const changeOf = (wanted: Properties, before: Properties, had: { ProvisionedThroughput?: unknown }): Properties => {
    const units = pick(recordOf(had.ProvisionedThroughput), "ReadCapacityUnits WriteCapacityUnits");
    const isOnDemand = billingModeOf(properties) === "PAY_PER_REQUEST";
    return {
      ...(differs(wanted.ProvisionedThroughput, units) && pick(wanted, "ProvisionedThroughput")),
      ...(differs(wanted.WarmThroughput, before.WarmThroughput) && pick(wanted, "WarmThroughput")),
      ...(isOnDemand &&
        differs(wanted.OnDemandThroughput, before.OnDemandThroughput) && {
          OnDemandThroughput: { ...NO_MAXIMUMS, ...recordOf(wanted.OnDemandThroughput) },
        }),
    };
  };
  const updates = listOf(properties.GlobalSecondaryIndexes).flatMap((index) => {
    const had = indexIn(table, index);
    const change = had ? changeOf(recordOf(index), indexIn(previous, index) ?? {}, had) : {};
    return Object.keys(change).length > 0 ? [{ Update: { IndexName: indexNameOf(index), ...change } }] : [];
  });
  const BillingMode = billingModeOf(properties);
  return {
    ...(BillingMode !== (table.BillingModeSummary?.BillingMode ?? "PROVISIONED") && { BillingMode }),
    ...changeOf(properties, previous, table),
    ...(updates.length > 0 && { GlobalSecondaryIndexUpdates: updates }),
  };
}
