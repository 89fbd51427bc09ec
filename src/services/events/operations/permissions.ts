import { rootArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { statementsOf } from "../../../core/policies/document.ts";
import { MAX_POLICY_DEPTH } from "../../../core/policies/policy.ts";
import {
  isDeeperThan,
  isObject,
  type JsonObject,
  parseObject,
  withoutByteOrderMark,
} from "../../../core/values/json.ts";
import { type Bus, busArn, buses } from "../buses/store.ts";
import type { EventsContext, Serves } from "../context.ts";
import { invalid, notFound } from "../errors.ts";
import { busNamed } from "../requests.ts";

const MAX_POLICY_CHARS = 10_240;

export const putPermission: Serves<"PutPermission"> = (context, input, call) => {
  const { Policy, Action, Principal, StatementId, Condition } = input;
  checkConstraints([
    ["action", Action, { min: 1, max: 64, pattern: /^(?:events:[a-zA-Z]+)$/ }],
    ["principal", Principal, { min: 1, max: 12, pattern: /^(?:(\d{12}|\*))$/ }],
    ["statementId", StatementId, { min: 1, max: 64, pattern: /^(?:[a-zA-Z0-9-_]+)$/ }],
  ]);
  return changePolicy(context, input.EventBusName, call, (bus) => {
    if (Policy !== undefined) {
      const policy = parseObject(withoutByteOrderMark(Policy));
      if (!policy?.Statement || isDeeperThan(MAX_POLICY_DEPTH, policy))
        throw invalid("This policy contains invalid Json");
      return policy;
    }
    if (!Action || !Principal || !StatementId) {
      throw invalid("Parameter(s) Policy, or Action, Principal and StatementId must be specified.");
    }
    const statement = {
      Sid: StatementId,
      Effect: "Allow",
      Principal: Principal === "*" ? "*" : { AWS: rootArn(Principal) },
      Action,
      Resource: busArn(bus),
      Condition: Condition && { [Condition.Type]: { [Condition.Key]: Condition.Value } },
    };
    return { Version: "2012-10-17", ...bus.policy, Statement: [...statementsBut(bus, StatementId), statement] };
  });
};

export const removePermission: Serves<"RemovePermission"> = (context, input, call) => {
  return changePolicy(context, input.EventBusName, call, (bus) => {
    if (input.RemoveAllPermissions) return undefined;
    if (!input.StatementId) throw invalid("Parameter(s) StatementId or RemoveAllPermissions must be specified.");
    const Statement = statementsBut(bus, input.StatementId);
    if (Statement.length === statementsOf(bus.policy ?? {}).length) {
      throw notFound("Statement with the provided id does not exist.");
    }
    return Statement.length > 0 ? { ...bus.policy, Statement } : undefined;
  });
};

function statementsBut({ policy = {} }: Bus, id: string): unknown[] {
  return statementsOf(policy).filter((statement) => !isObject(statement) || statement.Sid !== id);
}

function changePolicy(
  { core, policies }: EventsContext,
  name: string | undefined,
  call: Call,
  change: (bus: Bus) => JsonObject | undefined,
): Promise<void> {
  return core.db.transact(async (tx) => {
    const bus = await buses.requireLocked(tx, busNamed(name, call));
    const policy = change(bus);
    if (JSON.stringify(policy ?? {}).length > MAX_POLICY_CHARS) {
      throw new AwsError("PolicyLengthExceededException", "Policy size would be larger than the maximum allowed.");
    }
    policies.invalidate(tx, busArn(bus));
    await buses.save(tx, { ...bus, policy, modifiedMs: core.clock.nowMs() });
  }, call.tx);
}
