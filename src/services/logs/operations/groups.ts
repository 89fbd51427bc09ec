import type {
  DescribeLogGroupsRequest,
  DescribeLogGroupsResponse,
  LogGroup,
  LogGroupClass,
} from "@aws-sdk/client-cloudwatch-logs";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { scheduleExpiry, schedulePurge } from "../cleanup.ts";
import { caughtUp, changeGroup, type LogsContext, type Serves } from "../context.ts";
import { checkParameters, invalidParameter, invalidToken } from "../errors.ts";
import { addTags } from "../group-tags.ts";
import { checkNames, GROUP_NAME, groupArn, identifiedGroup } from "../names.ts";
import { deleteGroup, type Group, insertGroup, saveSettings, scanGroups } from "../store/groups.ts";
import { deletePolicy } from "../store/policies.ts";
import { passesTagFilters } from "../tag-filters.ts";

const NAME_PARTS = /^(?:(\^?[.\-_/#A-Za-z0-9]{3,24})(\|\^?[.\-_/#A-Za-z0-9]{3,24}){0,4})$/;
const RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

export const createLogGroup: Serves<"CreateLogGroup"> = async (context, input, call) => {
  const { logGroupName: name, logGroupClass = "STANDARD", kmsKeyId, tags } = input;
  checkNames(name);
  if (/^aws\//i.test(name)) throw invalidParameter("Log groups starting with AWS/ are reserved for AWS.");
  checkParameters(["kmsKeyId", kmsKeyId, { max: 256 }]);
  await caughtUp(context, call);
  await context.db.transact(async (tx) => {
    const group = { region: call.region, name, createdMs: context.clock.nowMs() };
    const settings = { logGroupClass, kmsKeyId, deletionProtection: input.deletionProtectionEnabled };
    if (!(await insertGroup(tx, group, settings))) {
      throw new AwsError("ResourceAlreadyExistsException", "The specified log group already exists");
    }
    if (tags) await addTags(tx, groupArn(group), tags);
  }, call.tx);
};

export const deleteLogGroup: Serves<"DeleteLogGroup"> = (context, input, call) => {
  return changeGroup(context, call, input.logGroupName, async (tx, group) => {
    if (group.deletionProtection) {
      const message = "Cannot delete log group with deletion protection enabled. Disable deletion protection first.";
      throw new AwsError("ValidationException", message);
    }
    await deleteGroup(tx, group.id);
    await deleteTags(tx, groupArn(group));
    await deletePolicy(tx, { region: group.region, scope: "RESOURCE", name: groupArn(group) });
    await schedulePurge(context, tx, { groupId: group.id });
  });
};

export const putLogGroupDeletionProtection: Serves<"PutLogGroupDeletionProtection"> = (context, input, call) => {
  return changeGroup(context, call, identifiedGroup(input.logGroupIdentifier, call.region), (tx, group) =>
    saveSettings(tx, group, { deletionProtection: input.deletionProtectionEnabled }),
  );
};

export const putRetentionPolicy: Serves<"PutRetentionPolicy"> = async (context, input, call) => {
  const { logGroupName, retentionInDays: retentionDays } = input;
  if (!RETENTION_DAYS.includes(retentionDays)) {
    throw invalidParameter(`Invalid retention value. Valid values are: [${RETENTION_DAYS.join(", ")}]`);
  }
  await changeGroup(context, call, logGroupName, async (tx, group) => {
    await saveSettings(tx, group, { retentionDays });
    await scheduleExpiry(context, tx, { ...group, retentionDays }, 0);
  });
};

export const deleteRetentionPolicy: Serves<"DeleteRetentionPolicy"> = (context, input, call) => {
  return changeGroup(context, call, input.logGroupName, (tx, group) =>
    saveSettings(tx, group, { retentionDays: undefined }),
  );
};

export const describeLogGroups: Serves<"DescribeLogGroups"> = async (context, input, call) => {
  const { logGroupNamePrefix: prefix, logGroupNamePattern: part, logGroupIdentifiers } = input;
  checkParameters(
    ["limit", input.limit, { min: 1, max: 50 }],
    ["logGroupNamePrefix", prefix, GROUP_NAME],
    ["logGroupNamePattern", part, { max: 512, pattern: /^(?:[.\-_/#A-Za-z0-9]*)$/ }],
    ["logGroupIdentifiers", logGroupIdentifiers, { min: 1, max: 50 }],
  );
  if (prefix !== undefined && part !== undefined) {
    throw invalidParameter("LogGroup name prefix and LogGroup name pattern are mutually exclusive parameters.");
  }
  const names = logGroupIdentifiers?.map((identifier) => identifiedGroup(identifier, call.region));
  const wanted = ({ name }: Group): boolean => name.includes(part ?? "") && (names?.includes(name) ?? true);
  return pageOfGroups(context, call, input, wanted);
};

export const listLogGroups: Serves<"ListLogGroups"> = async (context, input, call) => {
  const { logGroupNamePattern: pattern, logGroupTags = [] } = input;
  checkParameters(
    ["limit", input.limit, { min: 1, max: 1000 }],
    ["logGroupNamePattern", pattern, { max: 129, pattern: NAME_PARTS }],
  );
  if (input.dataSources?.length || input.fieldIndexNames?.length) {
    throw invalidParameter("Millrace does not support dataSources or fieldIndexNames.");
  }
  const parts = (pattern ?? "").split("|");
  const wanted = async (group: Group): Promise<boolean> => {
    if (!parts.some((part) => `^${group.name}`.includes(part))) return false;
    if (logGroupTags.length === 0) return true;
    return passesTagFilters(await listTags(call.tx ?? context.db, groupArn(group)), logGroupTags);
  };
  return pageOfGroups(context, call, input, wanted);
};

async function pageOfGroups(
  context: LogsContext,
  call: Call,
  { nextToken, limit = 50, logGroupNamePrefix, logGroupClass }: DescribeLogGroupsRequest,
  wanted: (group: Group) => boolean | Promise<boolean>,
): Promise<DescribeLogGroupsResponse> {
  const [after] = decodeToken<[string]>(nextToken, [""], invalidToken);
  const groups: Group[] = [];
  for await (const group of scanGroups(await caughtUp(context, call), call.region, after, logGroupNamePrefix)) {
    if ((logGroupClass ?? group.logGroupClass) === group.logGroupClass && (await wanted(group))) groups.push(group);
    if (groups.length > limit) break;
  }
  const page = toPage(groups, limit, ({ name }) => [name]);
  return { logGroups: page.items.map(describe), nextToken: page.nextToken };
}

function describe(group: Group): LogGroup {
  return {
    logGroupName: group.name,
    creationTime: group.createdMs,
    retentionInDays: group.retentionDays,
    metricFilterCount: group.metricFilters.length,
    arn: `${groupArn(group)}:*`,
    storedBytes: group.storedBytes,
    kmsKeyId: group.kmsKeyId,
    logGroupClass: group.logGroupClass as LogGroupClass,
    logGroupArn: groupArn(group),
    deletionProtectionEnabled: group.deletionProtection ?? false,
  };
}
