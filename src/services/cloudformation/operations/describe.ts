import { decodeToken, type Page, pageAfter, toPage } from "../../../core/aws/paging.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Core } from "../../../core/service.ts";
import { words } from "../../../deploy/values.ts";
import type { Serves } from "../context.ts";
import { badToken, invalid, noSuchStackNamed } from "../errors.ts";
import { eventsBefore } from "../store/events.ts";
import { liveStacks, type StoredStack, stacksBefore } from "../store/stacks.ts";
import { settledStack } from "./requests.ts";
import { PAGE_SIZE, stackOf, stackSummaryOf } from "./views.ts";

const LIVE_STATUSES = words(`REVIEW_IN_PROGRESS CREATE_IN_PROGRESS CREATE_FAILED CREATE_COMPLETE ROLLBACK_IN_PROGRESS
  ROLLBACK_FAILED ROLLBACK_COMPLETE DELETE_IN_PROGRESS DELETE_FAILED UPDATE_IN_PROGRESS UPDATE_FAILED UPDATE_COMPLETE
  UPDATE_COMPLETE_CLEANUP_IN_PROGRESS UPDATE_ROLLBACK_IN_PROGRESS UPDATE_ROLLBACK_FAILED UPDATE_ROLLBACK_COMPLETE`);

export const describeStacks: Serves<"DescribeStacks"> = async (core, input, call) => {
  if (input.StackName !== undefined) return { Stacks: [stackOf(await settledStack(core, call, input.StackName))] };
  const { items, nextToken } = await pageOfStacks(core, call, LIVE_STATUSES, input.NextToken);
  return { Stacks: items.map(stackOf), NextToken: nextToken };
};

export const listStacks: Serves<"ListStacks"> = async (core, input, call) => {
  const statuses = input.StackStatusFilter?.length ? input.StackStatusFilter : [...LIVE_STATUSES, "DELETE_COMPLETE"];
  const { items, nextToken } = await pageOfStacks(core, call, statuses, input.NextToken);
  return { StackSummaries: items.map(stackSummaryOf), NextToken: nextToken };
};

export const describeStackEvents: Serves<"DescribeStackEvents"> = async (core, input, call) => {
  const stack = await settledStack(core, call, input.StackName ?? "", noSuchStackNamed);
  const [beforeId] = decodeToken<[number]>(input.NextToken, [Number.MAX_SAFE_INTEGER], badToken);
  const { items, nextToken } = toPage(
    await eventsBefore(core.db, stack.id, beforeId, PAGE_SIZE + 1),
    PAGE_SIZE,
    ({ id }) => [id],
  );
  return {
    StackEvents: items.map(({ event: { timeMs, ...event } }) => ({ ...event, Timestamp: new Date(timeMs) })),
    NextToken: nextToken,
  };
};

export const listExports: Serves<"ListExports"> = async ({ db }, input, call) => {
  const all = (await liveStacks(db, call.region)).flatMap(({ id, exports }) =>
    exports.map(({ name, value }) => ({ ExportingStackId: id, Name: name, Value: value })),
  );
  const [after] = decodeToken<[string]>(input.NextToken, [""], badToken);
  const { items, nextToken } = pageAfter(all, after, PAGE_SIZE, ({ Name }) => Name);
  return { Exports: items, NextToken: nextToken };
};

export const listImports: Serves<"ListImports"> = async ({ db }, input, call) => {
  const users = (await liveStacks(db, call.region)).filter(({ imports }) => imports.includes(input.ExportName));
  if (users.length === 0) throw invalid(`Export '${input.ExportName}' is not imported by any stack.`);
  const [after] = decodeToken<[string]>(input.NextToken, [""], badToken);
  const { items, nextToken } = pageAfter(users, after, PAGE_SIZE, ({ name }) => name);
  return { Imports: items.map(({ name }) => name), NextToken: nextToken };
};

async function pageOfStacks(
  { db }: Core,
  call: Call,
  statuses: readonly string[],
  token: string | undefined,
): Promise<Page<StoredStack>> {
  const before = decodeToken<[number, string]>(token, [Number.MAX_SAFE_INTEGER, ""], badToken);
  return toPage(
    await stacksBefore(db, call.region, statuses, before, PAGE_SIZE + 1),
    PAGE_SIZE,
    ({ createdMs, id }) => [createdMs, id],
  );
}
