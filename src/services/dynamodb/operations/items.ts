import type { UpdateItemOutput } from "@aws-sdk/client-dynamodb";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { consumedCapacity } from "../capacity/units.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { project } from "../expressions/paths.ts";
import type { Update } from "../expressions/update.ts";
import { consistencyOf, readItemAt } from "../items/reader.ts";
import { addressOf, deleteOf, putOf, returnedItem, updateOf, type Write, type Written } from "../items/write.ts";
import { checkTableName } from "../tables/names.ts";
import { cachedTable } from "../tables/store.ts";
import { readItem, toSdkItem } from "../values/convert.ts";
import { checkRequest, collectionMetrics, guardOf, type ReturnInput } from "./requests.ts";

export const getItem: Serves<"GetItem"> = async (context, input, call) => {
  checkTableName(input.TableName);
  checkRequest(input);
  const key = readItem(input.Key);
  const { projection } = context.expressions.read(input, "ProjectionExpression");
  const address = addressOf(await cachedTable(context, input.TableName, call), key);
  const { row, charges } = await readItemAt(context, address, consistencyOf(input), call, context.readShared);
  return {
    Item: row && toSdkItem(project(row.item, projection)),
    ConsumedCapacity: consumedCapacity(input, charges)?.[0],
  };
};

export const putItem: Serves<"PutItem"> = async (context, input, call) => {
  checkWholeItemRequest(input);
  const item = readItem(input.Item);
  const { condition } = context.expressions.read(input, "ConditionExpression");
  const table = await cachedTable(context, input.TableName, call);
  return writeOne(context, input, putOf(table, item, guardOf(input, condition)), call);
};

export const deleteItem: Serves<"DeleteItem"> = async (context, input, call) => {
  checkWholeItemRequest(input);
  const key = readItem(input.Key);
  const { condition } = context.expressions.read(input, "ConditionExpression");
  const table = await cachedTable(context, input.TableName, call);
  return writeOne(context, input, deleteOf(table, key, guardOf(input, condition)), call);
};

export const updateItem: Serves<"UpdateItem"> = async (context, input, call) => {
  checkTableName(input.TableName);
  checkRequest(input);
  const key = readItem(input.Key);
  const { update, condition } = context.expressions.read(input, "UpdateExpression", "ConditionExpression");
  const write = updateOf(await cachedTable(context, input.TableName, call), key, update, guardOf(input, condition));
  return writeOne(context, input, write, call, update);
};

function checkWholeItemRequest(input: ReturnInput & { TableName: string }): void {
  checkTableName(input.TableName);
  checkRequest(input);
  const { ReturnValues = "NONE" } = input;
  if (ReturnValues !== "NONE" && ReturnValues !== "ALL_OLD") throw invalid("ReturnValues can only be ALL_OLD or NONE");
}

async function writeOne(
  context: DynamoDbContext,
  input: ReturnInput,
  write: Write,
  call: Call,
  update?: Update,
): Promise<UpdateItemOutput> {
  const [written] = (await context.write({ writes: [write] }, call)) as [Written | AwsError];
  if (written instanceof AwsError) throw written;
  return {
    Attributes: toSdkItem(returnedItem(input.ReturnValues, written, update)),
    ConsumedCapacity: consumedCapacity(input, written.charges)?.[0],
    ItemCollectionMetrics: collectionMetrics(input, [write])?.[write.table.name]?.[0],
  };
}
