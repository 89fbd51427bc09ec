import { checkConstraints } from "../../../core/aws/constraints.ts";
import { pageAfter, toPage } from "../../../core/aws/paging.ts";
import { AwsError } from "../../../core/errors.ts";
import { buses } from "../buses/store.ts";
import type { Serves } from "../context.ts";
import { busNamed, NAME_LIMITS, pageRequest, ruleNamed } from "../requests.ts";
import { changeRule } from "../rules/changes.ts";
import { ARN_LIMITS, checkTarget } from "../rules/check-target.ts";
import { deleteTargets, requireRule, ruleNamesWithTarget, saveTarget, targetsOf } from "../rules/store.ts";

const MAX_TARGETS = 5;

export const putTargets: Serves<"PutTargets"> = (context, input, call) => {
  const id = ruleNamed(input.Rule, input.EventBusName, call);
  checkConstraints([["targets", input.Targets, { min: 1, max: 100 }]]);
  for (const [index, target] of input.Targets.entries()) checkTarget(id, target, `targets.${index + 1}.member`);
  return changeRule(context, id, call, async (rule, tx) => {
    for (const target of input.Targets) await saveTarget(tx, rule, target);
    if ((await targetsOf(tx, rule)).length > MAX_TARGETS) {
      throw new AwsError("LimitExceededException", "The requested resource exceeds the maximum number allowed.");
    }
    return { FailedEntryCount: 0, FailedEntries: [] };
  });
};

export const removeTargets: Serves<"RemoveTargets"> = (context, input, call) => {
  checkConstraints([["ids", input.Ids, { min: 1, max: 100 }]]);
  checkConstraints(input.Ids.map((id, index) => [`ids.${index + 1}.member`, id, NAME_LIMITS]));
  return changeRule(context, ruleNamed(input.Rule, input.EventBusName, call), call, async (rule, tx) => {
    await deleteTargets(tx, rule, input.Ids);
    return { FailedEntryCount: 0, FailedEntries: [] };
  });
};

export const listTargetsByRule: Serves<"ListTargetsByRule"> = async ({ core }, input, call) => {
  const [reader, { after, size }] = [call.tx ?? core.db, pageRequest(input, call)];
  const rule = await requireRule(reader, ruleNamed(input.Rule, input.EventBusName, call));
  const { items, nextToken } = pageAfter(await targetsOf(reader, rule), after, size, ({ Id }) => Id);
  return { Targets: items, NextToken: nextToken };
};

export const listRuleNamesByTarget: Serves<"ListRuleNamesByTarget"> = async ({ core }, input, call) => {
  checkConstraints([["targetArn", input.TargetArn, ARN_LIMITS]]);
  const [reader, request] = [call.tx ?? core.db, pageRequest(input, call)];
  const bus = await buses.require(reader, busNamed(input.EventBusName, call));
  const names = await ruleNamesWithTarget(reader, bus.name, input.TargetArn, request);
  const { items, nextToken } = toPage(names, request.size, (name) => [name]);
  return { RuleNames: items, NextToken: nextToken };
};
