import type * as Events from "@aws-sdk/client-eventbridge";
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import type { Core } from "../../../core/service.ts";
import { parseSchedule } from "../../../core/time/schedule.ts";
import { withoutByteOrderMark } from "../../../core/values/json.ts";
import { buses, DEFAULT_BUS } from "../buses/store.ts";
import type { EventsContext, Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { addTags, busNamed, DESCRIPTION_LIMITS, pageRequest, ruleNamed } from "../requests.ts";
import { beginRuleChange, changeRule, checkUnmanaged } from "../rules/changes.ts";
import { checkPattern } from "../rules/pattern.ts";
import {
  busOf,
  findRule,
  type Rule,
  removeRule,
  requireRule,
  ruleArn,
  rulesAfter,
  saveRule,
  targetsOf,
} from "../rules/store.ts";
import { FIRE, setTimer } from "../rules/timer.ts";

const STATES = ["ENABLED", "DISABLED", "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"];

export const putRule: Serves<"PutRule"> = async (context, input, call) => {
  const { State: state = "ENABLED", Description: description, RoleArn: roleArn } = input;
  const schedule = input.ScheduleExpression || undefined;
  const pattern = withoutByteOrderMark(input.EventPattern ?? "") || undefined;
  const id = ruleNamed(input.Name, input.EventBusName, call);
  checkConstraints([
    ["scheduleExpression", schedule, { max: 256 }],
    ["state", state, { oneOf: STATES }],
    ["description", description, DESCRIPTION_LIMITS],
    ["roleArn", roleArn, { min: 1, max: 1600 }],
  ]);
  if (!schedule && !pattern) throw invalid("Parameter(s) EventPattern or ScheduleExpression must be specified.");
  if (pattern) checkPattern(pattern);
  if (schedule) {
    if (id.bus !== DEFAULT_BUS) throw invalid("ScheduleExpression is supported only on the default event bus.");
    const kind = parseSchedule(schedule, { anchorMs: 0 })?.kind;
    if (kind !== "rate" && kind !== "cron") throw invalid("Parameter ScheduleExpression is not valid.");
  }
  await context.core.db.transact(async (tx) => {
    await beginRuleChange(context, tx, id);
    const before = await findRule(tx, id);
    checkUnmanaged(before);
    await replaceRule(context.core, tx, before, { ...id, pattern, schedule, state, description, roleArn });
    // AWS ignores the tags of an update.
    if (!before && input.Tags) await addTags(tx, ruleArn(id), input.Tags);
  }, call.tx);
  return { RuleArn: ruleArn(id) };
};

export const enableRule: Serves<"EnableRule"> = (context, input, call) => {
  return setState(context, input, call, "ENABLED");
};

export const disableRule: Serves<"DisableRule"> = (context, input, call) => {
  return setState(context, input, call, "DISABLED");
};

export const describeRule: Serves<"DescribeRule"> = async ({ core }, input, call) => {
  const rule = await requireRule(call.tx ?? core.db, ruleNamed(input.Name, input.EventBusName, call));
  return { ...describe(rule), CreatedBy: ACCOUNT_ID };
};

export const listRules: Serves<"ListRules"> = async ({ core }, input, call) => {
  const [reader, request] = [call.tx ?? core.db, pageRequest(input, call)];
  const bus = await buses.require(reader, busNamed(input.EventBusName, call));
  const { items, nextToken } = toPage(await rulesAfter(reader, bus.name, request), request.size, ({ name }) => [name]);
  return { Rules: items.map(describe), NextToken: nextToken };
};

export const deleteRule: Serves<"DeleteRule"> = (context, input, call) => {
  const { db, jobs } = context.core;
  const id = ruleNamed(input.Name, input.EventBusName, call);
  return db.transact(async (tx) => {
    if (!(await buses.find(tx, busOf(id)))) return;
    await beginRuleChange(context, tx, id);
    if (!input.Force) checkUnmanaged(await findRule(tx, id));
    if ((await targetsOf(tx, id)).length > 0) throw invalid("Rule can't be deleted since it has targets.");
    await removeRule(tx, id);
    await jobs.cancel(tx, FIRE, [ruleArn(id)]);
    await deleteTags(tx, ruleArn(id));
  }, call.tx);
};

function setState(
  context: EventsContext,
  input: Input<Events.EnableRuleRequest>,
  call: Call,
  state: Events.RuleState,
): Promise<void> {
  const id = ruleNamed(input.Name, input.EventBusName, call);
  return changeRule(context, id, call, (rule, tx) => replaceRule(context.core, tx, rule, { ...rule, state }));
}

/** A rule that is put again as it was keeps its rhythm. Otherwise frequent deployments would starve a slow rate. */
async function replaceRule(
  core: Core,
  tx: Tx,
  before: Rule | undefined,
  settings: Omit<Rule, "anchorMs">,
): Promise<void> {
  const keepsTimer = before && before.schedule === settings.schedule && before.state === settings.state;
  const rule = { ...settings, anchorMs: keepsTimer ? before.anchorMs : core.clock.nowMs() };
  await saveRule(tx, rule);
  if (!keepsTimer) await setTimer(core, tx, rule);
}

function describe(rule: Rule): Events.Rule {
  return {
    Name: rule.name,
    Arn: ruleArn(rule),
    EventPattern: rule.pattern,
    ScheduleExpression: rule.schedule,
    State: rule.state,
    Description: rule.description,
    RoleArn: rule.roleArn,
    ManagedBy: rule.archive && "prod.vhs.events.aws.internal",
    EventBusName: rule.bus,
  };
}
