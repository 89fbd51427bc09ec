import type { UpdateTableInput } from "@aws-sdk/client-dynamodb";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { firstRepeated, invalid, invalidParameter, notFound, unsupported } from "../errors.ts";
import { closeStream, openStream } from "../streams/lifecycle.ts";
import {
  checkIndex,
  checkIndexList,
  checkTypesKept,
  indexConstraints,
  newIndex,
  usedAttributes,
} from "../tables/definition.ts";
import { describe } from "../tables/description.ts";
import { requiredTableName } from "../tables/names.ts";
import { optionConstraints, withOptions } from "../tables/options.ts";
import { reportCapacity, saveSettings, withLockedTable } from "../tables/store.ts";
import type { IndexSettings, Table, TableSettings } from "../tables/table.ts";
import { changedThroughput, throughputConstraints } from "../tables/throughput.ts";
import { fillIndex, schedulePurge } from "../tables/upkeep.ts";

type Request = Input<UpdateTableInput>;

export const updateTable: Serves<"UpdateTable"> = async (context, input, call) => {
  checkUpdate(input);
  return withLockedTable(context, input.TableName, call, async (tx, old) => {
    const settings = withOptions(changedSettings(old.settings, input, context.clock.nowMs()), input, call.region);
    const table = await changeStream(context, tx, await saveSettings(context, tx, old, settings), input);
    const dropped = old.settings.indexes.filter(({ id }) => !settings.indexes.some((index) => index.id === id));
    await schedulePurge(
      context,
      tx,
      table.id,
      dropped.map(({ id }) => id),
    );
    await reportCapacity(context, tx, table);
    const TableDescription = await describe(tx, table, "UPDATING", dropped);
    await fillIndex(context, tx, table);
    return { TableDescription };
  });
};

function checkUpdate(input: Request): void {
  const { TableName, AttributeDefinitions: _, ...changes } = input;
  requiredTableName(TableName);
  if (input.ReplicaUpdates || input.GlobalTableWitnessUpdates || input.MultiRegionConsistency)
    throw unsupported("the replication of tables");
  if (input.VectorIndexUpdates) throw unsupported("vector indexes");
  const updates = input.GlobalSecondaryIndexUpdates ?? [];
  checkConstraints([
    ...optionConstraints(input),
    ...updates.flatMap(({ Create, Update }, at) => {
      const path = `globalSecondaryIndexUpdates.${at + 1}.member`;
      return Create
        ? indexConstraints(`${path}.create`, Create, "global")
        : throughputConstraints(`${path}.update.`, Update ?? {});
    }),
  ]);
  if (
    Object.values(changes).every((change) => change === undefined || (Array.isArray(change) && change.length === 0))
  ) {
    throw invalid(
      "At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, GlobalSecondaryIndexUpdates or SSESpecification or ReplicaUpdates is required",
    );
  }
  const names = updates.map(({ Create, Update, Delete }) => {
    const [action, further] = [Create, Update, Delete].filter((one) => one !== undefined);
    if (action && !further) return action.IndexName;
    const members =
      "GlobalSecondaryIndexUpdate.Update, GlobalSecondaryIndexUpdate.Create, GlobalSecondaryIndexUpdate.Delete";
    throw invalidParameter(action ? `Only one of ${members} may be specified` : `One of ${members} must not be null`);
  });
  const twin = firstRepeated(names);
  if (twin)
    throw invalidParameter(
      `Only one global secondary index update per index is allowed simultaneously. Index: ${twin}`,
    );
}

function changedSettings(old: TableSettings, input: Request, nowMs: number): TableSettings {
  const isOnDemand = input.BillingMode ? input.BillingMode === "PAY_PER_REQUEST" : !old.provisioned;
  const [had, wanted] = [old.provisioned, input.ProvisionedThroughput];
  if (!isOnDemand && !had && !wanted)
    throw invalidParameter("ProvisionedThroughput must be specified when BillingMode is PROVISIONED");
  const throughput = changedThroughput(old, input, isOnDemand);
  if (
    had &&
    had.ReadCapacityUnits === wanted?.ReadCapacityUnits &&
    had.WriteCapacityUnits === wanted.WriteCapacityUnits
  ) {
    const { ReadCapacityUnits: read, WriteCapacityUnits: write } = had;
    if (!input.GlobalSecondaryIndexUpdates?.length) {
      throw invalid(
        `The provisioned throughput for the table will not change. The requested value equals the current value. Current ReadCapacityUnits provisioned for the table: ${read}. Requested ReadCapacityUnits: ${read}. Current WriteCapacityUnits provisioned for the table: ${write}. Requested WriteCapacityUnits: ${write}. Refer to the Amazon DynamoDB Developer Guide for current limits and how to request higher limits.`,
      );
    }
  }
  const indexes = changedIndexes(old, input, isOnDemand);
  const settings = {
    ...old,
    ...throughput,
    onDemandSinceMs: isOnDemand && had ? nowMs : old.onDemandSinceMs,
    attributes: [...old.attributes, ...(input.AttributeDefinitions ?? [])],
    indexes,
    lastIndexId: Math.max(old.lastIndexId, ...indexes.map(({ id }) => id)),
  };
  return { ...settings, attributes: usedAttributes(settings) };
}

function changedIndexes(old: TableSettings, input: Request, isOnDemand: boolean): IndexSettings[] {
  const updates = input.GlobalSecondaryIndexUpdates ?? [];
  const online = updates.filter(({ Create, Delete }) => Create ?? Delete);
  const filling = old.indexes.filter(
    ({ name, filledTo }) => filledTo !== undefined && name !== online[0]?.Delete?.IndexName,
  );
  if (online.length > 0 && online.length + filling.length > 1) {
    const message = "Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table";
    throw new AwsError("LimitExceededException", message);
  }
  for (const { IndexName } of updates.flatMap(({ Update, Delete }) => Update ?? Delete ?? [])) {
    if (!old.indexes.some(({ name, kind }) => name === IndexName && kind === "global"))
      throw notFound(`Index: ${IndexName}`);
  }
  const indexes = old.indexes.flatMap((index) => {
    if (index.kind === "local") return [index];
    const { Update = {}, Delete } = updates.find((one) => (one.Update ?? one.Delete)?.IndexName === index.name) ?? {};
    return Delete ? [] : [{ ...index, ...changedThroughput(index, Update, isOnDemand, index.name) }];
  });
  const given = online[0]?.Create;
  if (!given) return indexes;
  if (indexes.some(({ name }) => name === given.IndexName))
    throw invalid("Attempting to create an index which already exists");
  const index = newIndex(old.lastIndexId + 1, "global", given);
  checkIndex(index, old.keySchema, input.AttributeDefinitions ?? []);
  checkTypesKept(index, old.attributes, input.AttributeDefinitions ?? []);
  indexes.push({ ...index, ...changedThroughput({}, given, isOnDemand, index.name), filledTo: "" });
  checkIndexList(indexes);
  return indexes;
}

async function changeStream(
  context: DynamoDbContext,
  tx: Tx,
  table: Table,
  { StreamSpecification: wanted }: Request,
): Promise<Table> {
  if (!wanted) return table;
  if (wanted.StreamEnabled === (table.settings.stream !== undefined)) {
    const fault = wanted.StreamEnabled ? "already has an enabled stream" : "has no stream to disable";
    throw invalid(`Table ${fault}: TableName: ${table.name}`);
  }
  const viewType = wanted.StreamEnabled && wanted.StreamViewType;
  return viewType ? openStream(context, tx, table, viewType) : closeStream(context, tx, table);
}
