import { randomUUID } from "node:crypto";
import type * as Scheduler from "@aws-sdk/client-scheduler";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Core } from "../../../core/service.ts";
import type { Serves } from "../context.ts";
import { alreadyExists, notFound } from "../errors.ts";
import { DEFAULT_GROUP, holdActiveGroup, requireGroup } from "../groups.ts";
import { checkTimes, NAME, pageRequest, STATE, settingsOf } from "../requests.ts";
import {
  findSchedule,
  type Plan,
  removeSchedule,
  type ScheduleName,
  type StoredSchedule,
  saveSchedule,
  scheduleArn,
  selectSchedules,
} from "../schedules.ts";
import { checkTarget } from "../targets.ts";
import { cancelTimers, setTimer, usualSpelling } from "../timer.ts";

export const createSchedule: Serves<"CreateSchedule"> = async (core, input, call) => {
  const schedule = { ...scheduleFrom(core, input, call), clientToken: input.ClientToken };
  await core.db.transact(async (tx) => {
    await holdActiveGroup(tx, schedule);
    if (await saveSchedule(tx, schedule, { isNew: true })) return setTimer(core, tx, schedule);
    // An SDK repeats a request whose reply was lost, with the same token.
    const isRepeat = input.ClientToken && (await findSchedule(tx, schedule))?.clientToken === input.ClientToken;
    if (!isRepeat) throw alreadyExists(`Schedule ${schedule.name}`);
  }, call.tx);
  return { ScheduleArn: scheduleArn(schedule) };
};

/** Replaces every setting. A schedule whose times and state stay as they were keeps its rhythm. */
export const updateSchedule: Serves<"UpdateSchedule"> = async (core, input, call) => {
  const wanted = scheduleFrom(core, input, call);
  await core.db.transact(async (tx) => {
    await holdActiveGroup(tx, wanted);
    const before = await findSchedule(tx, wanted, "FOR UPDATE");
    if (!before) throw notFound(`Schedule ${wanted.name}`);
    const keepsPlan = timingOf(before) === timingOf(wanted);
    const schedule = { ...wanted, createdMs: before.createdMs, plan: keepsPlan ? before.plan : wanted.plan };
    await saveSchedule(tx, schedule, { isNew: false });
    if (keepsPlan) return;
    await cancelTimers(core, tx, [schedule]);
    await setTimer(core, tx, schedule);
  }, call.tx);
  return { ScheduleArn: scheduleArn(wanted) };
};

export const deleteSchedule: Serves<"DeleteSchedule"> = async (core, input, call) => {
  const name = nameIn(input, call);
  await core.db.transact(async (tx) => {
    await requireGroup(tx, name);
    if (!(await removeSchedule(tx, name))) throw notFound(`Schedule ${name.name}`);
    await cancelTimers(core, tx, [name]);
  }, call.tx);
};

export const getSchedule: Serves<"GetSchedule"> = async ({ db }, input, call) => {
  const name = nameIn(input, call);
  await requireGroup(call.tx ?? db, name);
  const schedule = await findSchedule(call.tx ?? db, name);
  if (!schedule) throw notFound(`Schedule ${name.name}`);
  const [StartDate, EndDate] = [schedule.plan.startMs, schedule.plan.endMs].map((ms) =>
    ms === undefined ? ms : new Date(ms),
  );
  return { ...summaryOf(schedule), ...schedule.settings, StartDate, EndDate };
};

export const listSchedules: Serves<"ListSchedules"> = async ({ db }, input, { region, tx }) => {
  const { GroupName: group, State: state } = input;
  checkConstraints([
    ["groupName", group, NAME],
    ["state", state, STATE],
  ]);
  const { prefix, size, after } = pageRequest<[string, string]>(input, ["", ""]);
  if (group !== undefined) await requireGroup(tx ?? db, { region, group });
  const found = await selectSchedules(tx ?? db, { region, group, prefix, state, after, limit: size + 1 });
  const { items, nextToken } = toPage(found, size, (one) => [one.name, one.group]);
  return { Schedules: items.map(summaryOf), NextToken: nextToken };
};

function nameIn(
  { Name, GroupName = DEFAULT_GROUP }: Input<Scheduler.GetScheduleInput>,
  { region }: Call,
): ScheduleName {
  checkConstraints([
    ["name", Name, NAME],
    ["groupName", GroupName, NAME],
  ]);
  return { region, group: GroupName, name: Name };
}

function scheduleFrom(core: Core, input: Input<Scheduler.CreateScheduleInput>, call: Call): StoredSchedule {
  const settings = settingsOf(input);
  const nowMs = core.clock.nowMs();
  const startMs = input.StartDate?.getTime();
  const plan: Plan = { id: randomUUID(), anchorMs: startMs ?? nowMs, startMs, endMs: input.EndDate?.getTime() };
  if (checkTimes(settings, plan, nowMs).kind === "at") plan.trace = call.trace;
  checkTarget(core, settings.Target);
  return { ...nameIn(input, call), settings, plan, createdMs: nowMs, modifiedMs: nowMs };
}

function timingOf({ settings, plan }: StoredSchedule): string {
  const expression = usualSpelling(settings.ScheduleExpression);
  const zone = expression.startsWith("rate") ? "" : settings.ScheduleExpressionTimezone;
  return [expression, zone, settings.State, plan.startMs, plan.endMs].join();
}

function summaryOf(schedule: StoredSchedule): Scheduler.ScheduleSummary {
  return {
    Arn: scheduleArn(schedule),
    Name: schedule.name,
    GroupName: schedule.group,
    State: schedule.settings.State,
    CreationDate: new Date(schedule.createdMs),
    LastModificationDate: new Date(schedule.modifiedMs),
    Target: { Arn: schedule.settings.Target.Arn },
  };
}
