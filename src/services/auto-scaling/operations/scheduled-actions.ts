import type * as Scaling from "@aws-sdk/client-application-auto-scaling";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { dateOf } from "../../../core/time/dates.ts";
import { isTimeZone, parseSchedule } from "../../../core/time/schedule.ts";
import type { Serves } from "../context.ts";
import { listParts, newPart, type PartKind, type Scope, withoutPart, withPart } from "../parts.ts";
import { changeTarget, checkBounds, invalid, NAME_LIMITS, targetIdOf } from "../requests.ts";
import { nextOccurrence, setActionTimer } from "../schedules.ts";
import type { Action } from "../store.ts";

const ACTION: PartKind = {
  noun: "scheduled action",
  arnLabels: ["scheduledAction", "scheduledActionName"],
  limit: 200,
};

/** An update keeps what it leaves out, except the start and end times. */
export const putScheduledAction: Serves<"PutScheduledAction"> = (core, input, call) => {
  const name = input.ScheduledActionName;
  checkConstraints([
    ["scheduledActionName", name, NAME_LIMITS],
    ["schedule", input.Schedule, { min: 1, max: 1600 }],
    ["timezone", input.Timezone, { min: 1, max: 1600 }],
  ]);
  if (/^ | $|[\p{Cc}:/|]/u.test(name)) {
    throw invalid(
      "ScheduledActionName cannot hold a colon, a slash, a bar or a control character, nor begin or end with a space.",
    );
  }
  return changeTarget(core, targetIdOf(input, call), call, async (target, tx) => {
    const nowMs = core.clock.nowMs();
    const before = target.actions.find((action) => action.name === name);
    const schedule = input.Schedule ?? before?.schedule ?? "";
    const action: Action = {
      ...(before ?? newPart(ACTION, target, name, nowMs)),
      schedule,
      timeZone: input.Timezone ?? before?.timeZone,
      anchorMs: input.StartTime?.getTime() ?? (before?.schedule === schedule ? before.anchorMs : nowMs),
      startMs: input.StartTime?.getTime(),
      endMs: input.EndTime?.getTime(),
      bounds: input.ScalableTargetAction ?? before?.bounds ?? {},
      nextMs: undefined,
    };
    checkAction(action);
    action.nextMs = nextOccurrence(action, nowMs);
    target.actions = withPart(ACTION, target.actions, action);
    await setActionTimer(core, tx, target);
  });
};

export const deleteScheduledAction: Serves<"DeleteScheduledAction"> = (core, input, call) => {
  return changeTarget(core, targetIdOf(input, call), call, async (target, tx) => {
    target.actions = withoutPart(ACTION, target, target.actions, input.ScheduledActionName);
    await setActionTimer(core, tx, target);
  });
};

export const describeScheduledActions: Serves<"DescribeScheduledActions"> = async (core, input, call) => {
  const request = { ...input, names: input.ScheduledActionNames };
  const [actions, NextToken] = await listParts(core, call, request, ({ actions }) => actions);
  return { ScheduledActions: actions.map(describe), NextToken };
};

function describe([scope, action]: [Scope, Action]): Scaling.ScheduledAction {
  return {
    ...scope,
    ScheduledActionName: action.name,
    ScheduledActionARN: action.arn,
    Schedule: action.schedule,
    Timezone: action.timeZone,
    StartTime: dateOf(action.startMs),
    EndTime: dateOf(action.endMs),
    ScalableTargetAction: action.bounds,
    CreationTime: new Date(action.createdMs),
  };
}

function checkAction(action: Action): void {
  const { MinCapacity, MaxCapacity } = action.bounds;
  if (action.timeZone && !isTimeZone(action.timeZone)) throw invalid(`${action.timeZone} is not an IANA time zone.`);
  if (!parseSchedule(action.schedule, action)) {
    throw invalid(
      "Schedule expressions must have the following syntax: rate(<number> (minutes?|hours?|days?)), " +
        "cron(<cron_expression>) or at(yyyy-MM-dd'T'HH:mm:ss).",
    );
  }
  if (MinCapacity === undefined && MaxCapacity === undefined)
    throw invalid("At least one of minimum capacity and maximum capacity should be provided.");
  checkBounds(MinCapacity, MaxCapacity);
  if (action.endMs !== undefined && action.endMs <= (action.startMs ?? 0))
    throw invalid("EndTime must be after StartTime.");
}
