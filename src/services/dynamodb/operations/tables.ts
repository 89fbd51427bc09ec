import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import type { Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { closeStream } from "../streams/lifecycle.ts";
import { describe } from "../tables/description.ts";
import { NAME } from "../tables/names.ts";
import { deletePolicy } from "../tables/policies.ts";
import { requireTable, withLockedTable } from "../tables/store.ts";
import { MAX_ACCOUNT_UNITS, MAX_TABLE_UNITS } from "../tables/throughput.ts";
import { schedulePurge } from "../tables/upkeep.ts";

const LEFT_OUT_ON_DELETE = {
  AttributeDefinitions: undefined,
  CreationDateTime: undefined,
  GlobalSecondaryIndexes: undefined,
  KeySchema: undefined,
  LocalSecondaryIndexes: undefined,
};

export const describeTable: Serves<"DescribeTable"> = async (context, input, call) => {
  return { Table: await describe(call.tx ?? context.db, await requireTable(context, input.TableName, call), "ACTIVE") };
};

export const listTables: Serves<"ListTables"> = async ({ db }, input, call) => {
  const { ExclusiveStartTableName: after, Limit = 100 } = input;
  checkConstraints([
    ["limit", Limit, { min: 1, max: 100 }],
    ["exclusiveStartTableName", after, NAME],
  ]);
  const sql = "SELECT name FROM dynamodb_tables WHERE region = ? AND name > ? ORDER BY name LIMIT ?";
  const rows = await (call.tx ?? db).all<{ name: string }>(sql, call.region, after ?? "", Limit + 1);
  const TableNames = rows.slice(0, Limit).map(({ name }) => name);
  return { TableNames, LastEvaluatedTableName: rows.length > Limit ? TableNames.at(-1) : undefined };
};

export const deleteTable: Serves<"DeleteTable"> = (context, input, call) => {
  return withLockedTable(context, input.TableName, call, async (tx, table) => {
    if (table.settings.isProtected)
      throw invalid(
        "Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.",
      );
    tx.useReserve();
    const TableDescription = { ...(await describe(tx, table, "DELETING")), ...LEFT_OUT_ON_DELETE };
    await closeStream(context, tx, table);
    await tx.run("DELETE FROM dynamodb_tables WHERE id = ?", table.id);
    context.tables.invalidate(tx, table.arn);
    await schedulePurge(
      context,
      tx,
      table.id,
      [table.primary, ...table.secondaries].map(({ id }) => id),
    );
    await deleteTags(tx, table.arn);
    await deletePolicy(context, tx, table.arn);
    await setLevels(tx, table.arn, context.clock.nowMs(), {});
    return { TableDescription };
  });
};

export const describeLimits: Serves<"DescribeLimits"> = () => {
  return {
    AccountMaxReadCapacityUnits: MAX_ACCOUNT_UNITS,
    AccountMaxWriteCapacityUnits: MAX_ACCOUNT_UNITS,
    TableMaxReadCapacityUnits: MAX_TABLE_UNITS,
    TableMaxWriteCapacityUnits: MAX_TABLE_UNITS,
  };
};

export const describeEndpoints: Serves<"DescribeEndpoints"> = (_context, _input, { origin }) => {
  return { Endpoints: [{ Address: new URL(origin).host, CachePeriodInMinutes: 1440 }] };
};
