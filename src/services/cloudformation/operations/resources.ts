import type * as Sdk from "@aws-sdk/client-cloudformation";
import { regionOfArn } from "../../../core/aws/arn.ts";
import { decodeToken, pageAfter } from "../../../core/aws/paging.ts";
import { sortedBy } from "../../../core/values/lists.ts";
import type { Serves } from "../context.ts";
import { badToken, invalid } from "../errors.ts";
import { type Entry, entriesOf, stackIdsHolding } from "../store/entries.ts";
import { requireStack } from "./requests.ts";
import { PAGE_SIZE } from "./views.ts";

export const describeStackResource: Serves<"DescribeStackResource"> = async ({ db }, input, call) => {
  const { StackName, LogicalResourceId } = input;
  const stack = await requireStack(db, call, StackName, (name) => invalid(`Stack '${name}' does not exist`));
  const entry = (await entriesOf(db, stack)).get(LogicalResourceId);
  if (!entry) throw invalid(`Resource ${LogicalResourceId} does not exist for stack ${StackName}`);
  return {
    StackResourceDetail: {
      ...summaryOf(entry),
      StackId: stack.id,
      StackName: stack.name,
      Metadata: JSON.stringify(entry.metadata ?? {}),
    },
  };
};

export const describeStackResources: Serves<"DescribeStackResources"> = async ({ db }, input, call) => {
  const { StackName, LogicalResourceId, PhysicalResourceId = "" } = input;
  if ((StackName === undefined) === !PhysicalResourceId)
    throw invalid("Either StackName or PhysicalResourceId must be specified.");
  const nameOrId =
    StackName ??
    (await stackIdsHolding(db, "physical_id", PhysicalResourceId)).find((id) => regionOfArn(id) === call.region);
  if (nameOrId === undefined) throw invalid(`Stack for ${PhysicalResourceId} does not exist`);
  const stack = await requireStack(db, call, nameOrId);
  const entries = [...(await entriesOf(db, stack)).values()].filter(
    ({ logicalId }) => logicalId === (LogicalResourceId ?? logicalId),
  );
  return {
    StackResources: sortedBy(entries, ({ logicalId }) => logicalId)
      .slice(0, PAGE_SIZE)
      .map((entry) => ({
        ...summaryOf(entry),
        StackId: stack.id,
        StackName: stack.name,
        Timestamp: new Date(entry.updatedMs),
      })),
  };
};

export const listStackResources: Serves<"ListStackResources"> = async ({ db }, input, call) => {
  const entries = await entriesOf(db, await requireStack(db, call, input.StackName));
  const [after] = decodeToken<[string]>(input.NextToken, [""], badToken);
  const { items, nextToken } = pageAfter([...entries.values()], after, PAGE_SIZE, ({ logicalId }) => logicalId);
  return { StackResourceSummaries: items.map(summaryOf), NextToken: nextToken };
};

function summaryOf({ logicalId, physicalId, type, status, reason, updatedMs }: Entry): Sdk.StackResourceSummary {
  return {
    ...{ LogicalResourceId: logicalId, PhysicalResourceId: physicalId, ResourceType: type },
    ...{ ResourceStatus: status, ResourceStatusReason: reason, LastUpdatedTimestamp: new Date(updatedMs) },
    DriftInformation: { StackResourceDriftStatus: "NOT_CHECKED" },
  };
}
