import { randomUUID } from "node:crypto";
import type { CreateTableInput } from "@aws-sdk/client-dynamodb";
import { checkConstraints, constraintError, missingMemberViolation } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { invalidParameter, unsupported } from "../errors.ts";
import { openStream } from "../streams/lifecycle.ts";
import {
  checkAllAttributesUsed,
  checkIndex,
  checkIndexList,
  checkTableKey,
  type GivenIndex,
  indexConstraints,
  keySchemaConstraints,
  newIndex,
} from "../tables/definition.ts";
import { describe } from "../tables/description.ts";
import { requiredTableName, tableNameIn } from "../tables/names.ts";
import { optionConstraints, withOptions } from "../tables/options.ts";
import { putPolicy } from "../tables/policies.ts";
import { insertTable, reportCapacity } from "../tables/store.ts";
import type { IndexSettings, TableSettings } from "../tables/table.ts";
import { addTags } from "../tables/tags.ts";
import { changedThroughput } from "../tables/throughput.ts";

export const createTable: Serves<"CreateTable"> = async (context, input, call) => {
  const name = tableNameIn(requiredTableName(input.TableName));
  if (input.GlobalTableSourceArn) throw unsupported("the replication of tables");
  if (input.VectorIndexes) throw unsupported("vector indexes");
  const settings = withOptions(settingsOf(input, context.clock.nowMs()), input, call.region);
  const viewType = input.StreamSpecification?.StreamViewType;
  if (viewType && !input.StreamSpecification?.StreamEnabled)
    throw invalidParameter("Table is being created with a stream disabled, UpdateViewType should not be specified");
  return context.db.transact(async (tx) => {
    const made = await insertTable(context, tx, call, name, settings);
    if (!made) throw new AwsError("ResourceInUseException", `Table already exists: ${name}`);
    const table = viewType ? await openStream(context, tx, made, viewType) : made;
    if (input.Tags) await addTags(tx, table.arn, input.Tags);
    if (input.ResourcePolicy) await putPolicy(context, tx, table.arn, input.ResourcePolicy);
    await reportCapacity(context, tx, table);
    return { TableDescription: await describe(tx, table, "CREATING") };
  }, call.tx);
};

function settingsOf(input: Input<CreateTableInput>, nowMs: number): TableSettings {
  const { AttributeDefinitions: attributes, KeySchema: keySchema } = input;
  if (!attributes || !keySchema)
    throw constraintError([missingMemberViolation(attributes ? "keySchema" : "attributeDefinitions")]);
  const lists: [IndexSettings["kind"], string, GivenIndex[] | undefined][] = [
    ["local", "LocalSecondaryIndexes", input.LocalSecondaryIndexes],
    ["global", "GlobalSecondaryIndexes", input.GlobalSecondaryIndexes],
  ];
  checkConstraints([
    ...keySchemaConstraints("keySchema", keySchema),
    ...optionConstraints(input),
    ...lists.flatMap(([kind, , list = []]) =>
      list.flatMap((index, at) => indexConstraints(`${kind}SecondaryIndexes.${at + 1}.member`, index, kind)),
    ),
  ]);
  const isOnDemand = input.BillingMode === "PAY_PER_REQUEST";
  const throughput = changedThroughput({}, input, isOnDemand);
  checkTableKey(keySchema, attributes);
  let lastIndexId = 0;
  const indexes = lists.flatMap(([kind, member, list]) => {
    if (list?.length === 0) throw invalidParameter(`List of ${member} is empty`);
    return (list ?? []).map((given) => newIndex(++lastIndexId, kind, given));
  });
  checkIndexList(indexes);
  for (const index of indexes) checkIndex(index, keySchema, attributes);
  const settings: TableSettings = {
    ...throughput,
    uuid: randomUUID(),
    createdMs: nowMs,
    onDemandSinceMs: isOnDemand ? nowMs : undefined,
    attributes,
    keySchema,
    indexes: indexes.map((index) => {
      const given = input.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === index.name);
      return { ...index, ...(given && changedThroughput({}, given, isOnDemand, index.name)) };
    }),
    lastIndexId,
    destinations: [],
  };
  checkAllAttributesUsed(settings);
  return settings;
}
