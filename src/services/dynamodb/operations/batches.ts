import type { WriteRequest } from "@aws-sdk/client-dynamodb";
import { constraintError } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { MIB } from "../../../core/values/sizes.ts";
import { type Charge, consumedCapacity } from "../capacity/units.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { project } from "../expressions/paths.ts";
import { hasKeyOf, KEY_MISMATCH } from "../items/key-checks.ts";
import { consistencyOf, readItemAt } from "../items/reader.ts";
import { addressOf, deleteOf, hasDuplicates, type ItemAddress, putOf, type Write } from "../items/write.ts";
import { checkTableName } from "../tables/names.ts";
import { cachedTable } from "../tables/store.ts";
import type { Table } from "../tables/table.ts";
import { readItem, type SdkItem, toSdkItem } from "../values/convert.ts";
import { checkRequest, collectionMetrics } from "./requests.ts";

const MAX_WRITES = 25;
const MAX_KEYS = 100;
const MAX_REPLY_BYTES = 16 * MIB;

export const batchGetItem: Serves<"BatchGetItem"> = async (context, input, call) => {
  const requests = requestsOf(input, "BatchGetItem");
  for (const [name, { Keys }] of requests) {
    const limit =
      Keys.length === 0 ? "greater than or equal to 1" : Keys.length > MAX_KEYS && `less than or equal to ${MAX_KEYS}`;
    if (limit)
      throw constraintError([
        `Value at 'RequestItems.${name}.member.Keys' failed to satisfy constraint: Member must have length ${limit}`,
      ]);
  }
  if (sumOf(requests, ([, { Keys }]) => Keys.length) > MAX_KEYS)
    throw invalid("Too many items requested for the BatchGetItem call");
  const reads = [];
  for (const [name, request] of requests) {
    const { projection } = context.expressions.read(request, "ProjectionExpression");
    const table = await cachedTable(context, name, call);
    reads.push({ name, request, projection, addresses: request.Keys.map((key) => addressOf(table, readItem(key))) });
  }
  checkDistinct(reads.flatMap(({ addresses }) => addresses));

  const responses: [string, SdkItem[]][] = [];
  const unprocessed = [];
  const charges: Charge[] = [];
  let throttle: AwsError | undefined;
  let bytes = 0;
  for (const { name, request, projection, addresses } of reads) {
    const [found, Keys]: [SdkItem[], SdkItem[]] = [[], []];
    for (const address of addresses) {
      const isLeft = bytes >= MAX_REPLY_BYTES || (charges.length > 0 && isLeftByChaos(context, address));
      const read = isLeft ? undefined : await orRefusal(readItemAt(context, address, consistencyOf(request), call));
      if (read instanceof AwsError) throttle = read;
      else bytes += read?.row?.bytes ?? 0;
      if (!read || read instanceof AwsError || bytes > MAX_REPLY_BYTES) {
        Keys.push(toSdkItem(address.given));
        continue;
      }
      charges.push(...read.charges);
      if (read.row) found.push(toSdkItem(project(read.row.item, projection)));
    }
    responses.push([name, found]);
    if (Keys.length > 0) unprocessed.push([name, { ...request, Keys }]);
  }
  if (throttle && charges.length === 0) throw throttle;
  return {
    Responses: Object.fromEntries(responses),
    UnprocessedKeys: Object.fromEntries(unprocessed),
    ConsumedCapacity: consumedCapacity(input, charges),
  };
};

export const batchWriteItem: Serves<"BatchWriteItem"> = async (context, input, call) => {
  const requests = requestsOf(input, "BatchWriteItem");
  if (requests.some(([, list]) => list.length === 0 || list.length > MAX_WRITES)) {
    const shown = requests.map(
      ([name, list]) =>
        `${name}=[${list
          .slice(0, 100)
          .map(() => "WriteRequest")
          .join(", ")}]`,
    );
    throw constraintError([
      `Value '{${shown.join(", ")}}' at 'requestItems' failed to satisfy constraint: Map value must satisfy constraint: [Member must have length less than or equal to ${MAX_WRITES}, Member must have length greater than or equal to 1]`,
    ]);
  }
  if (sumOf(requests, ([, list]) => list.length) > MAX_WRITES)
    throw invalid("Too many items requested for the BatchWriteItem call");
  const entries = [];
  for (const [name, list] of requests) {
    const table = await cachedTable(context, name, call);
    entries.push(...list.map((request) => ({ name, request, write: writeOf(table, request) })));
  }
  checkDistinct(entries.map(({ write }) => write));

  const writes = entries.map(({ write }) => write).filter((write, at) => at === 0 || !isLeftByChaos(context, write));
  // With no conditions, a write can only be refused by a throttle.
  const results = await context.write({ writes }, call);
  const done = writes.filter((_, at) => !(results[at] instanceof AwsError));
  if (done.length === 0) throw results[0];
  const unprocessed = new Map<string, WriteRequest[]>();
  for (const { name, request, write } of entries)
    if (!done.includes(write)) unprocessed.set(name, [...(unprocessed.get(name) ?? []), request as WriteRequest]);
  return {
    UnprocessedItems: Object.fromEntries(unprocessed),
    ItemCollectionMetrics: collectionMetrics(input, done),
    ConsumedCapacity: consumedCapacity(
      input,
      results.flatMap((result) => (result instanceof AwsError ? [] : result.charges)),
    ),
  };
};

function requestsOf<Request>(
  input: { RequestItems: Record<string, Request>; ReturnConsumedCapacity?: string },
  operation: string,
): [name: string, request: Request][] {
  checkRequest(input);
  const requests = Object.entries(input.RequestItems);
  if (requests.length === 0) throw invalid(`The requestItems parameter is required for ${operation}`);
  for (const [name] of requests) checkTableName(name, "requestItems");
  return requests;
}

function writeOf(table: Table, { PutRequest, DeleteRequest }: Input<WriteRequest>): Write {
  if (DeleteRequest && !PutRequest) return deleteOf(table, readItem(DeleteRequest.Key));
  if (!PutRequest || DeleteRequest) {
    const fault = PutRequest ? "has more than one datatypes set" : "is empty";
    throw invalid(`Supplied AttributeValue ${fault}, must contain exactly one of the supported datatypes`);
  }
  const item = readItem(PutRequest.Item);
  if (!hasKeyOf(table.primary, item)) throw invalid(KEY_MISMATCH);
  return putOf(table, item);
}

function checkDistinct(addresses: ItemAddress[]): void {
  if (hasDuplicates(addresses)) throw invalid("Provided list of item keys contains duplicates");
}

/** Never ask for the first entry: AWS processes at least one. */
function isLeftByChaos({ chaos }: DynamoDbContext, { table }: ItemAddress): boolean {
  return chaos.strikes("table-unprocessed", table.arn);
}
