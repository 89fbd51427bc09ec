import type { QueryInput, ScanInput, ScanOutput } from "@aws-sdk/client-dynamodb";
import { type Constraint, constraintError } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { consumedCapacity } from "../capacity/units.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { invalid, invalidParameter, reworded } from "../errors.ts";
import { holds } from "../expressions/evaluate.ts";
import { pathsIn } from "../expressions/expression.ts";
import { project } from "../expressions/paths.ts";
import type { Expressions } from "../expressions/request.ts";
import { entryKey } from "../items/entries.ts";
import { checkKey, keyAttributesOf } from "../items/key-checks.ts";
import { queryRange, readKeyCondition } from "../items/key-condition.ts";
import { ALL_KEYS, isSamePartition, isWithin, type KeyRange, remainderOf, segmentKeys } from "../items/keys.ts";
import { consistencyOf, indexToRead, needsWholeItems, readItems } from "../items/reader.ts";
import { PAGE_BYTES, PAGE_ROWS } from "../items/rows.ts";
import { checkTableName, NAME } from "../tables/names.ts";
import { cachedTable } from "../tables/store.ts";
import { type Index, isGlobal } from "../tables/table.ts";
import { readItem, type SdkItem, toSdkItem } from "../values/convert.ts";
import { pickAttributes } from "../values/value.ts";
import { checkRequest } from "./requests.ts";

const MAX_SEGMENTS = 1_000_000;
const SELECTIONS = ["SPECIFIC_ATTRIBUTES", "COUNT", "ALL_ATTRIBUTES", "ALL_PROJECTED_ATTRIBUTES"];

type PageInput = Input<ScanInput> & Pick<QueryInput, "ScanIndexForward">;

export const query: Serves<"Query"> = async (context, input, call) => {
  checkPageRequest(input);
  if ((input.Limit ?? 1) < 1)
    throw constraintError([
      "Value at 'Limit' failed to satisfy constraint: Member must have value greater than or equal to 1",
    ]);
  if (input.KeyConditionExpression === undefined && Object.keys(input.KeyConditions ?? {}).length === 0)
    throw invalid("Either the KeyConditions or KeyConditionExpression parameter must be specified in the request.");
  const expressions = context.expressions.read(
    input,
    "ProjectionExpression",
    "FilterExpression",
    "KeyConditionExpression",
  );
  checkSelection(input, expressions, "1 validation error detected: ");
  const tests = readKeyCondition(expressions.keyCondition, input.KeyConditions !== undefined);
  const index = indexToRead(await cachedTable(context, input.TableName, call), input.IndexName, consistencyOf(input));
  const start = startKeyOf(index, input);
  const range = queryRange(index, tests);
  const filtered = pathsIn(expressions.condition).map(([name]) => name);
  const key = keyAttributesOf(index).find(({ name }) => filtered.includes(name));
  if (key) {
    const filter = input.QueryFilter ? "QueryFilter" : "Filter Expression";
    throw invalid(`${filter} can only contain non-primary key attributes: Primary key attribute: ${key.name}`);
  }
  if (start && !isWithin(range, start)) {
    throw invalid(
      isSamePartition(range.from, start)
        ? "The provided starting key does not match the range key predicate"
        : "The provided starting key is outside query boundaries based on provided conditions",
    );
  }
  return readOnePage(context, input, expressions, index, range, start, call);
};

export const scan: Serves<"Scan"> = async (context, input, call) => {
  checkPageRequest(
    input,
    ["limit", input.Limit, { min: 1 }],
    ["totalSegments", input.TotalSegments, { min: 1, max: MAX_SEGMENTS }],
    ["segment", input.Segment, { min: 0, max: MAX_SEGMENTS - 1 }],
  );
  const range = rangeOfSegment(input);
  const expressions = context.expressions.read(input, "ProjectionExpression", "FilterExpression");
  checkSelection(input, expressions, "");
  const index = indexToRead(await cachedTable(context, input.TableName, call), input.IndexName, consistencyOf(input));
  const start = startKeyOf(index, input);
  if (start && !isWithin(range, start)) {
    throw invalid(
      `The provided starting key is invalid: Invalid ExclusiveStartKey. Please use ExclusiveStartKey with correct Segment. TotalSegments: ${input.TotalSegments} Segment: ${input.Segment}`,
    );
  }
  return readOnePage(context, input, expressions, index, range, start, call);
};

function checkPageRequest(input: PageInput, ...more: Constraint[]): void {
  checkTableName(input.TableName);
  checkRequest(input, ["indexName", input.IndexName, NAME], ["select", input.Select, { oneOf: SELECTIONS }], ...more);
}

function checkSelection(
  { Select, IndexName, AttributesToGet }: PageInput,
  { projection }: Expressions,
  prefix: string,
): void {
  if (Select === "SPECIFIC_ATTRIBUTES" && !projection)
    throw invalid(`${prefix}Must specify the AttributesToGet or ProjectionExpression when choosing to get ${Select}`);
  if (Select && Select !== "SPECIFIC_ATTRIBUTES" && projection) {
    const member = AttributesToGet ? "AttributesToGet" : "ProjectionExpression";
    throw invalid(
      `Cannot specify the ${member} when choosing to get ${Select === "COUNT" ? "only the Count" : Select}`,
    );
  }
  if (Select === "ALL_PROJECTED_ATTRIBUTES" && !IndexName)
    throw invalid("ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName");
}

function rangeOfSegment({ Segment, TotalSegments }: PageInput): KeyRange {
  if (Segment === undefined && TotalSegments === undefined) return ALL_KEYS;
  if (TotalSegments === undefined)
    throw invalid(
      "The TotalSegments parameter is required but was not present in the request when Segment parameter is present",
    );
  if (Segment === undefined)
    throw invalid(
      "The Segment parameter is required but was not present in the request when parameter TotalSegments is present",
    );
  if (Segment < TotalSegments) return segmentKeys(Segment, TotalSegments);
  throw invalid(
    `The Segment parameter is zero-based and must be less than parameter TotalSegments: Segment: ${Segment} is not less than TotalSegments: ${TotalSegments}`,
  );
}

function startKeyOf(index: Index, { ExclusiveStartKey }: PageInput): string | undefined {
  if (!ExclusiveStartKey) return undefined;
  const read = (): string => {
    const key = readItem(ExclusiveStartKey);
    checkKey(index, key);
    return entryKey(index, key);
  };
  return reworded(read, (message) => `The provided starting key is invalid: ${message}`);
}

async function readOnePage(
  context: DynamoDbContext,
  input: PageInput,
  { condition, projection }: Expressions,
  index: Index,
  range: KeyRange,
  start: string | undefined,
  call: Call,
): Promise<ScanOutput> {
  const wantsAll = input.Select === "ALL_ATTRIBUTES" && index.projected !== undefined;
  if (wantsAll && isGlobal(index)) {
    throw invalidParameter(
      `Select type ALL_ATTRIBUTES is not supported for global secondary index ${input.IndexName} because its projection type is not ALL`,
    );
  }
  const isBackward = input.ScanIndexForward === false;
  const fetchesItems = wantsAll || needsWholeItems(index, [...(projection?.keys() ?? [])].map(String), condition);
  const { rows, isCut, charges } = await readItems(
    context,
    {
      index,
      range: start ? remainderOf(range, start, isBackward) : range,
      rows: Math.min(input.Limit ?? PAGE_ROWS, PAGE_ROWS),
      bytes: PAGE_BYTES,
      isBackward,
      consistency: consistencyOf(input),
      fetchesItems,
    },
    call,
  );
  const shown = fetchesItems && !wantsAll && !projection ? index.projected : undefined;
  const matches: SdkItem[] = [];
  // A long filter or projection takes its time for each of thousands of items.
  const pacer = new Pacer(call.tx !== undefined);
  for (const { item } of rows) {
    if (pacer.isDue) await pacer.pause();
    if (condition && !holds(condition, item)) continue;
    matches.push(toSdkItem(shown ? pickAttributes(item, shown) : project(item, projection)));
  }
  const last = isCut ? rows.at(-1) : undefined;
  return {
    Items: input.Select === "COUNT" ? undefined : matches,
    Count: matches.length,
    ScannedCount: rows.length,
    LastEvaluatedKey: last && toSdkItem(pickAttributes(last.item, index.keyNames)),
    ConsumedCapacity: consumedCapacity(input, charges)?.[0],
  };
}
