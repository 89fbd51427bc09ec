import { type Constraint, checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import type { Serves } from "../context.ts";
import { notFound } from "../errors.ts";
import { STATUSES } from "../model.ts";
import { NAME_LIMITS } from "../names.ts";
import { pageRequest } from "../requests.ts";
import { type ListKey, listExecutions } from "../store/executions.ts";
import { summaryOf } from "../views.ts";

const LAST = Number.MAX_SAFE_INTEGER;

export const listDurableExecutionsByFunction: Serves<"ListDurableExecutionsByFunction"> = async (
  { core, lambda },
  input,
  call,
) => {
  const { FunctionName, Qualifier, DurableExecutionName: name, Statuses, ReverseOrder: isOldestFirst = false } = input;
  checkConstraints([
    ["durableExecutionName", name, NAME_LIMITS],
    ["statuses", Statuses, { max: 10 }],
    ...(Statuses ?? []).map((status): Constraint => ["statuses", status, { oneOf: STATUSES }]),
  ]);
  const from: ListKey = [input.StartedAfter?.getTime() ?? -1, LAST];
  const to: ListKey = [input.StartedBefore?.getTime() ?? LAST, 0];
  const { size, after } = pageRequest(input, isOldestFirst ? from : to);
  const qualified =
    Qualifier && !FunctionName.endsWith(`:${Qualifier}`) ? `${FunctionName}:${Qualifier}` : FunctionName;
  const target = await lambda.describe(call.region, qualified, call.tx);
  if (!target) throw notFound(`Function not found: ${qualified}`);

  const query = {
    region: call.region,
    functionName: target.name,
    version: target.qualifier === undefined ? "" : target.version,
    name,
    statuses: Statuses?.length ? Statuses : STATUSES,
    isOldestFirst,
    ...(isOldestFirst ? { from: after, to } : { from, to: after }),
  };
  const { items, nextToken } = toPage(
    await listExecutions(call.tx ?? core.db, query, size + 1),
    size,
    ({ key }) => key,
  );
  return {
    DurableExecutions: items.map(({ execution }) => ({
      ...summaryOf(execution),
      KMSKeyArn: execution.settings.KMSKeyArn,
    })),
    NextMarker: nextToken,
  };
};
