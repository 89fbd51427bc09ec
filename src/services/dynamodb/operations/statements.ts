// PartiQL.
import type { BatchStatementError, BatchStatementRequest } from "@aws-sdk/client-dynamodb";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { type Charge, consumedCapacity, transactionCapacity } from "../capacity/units.ts";
import type { DynamoDbContext, Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { clientToken } from "../items/client-tokens.ts";
import { consistencyOf, readItemAt } from "../items/reader.ts";
import { reasonOf, TRANSACTION_ITEMS, transactReads, transactWrites } from "../items/transactions.ts";
import { addressOf, hasDuplicates, type ItemAddress, type Write, type Written } from "../items/write.ts";
import { parseStatement } from "../partiql/grammar.ts";
import { selectPage } from "../partiql/select.ts";
import { keyIn, returnedBy, selected, writeOf } from "../partiql/single-item.ts";
import { isSelect, type Select, type Statement } from "../partiql/statement.ts";
import { checkTableName } from "../tables/names.ts";
import { cachedTable } from "../tables/store.ts";
import type { Table } from "../tables/table.ts";
import { toSdkItem } from "../values/convert.ts";
import type { Item } from "../values/value.ts";
import { checkRequest } from "./requests.ts";

type Request = Input<BatchStatementRequest>;

interface Prepared {
  request: Request;
  statement: Statement;
  table: Table;
}

/** A statement of a batch or a transaction, with the one item that it reads or writes. */
interface Member extends Prepared {
  target: ItemAddress | Write;
}

interface Outcome {
  item: Item | undefined;
  charges: Charge[];
}

export const executeStatement: Serves<"ExecuteStatement"> = async (context, input, call) => {
  checkRequest(input, ["limit", input.Limit, { min: 1 }]);
  const prepared = await prepare(context, input, call);
  const { statement, table } = prepared;
  if (statement.verb === "SELECT") {
    const { items, charges, nextToken, lastKey } = await selectPage(context, table, statement, input, call);
    return {
      Items: items.map((item) => toSdkItem(item)),
      NextToken: nextToken,
      LastEvaluatedKey: toSdkItem(lastKey),
      ConsumedCapacity: consumedCapacity(input, charges)?.[0],
    };
  }
  if (input.NextToken) throw invalid("NextToken is only valid on a SELECT statement");
  const { item, charges } = await run(context, memberOf(prepared, "ExecuteStatement"), call);
  return { Items: item ? [toSdkItem(item)] : [], ConsumedCapacity: consumedCapacity(input, charges)?.[0] };
};

export const batchExecuteStatement: Serves<"BatchExecuteStatement"> = async (context, input, call) => {
  checkRequest(input, ["statements", input.Statements.map(() => "BatchStatementRequest"), { min: 1, max: 25 }]);
  const members: (Member | AwsError)[] = [];
  for (const request of input.Statements)
    members.push(
      await orRefusal(prepare(context, request, call).then((one) => memberOf(one, "BatchExecuteStatement"))),
    );
  const sound = members.filter((member): member is Member => !(member instanceof AwsError));
  if (mixesKinds(sound)) throw invalid("Read and write requests together in the same batch is not supported.");
  if (hasDuplicates(sound.map(({ target }) => target))) throw invalid("Provided list of item keys contains duplicates");
  const charges: Charge[] = [];
  const Responses = [];
  for (const member of members) {
    const outcome = member instanceof AwsError ? member : await orRefusal(run(context, member, call));
    const TableName = member instanceof AwsError ? undefined : member.table.name;
    if (outcome instanceof AwsError) {
      Responses.push({ TableName, Error: reasonOf(outcome) as BatchStatementError });
      continue;
    }
    charges.push(...outcome.charges);
    Responses.push({ TableName, Item: toSdkItem(outcome.item) });
  }
  return { Responses, ConsumedCapacity: consumedCapacity(input, charges) };
};

export const executeTransaction: Serves<"ExecuteTransaction"> = async (context, input, call) => {
  const { TransactStatements: requests } = input;
  checkRequest(input, ["transactStatements", requests.map(() => "ParameterizedStatement"), TRANSACTION_ITEMS]);
  const members: Member[] = [];
  for (const [at, request] of requests.entries()) {
    const member = await orRefusal(prepare(context, request, call).then((one) => memberOf(one, "ExecuteTransaction")));
    if (!(member instanceof AwsError)) members.push(member);
    else if (member.name !== "ValidationException") throw member;
    else throw invalid(`Validation failed in TransactStatements[${at}]: ${member.message}`);
  }
  if (mixesKinds(members))
    throw invalid("ExecuteTransaction API does not support both read and write operations in the same request.");
  const targets = members.map(({ target }) => target);
  if (targets.every((target) => "change" in target)) {
    const written = await transactWrites(context, targets, clientToken(input.ClientRequestToken, requests, call), call);
    return { Responses: [], ConsumedCapacity: transactionCapacity(input, written) };
  }
  const reads = await transactReads(context, targets, call);
  return {
    Responses: members.map(({ statement }, at) => ({
      Item: toSdkItem(selected(statement as Select, reads[at]?.row?.item)),
    })),
    ConsumedCapacity: transactionCapacity(input, reads),
  };
};

async function prepare(context: DynamoDbContext, request: Request, call: Call): Promise<Prepared> {
  const statement = parseStatement(request.Statement, request.Parameters);
  checkTableName(statement.tableName);
  return { request, statement, table: await cachedTable(context, statement.tableName, call) };
}

function memberOf(prepared: Prepared, operation: string): Member {
  const { request, statement, table } = prepared;
  const isTransaction = operation === "ExecuteTransaction";
  if (statement.verb === "EXISTS" && !isTransaction)
    throw invalid("EXISTS can only be used in ExecuteTransaction write requests.");
  if (isTransaction && isSelect(statement) && statement.indexName)
    throw invalid("Reads on indices are not supported within transactions.");
  if (isTransaction && !isSelect(statement) && statement.returning)
    throw invalid("RETURNING clause is not supported in ExecuteTransaction.");
  if (statement.verb !== "SELECT")
    return {
      ...prepared,
      target: writeOf(table, statement, request.ReturnValuesOnConditionCheckFailure === "ALL_OLD"),
    };
  const key = statement.indexName ? undefined : keyIn(table, statement.where);
  if (!key) throw invalid(`Select statements within ${operation} must specify the primary key in the where clause.`);
  return { ...prepared, target: addressOf(table, key) };
}

function mixesKinds(members: Member[]): boolean {
  return new Set(members.map(({ target }) => "change" in target)).size > 1;
}

async function run(context: DynamoDbContext, { request, statement, target }: Member, call: Call): Promise<Outcome> {
  if (!("change" in target)) {
    const { row, charges } = await readItemAt(context, target, consistencyOf(request), call);
    return { item: selected(statement as Select, row?.item), charges };
  }
  const [written] = (await context.write({ writes: [target] }, call)) as [Written | AwsError];
  if (written instanceof AwsError) throw written;
  return { item: returnedBy(statement, written), charges: written.charges };
}
