import type { TransactWriteItem } from "@aws-sdk/client-dynamodb";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { transactionCapacity } from "../capacity/units.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { attempt, invalid } from "../errors.ts";
import { project } from "../expressions/paths.ts";
import { clientToken } from "../items/client-tokens.ts";
import { TRANSACTION_ITEMS, transactReads, transactWrites } from "../items/transactions.ts";
import { addressOf, checkOf, deleteOf, putOf, updateOf, type Write } from "../items/write.ts";
import { checkTableName } from "../tables/names.ts";
import { cachedTable } from "../tables/store.ts";
import { readItem, toSdkItem } from "../values/convert.ts";
import { checkRequest, collectionMetrics, guardOf } from "./requests.ts";

/** AWS finds these faults item by item, so they cancel the transaction. Any other refuses the request. */
const SCHEMA_FAULT = /does not match the schema|Type mismatch for|Missing the key/;

export const transactWriteItems: Serves<"TransactWriteItems"> = async (context, input, call) => {
  checkRequest(input, ["transactItems", input.TransactItems.map(() => "TransactWriteItem"), TRANSACTION_ITEMS]);
  const writes: (Write | AwsError)[] = [];
  for (const [at, action] of input.TransactItems.entries()) writes.push(await writeOf(context, action, at, call));
  const token = clientToken(input.ClientRequestToken, input.TransactItems, call);
  const written = await transactWrites(context, writes, token, call);
  return {
    ConsumedCapacity: transactionCapacity(input, written),
    ItemCollectionMetrics: collectionMetrics(input, writes as Write[]),
  };
};

export const transactGetItems: Serves<"TransactGetItems"> = async (context, input, call) => {
  checkRequest(input, ["transactItems", input.TransactItems.map(() => "TransactGetItem"), TRANSACTION_ITEMS]);
  const projections = input.TransactItems.map(
    ({ Get }) => context.expressions.read(Get, "ProjectionExpression").projection,
  );
  const addresses = [];
  for (const [at, { Get }] of input.TransactItems.entries()) {
    checkTableName(Get.TableName, `transactItems.${at + 1}.member.get.tableName`);
    const table = await cachedTable(context, Get.TableName, call);
    addresses.push(orSchemaFault(() => addressOf(table, readItem(Get.Key))));
  }
  const reads = await transactReads(context, addresses, call);
  return {
    Responses: reads.map(({ row }, at) => {
      const item = project(row?.item ?? {}, projections[at]);
      return Object.keys(item).length > 0 ? { Item: toSdkItem(item) } : {};
    }),
    ConsumedCapacity: transactionCapacity(input, reads),
  };
};

async function writeOf(
  context: DynamoDbContext,
  action: Input<TransactWriteItem>,
  at: number,
  call: Call,
): Promise<Write | AwsError> {
  const { Put: put, Update: update, Delete: deletion, ConditionCheck: conditionCheck } = action;
  const given = Object.entries({ put, update, delete: deletion, conditionCheck }).filter(([, part]) => part);
  const [member, part] = given[0] ?? [];
  if (!part || given.length > 1) throw invalid("TransactItems can only contain one of Check, Put, Update or Delete");
  checkTableName(part.TableName, `transactItems.${at + 1}.member.${member}.tableName`);
  checkRequest(part);
  const item = readItem("Item" in part ? part.Item : part.Key);
  const expressions = context.expressions.read(
    part,
    ...(update ? (["UpdateExpression"] as const) : []),
    "ConditionExpression",
  );
  const guard = guardOf(part, expressions.condition);
  const table = await cachedTable(context, part.TableName, call);
  if (update) return orSchemaFault(() => updateOf(table, item, expressions.update, guard));
  return orSchemaFault(() => (put ? putOf : deletion ? deleteOf : checkOf)(table, item, guard));
}

function orSchemaFault<Result>(plan: () => Result): Result | AwsError {
  const result = attempt(plan);
  if (result instanceof AwsError && !SCHEMA_FAULT.test(result.message)) throw result;
  return result;
}
