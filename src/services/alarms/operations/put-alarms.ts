import type * as CloudWatch from "@aws-sdk/client-cloudwatch";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { LEVEL } from "../../../core/meter/usage.ts";
import { MINUTE_MS } from "../../../core/time/clock.ts";
import { type Alarm, alarmArn, arnOf, type CompositeAlarm, type MetricAlarm, type MetricSettings } from "../alarm.ts";
import type { AlarmsContext, Serves } from "../context.ts";
import { invalid, unsupported } from "../errors.ts";
import { setTimer } from "../evaluation.ts";
import { addHistory } from "../history.ts";
import { parseRule } from "../rule.ts";
import { compositeSettings, metricSettings } from "../settings.ts";
import { findAlarm, findAlarms, firstWithParents, lockAlarms, metricSource, saveAlarm, saveSources } from "../store.ts";
import { applyNewRule, REVIEW } from "../transitions.ts";
import { periodMsOf, queriesOf, roundedUp, SHORTEST_STEP_MS, stepMsOf, windowAt } from "../watched-metric.ts";
import { tagResource } from "./tags.ts";

const MAX_PARENTS = 150;

export const putMetricAlarm: Serves<"PutMetricAlarm"> = async (context, input, call) => {
  const settings = metricSettings(input);
  const sources = await sourcesOf(context, settings, call);
  await context.db.transact(async (tx) => {
    await lockAlarms(tx, call.region);
    const alarm = await put<MetricAlarm>(context, tx, { type: "MetricAlarm", settings }, sources, input, call);
    await setTimer(context, tx, alarm, roundedUp(alarm.configuredMs + 1, stepMsOf(settings)));
  }, call.tx);
};

export const putCompositeAlarm: Serves<"PutCompositeAlarm"> = (context, input, call) => {
  const { region, trace } = call;
  const settings = compositeSettings(input);
  const { AlarmName, AlarmRule, ActionsSuppressor } = settings;
  const { children } = parseRule(AlarmRule, region);
  const sources = ActionsSuppressor ? [...children, arnOf(region, ActionsSuppressor)] : children;
  return context.db.transact(async (tx) => {
    await lockAlarms(tx, region);
    const found = (await findAlarms(tx, sources)).filter((alarm) => alarm.region === region);
    const unknown = sources.filter((source) => !found.some(({ arn }) => arn === source));
    if (unknown.length > 0) {
      throw invalid(
        `Could not save the composite alarm as alarms [${unknown.join(", ")}] in the alarm rule do not exist`,
      );
    }
    const arn = alarmArn(region, AlarmName);
    const crowded = await firstWithParents(tx, sources, MAX_PARENTS, arn);
    if (crowded)
      throw new AwsError("LimitExceededFault", `At most ${MAX_PARENTS} composite alarms can name ${crowded}.`);
    const alarm = await put<CompositeAlarm>(context, tx, { type: "CompositeAlarm", settings }, sources, input, call);
    if (alarm.previousState) return applyNewRule(context, tx, alarm, "updated", trace);
    // As on AWS, a new one has INSUFFICIENT_DATA at first. A child that changes ends that sooner.
    await context.jobs.enqueue(tx, REVIEW, [{ key: arn, dueMs: alarm.configuredMs + SHORTEST_STEP_MS, payload: null }]);
  }, call.tx);
};

/** Reads the metrics once, which shows any fault in their names and expressions. */
async function sourcesOf({ registry, clock }: AlarmsContext, settings: MetricSettings, call: Call): Promise<string[]> {
  const metrics = await registry.port("metrics", call.tx);
  const reading = await orRefusal(metrics.readWindow(windowAt(settings, clock.nowMs()), call));
  if (reading instanceof AwsError) {
    const unbuilt = /Millrace does not support (.*)/.exec(reading.message)?.[1];
    throw unbuilt ? unsupported(unbuilt) : invalid(reading.message);
  }
  return reading.series.map(({ region, namespace, dimensions }) => metricSource(region, namespace, dimensions));
}

/** An update keeps the state and the tags. */
async function put<One extends Alarm>(
  context: AlarmsContext,
  tx: Tx,
  { type, settings }: Pick<One, "type" | "settings">,
  sources: string[],
  { AlarmName, Tags }: Input<CloudWatch.PutMetricAlarmInput>,
  call: Call,
): Promise<One> {
  const { region } = call;
  const arn = alarmArn(region, AlarmName);
  const nowMs = context.clock.nowMs();
  const earlier = await findAlarm(tx, arn);
  if (earlier && earlier.type !== type) throw invalid(`The name ${AlarmName} is taken by a ${earlier.type}.`);
  const state = { value: "INSUFFICIENT_DATA", reason: "Unchecked: Initial alarm creation", sinceMs: nowMs };
  const alarm = { state, ...earlier, region, arn, type, settings, configuredMs: nowMs } as One;
  await saveAlarm(tx, alarm);
  await saveSources(tx, arn, sources);
  await setLevels(tx, arn, nowMs, levelsOf(alarm));
  if (Tags && !earlier) await tagResource(context, { ResourceARN: arn, Tags }, { ...call, tx });
  const summary = `Alarm "${AlarmName}" ${earlier ? "updated" : "created"}`;
  await addHistory(tx, alarm, nowMs, "ConfigurationUpdate", summary, {
    version: "1.0",
    type: earlier ? "Update" : "Create",
  });
  context.registry.announce(tx, "alarms");
  return alarm;
}

function levelsOf({ type, settings }: Alarm): Record<string, number> {
  if (type === "CompositeAlarm") return { [LEVEL.compositeAlarms]: 1 };
  const level = periodMsOf(settings) < MINUTE_MS ? LEVEL.highResolutionAlarmMetrics : LEVEL.alarmMetrics;
  return { [level]: queriesOf(settings).filter(({ MetricStat }) => MetricStat).length };
}
