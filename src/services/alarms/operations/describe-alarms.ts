import type * as CloudWatch from "@aws-sdk/client-cloudwatch";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Reader } from "../../../core/database/types.ts";
import { dimensionsKey } from "../../../core/meter/points.ts";
import { Pacer } from "../../../core/time/slices.ts";
import { ACTIONS, type Alarm, alarmArn, nameOf } from "../alarm.ts";
import type { Serves } from "../context.ts";
import { invalid, invalidToken } from "../errors.ts";
import { HISTORY_KEPT_MS, type HistoryRow } from "../history.ts";
import { parseRule } from "../rule.ts";
import { alarmsOn, findAlarm, findAlarms, metricSource, parentsOf, scanAlarms } from "../store.ts";
import { compositeAlarmView, metricAlarmView } from "../views.ts";

type Request = Input<CloudWatch.DescribeAlarmsInput>;

export const describeAlarms: Serves<"DescribeAlarms"> = async ({ db }, input, { region, tx }) => {
  const { StateValue, ActionPrefix, ChildrenOfAlarmName, ParentsOfAlarmName, MaxRecords = 50, NextToken } = input;
  checkFilters(input);
  const isFamily = (ChildrenOfAlarmName ?? ParentsOfAlarmName) !== undefined;
  const types = input.AlarmTypes?.length ? input.AlarmTypes : ["MetricAlarm"];
  const [after] = decodeToken<[string]>(NextToken, [""], invalidToken);
  const isWanted = ({ arn, type, state, settings }: Alarm): boolean =>
    arn > after &&
    (isFamily || types.includes(type)) &&
    (StateValue ?? state.value) === state.value &&
    (!ActionPrefix ||
      Object.values(ACTIONS).some((list) => settings[list].some((one) => one.startsWith(ActionPrefix))));
  const pacer = new Pacer(tx !== undefined);
  const found: Alarm[] = [];
  for await (const alarm of await candidates(tx ?? db, input, region, after)) {
    if (pacer.isDue) await pacer.pause();
    if (isWanted(alarm) && found.push(alarm) > MaxRecords) break;
  }
  const { items, nextToken } = toPage(found, MaxRecords, ({ arn }) => [arn]);
  // Of parents AWS tells only the names, and of children also the states.
  const shown = <View extends CloudWatch.MetricAlarm>(view: View): View => {
    const { AlarmName, AlarmArn, StateValue, StateUpdatedTimestamp } = view;
    return isFamily
      ? ({ AlarmName, AlarmArn, ...(ChildrenOfAlarmName && { StateValue, StateUpdatedTimestamp }) } as View)
      : view;
  };
  return {
    MetricAlarms: items.flatMap((alarm) => (alarm.type === "MetricAlarm" ? shown(metricAlarmView(alarm)) : [])),
    CompositeAlarms: items.flatMap((alarm) =>
      alarm.type === "CompositeAlarm" ? shown(compositeAlarmView(alarm)) : [],
    ),
    NextToken: nextToken,
  };
};

export const describeAlarmsForMetric: Serves<"DescribeAlarmsForMetric"> = async ({ db }, input, { region, tx }) => {
  const dimensions = dimensionsKey(
    Object.fromEntries((input.Dimensions ?? []).map(({ Name, Value }) => [Name, Value])),
  );
  const arns = (await alarmsOn(tx ?? db, [metricSource(region, input.Namespace, dimensions)])).map(({ arn }) => arn);
  const alarms = (await findAlarms(tx ?? db, arns)).filter((alarm) => alarm.type === "MetricAlarm");
  const filters = ["MetricName", "Statistic", "ExtendedStatistic", "Period", "Unit"] as const;
  const matching = alarms.filter(({ settings }) =>
    filters.every((name) => (input[name] ?? settings[name]) === settings[name]),
  );
  return { MetricAlarms: matching.map(metricAlarmView) };
};

export const describeAlarmHistory: Serves<"DescribeAlarmHistory"> = async ({ db, clock }, input, { region, tx }) => {
  const { AlarmName, AlarmTypes, HistoryItemType, StartDate, EndDate, MaxRecords = 100, NextToken, ScanBy } = input;
  const ascends = ScanBy === "TimestampAscending";
  const [position] = decodeToken<[number]>(NextToken, [ascends ? 0 : Number.MAX_SAFE_INTEGER], invalidToken);
  const rows = await (tx ?? db).all<HistoryRow>(
    `SELECT * FROM alarm_history WHERE ${AlarmName ? "arn" : "region"} = ? AND id ${ascends ? ">" : "<"} ?
       AND alarm_type = ANY(?) AND item_type = ANY(?) AND at_ms >= ? AND at_ms <= ? ORDER BY id ${ascends ? "" : "DESC"} LIMIT ?`,
    AlarmName ? alarmArn(region, AlarmName) : region,
    position,
    AlarmTypes?.length ? AlarmTypes : ["MetricAlarm"],
    HistoryItemType ? [HistoryItemType] : ["ConfigurationUpdate", "StateUpdate", "Action"],
    Math.max(StartDate?.getTime() ?? 0, clock.nowMs() - HISTORY_KEPT_MS),
    EndDate?.getTime() ?? Number.MAX_SAFE_INTEGER,
    MaxRecords + 1,
  );
  const { items, nextToken } = toPage(rows, MaxRecords, ({ id }) => [id]);
  const AlarmHistoryItems = items.map((row) => ({
    AlarmName: nameOf(row.arn),
    AlarmType: row.alarm_type,
    Timestamp: new Date(row.at_ms),
    HistoryItemType: row.item_type,
    HistorySummary: row.summary,
    HistoryData: row.data,
  }));
  return { AlarmHistoryItems, NextToken: nextToken };
};

function checkFilters(input: Request): void {
  const given = (names: (keyof Request)[]): string[] => names.filter((name) => String(input[name] ?? "") !== "");
  const [first, second] = given(["ChildrenOfAlarmName", "ParentsOfAlarmName", "AlarmNames", "AlarmNamePrefix"]);
  const other = second ?? (first?.endsWith("OfAlarmName") && given(["AlarmTypes", "StateValue", "ActionPrefix"])[0]);
  if (other) throw invalid(`${first} and ${other} are mutually exclusive.`);
}

async function candidates(
  reader: Reader,
  { AlarmNames = [], AlarmNamePrefix, ChildrenOfAlarmName, ParentsOfAlarmName }: Request,
  region: string,
  after: string,
): Promise<Alarm[] | AsyncIterable<Alarm>> {
  if (ParentsOfAlarmName) return parentsOf(reader, alarmArn(region, ParentsOfAlarmName));
  if (ChildrenOfAlarmName) {
    const parent = await findAlarm(reader, alarmArn(region, ChildrenOfAlarmName));
    return parent?.type === "CompositeAlarm"
      ? findAlarms(reader, parseRule(parent.settings.AlarmRule, region).children)
      : [];
  }
  const arns = AlarmNames.map((name) => alarmArn(region, name));
  return arns.length > 0 ? findAlarms(reader, arns) : scanAlarms(reader, region, AlarmNamePrefix, after);
}
