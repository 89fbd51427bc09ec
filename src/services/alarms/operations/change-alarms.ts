import type * as CloudWatch from "@aws-sdk/client-cloudwatch";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { isDeeperThan, parseJson } from "../../../core/values/json.ts";
import { alarmArn, nameOf } from "../alarm.ts";
import type { AlarmsContext, Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { EVALUATE, setTimer } from "../evaluation.ts";
import { addHistory } from "../history.ts";
import { findAlarm, findAlarms, firstWithParents, lockAlarms, removeAlarm, saveAlarm } from "../store.ts";
import { changeState, REVIEW } from "../transitions.ts";
import { stepMsOf } from "../watched-metric.ts";

type Names = Input<CloudWatch.DeleteAlarmsInput>;

export const setAlarmState: Serves<"SetAlarmState"> = (
  context,
  { AlarmName, StateValue: value, StateReason: reason, StateReasonData: reasonData },
  { region, trace, tx: outer },
) => {
  const data = parseJson(reasonData || "{}");
  if (data === undefined || isDeeperThan(100, data))
    throw new AwsError("InvalidFormatFault", "StateReasonData must be JSON.");
  return context.db.transact(async (tx) => {
    await lockAlarms(tx, region);
    const alarm = await findAlarm(tx, alarmArn(region, AlarmName));
    if (!alarm) throw new AwsError("ResourceNotFound", `The alarm ${AlarmName} does not exist.`);
    if (value === alarm.state.value) return;
    await changeState(context, tx, alarm, { value, reason, reasonData }, { trace });
    // The next evaluation is a whole step away, so that the caller can see the state that it set.
    if (alarm.type === "MetricAlarm")
      await setTimer(context, tx, alarm, alarm.state.sinceMs + stepMsOf(alarm.settings));
  }, outer);
};

export const enableAlarmActions: Serves<"EnableAlarmActions"> = (context, input, call) => {
  return switchActions(context, input, call, true);
};

export const disableAlarmActions: Serves<"DisableAlarmActions"> = (context, input, call) => {
  return switchActions(context, input, call, false);
};

export const deleteAlarms: Serves<"DeleteAlarms"> = ({ db, jobs, clock }, input, call) => {
  const arns = arnsOf(input, call);
  return db.transact(async (tx) => {
    tx.useReserve();
    await lockAlarms(tx, call.region);
    const alarms = await findAlarms(tx, arns);
    const [composite, another] = alarms.filter(({ type }) => type === "CompositeAlarm");
    if (another) throw invalid("A request can delete at most one composite alarm.");
    const needed = await firstWithParents(tx, arns, 1, composite?.arn ?? "");
    if (needed) throw invalid(`Cannot delete ${nameOf(needed)} as there are composite alarm(s) depending on it.`);
    for (const alarm of alarms) {
      await removeAlarm(tx, alarm.arn);
      await setLevels(tx, alarm.arn, clock.nowMs(), {});
      const summary = `Alarm "${alarm.settings.AlarmName}" deleted`;
      await addHistory(tx, alarm, clock.nowMs(), "ConfigurationUpdate", summary, { version: "1.0", type: "Delete" });
    }
    for (const kind of [EVALUATE, REVIEW]) await jobs.cancel(tx, kind, arns);
  }, call.tx);
};

function switchActions({ db }: AlarmsContext, input: Names, call: Call, isEnabled: boolean): Promise<void> {
  return db.transact(async (tx) => {
    await lockAlarms(tx, call.region);
    for (const alarm of await findAlarms(tx, arnsOf(input, call))) {
      alarm.settings.ActionsEnabled = isEnabled;
      await saveAlarm(tx, alarm);
    }
  }, call.tx);
}

function arnsOf({ AlarmNames }: Names, { region }: Call): string[] {
  return AlarmNames.map((name) => alarmArn(region, name));
}
