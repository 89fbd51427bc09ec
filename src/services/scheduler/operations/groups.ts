import type * as Scheduler from "@aws-sdk/client-scheduler";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { pageAfter } from "../../../core/aws/paging.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { dateOf } from "../../../core/time/dates.ts";
import type { Serves } from "../context.ts";
import { alreadyExists, invalid } from "../errors.ts";
import { deleteSlice, PURGE } from "../group-deletion.ts";
import {
  DEFAULT_GROUP,
  type Group,
  type GroupName,
  groupArn,
  groupsOf,
  insertGroup,
  markDeleting,
  requireGroup,
  THE_DEFAULT_GROUP,
} from "../groups.ts";
import { CLIENT_TOKEN, NAME, pageRequest } from "../requests.ts";
import { tagResource } from "./tags.ts";

const MAX_GROUPS = 500;

export const createScheduleGroup: Serves<"CreateScheduleGroup"> = async (
  core,
  { Name, Tags = [], ClientToken },
  call,
) => {
  const name = ownGroup(Name, call);
  checkConstraints([["clientToken", ClientToken, CLIENT_TOKEN]]);
  await core.db.transact(async (tx) => {
    await tx.lock(`schedule groups ${call.region}`);
    const groups = await groupsOf(tx, call.region);
    const existing = groups.find((group) => group.name === Name);
    if (ClientToken && existing?.client_token === ClientToken) return;
    if (existing) throw alreadyExists(`Schedule group ${Name}`);
    if (groups.length >= MAX_GROUPS) {
      throw new AwsError("ServiceQuotaExceededException", `A region can have ${MAX_GROUPS} schedule groups.`);
    }
    await insertGroup(tx, name, core.clock.nowMs(), ClientToken);
    await tagResource(core, { ResourceArn: groupArn(name), Tags }, { ...call, tx });
  }, call.tx);
  return { ScheduleGroupArn: groupArn(name) };
};

/** A small group is gone at once. A large one is `DELETING` while its schedules go. */
export const deleteScheduleGroup: Serves<"DeleteScheduleGroup"> = async (core, { Name }, call) => {
  const name = ownGroup(Name, call);
  await core.db.transact(async (tx) => {
    const { deleting } = await requireGroup(tx, name, "FOR UPDATE");
    if (deleting || (await deleteSlice(core, tx, name))) return;
    await markDeleting(tx, name);
    await core.jobs.enqueue(tx, PURGE, [{ dueMs: core.clock.nowMs(), payload: name }]);
  }, call.tx);
};

export const getScheduleGroup: Serves<"GetScheduleGroup"> = async ({ db }, { Name }, { region, tx }) => {
  checkConstraints([["name", Name, NAME]]);
  return summaryOf(region, await requireGroup(tx ?? db, { region, group: Name }));
};

export const listScheduleGroups: Serves<"ListScheduleGroups"> = async ({ db }, input, { region, tx }) => {
  const { prefix, size, after } = pageRequest<[string]>(input, [""]);
  const groups = [THE_DEFAULT_GROUP, ...(await groupsOf(tx ?? db, region))].filter(({ name }) =>
    name.startsWith(prefix),
  );
  const { items, nextToken } = pageAfter(groups, after[0], size, ({ name }) => name);
  return { ScheduleGroups: items.map((group) => summaryOf(region, group)), NextToken: nextToken };
};

function ownGroup(group: string, { region }: Call): GroupName {
  checkConstraints([["name", group, NAME]]);
  if (group === DEFAULT_GROUP) throw invalid("This operation cannot be performed on schedule group default.");
  return { region, group };
}

function summaryOf(region: string, { name, created_ms, deleting }: Group): Scheduler.ScheduleGroupSummary {
  const created = dateOf(created_ms);
  return {
    Arn: groupArn({ region, group: name }),
    Name: name,
    State: deleting ? "DELETING" : "ACTIVE",
    CreationDate: created,
    LastModificationDate: created,
  };
}
