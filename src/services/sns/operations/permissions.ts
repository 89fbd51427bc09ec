import type { Call } from "../../../core/calls/call.ts";
import { grant } from "../../../core/policies/document.ts";
import type { JsonObject } from "../../../core/values/json.ts";
import type { Serves, SnsContext } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import { changeTopic } from "../lifecycle.ts";
import { accessPolicyOf, OWNER_ACTIONS } from "../settings/topic-attributes.ts";

const ACTIONS = [
  ...OWNER_ACTIONS,
  "Receive",
  "ListTagsForResource",
  "GetDataProtectionPolicy",
  "PutDataProtectionPolicy",
];

export const addPermission: Serves<"AddPermission"> = (context, input, call) => {
  const { TopicArn, Label, AWSAccountId, ActionName } = input;
  return editStatements(context, TopicArn, call, (statements) => {
    if (statements.some(({ Sid }) => Sid === Label)) throw invalidParameter("Statement already exists");
    if (ActionName.length === 0 || !ActionName.every((action) => ACTIONS.includes(action))) {
      throw invalidParameter("Policy statement action out of service scope!");
    }
    if (AWSAccountId.length === 0 || !AWSAccountId.every((id) => /^\d{12}$/.test(id)))
      throw invalidParameter("AWSAccountId");
    const actions = ActionName.map((action) => `SNS:${action}`);
    return [...statements, grant(Label, AWSAccountId, actions, TopicArn)];
  });
};

export const removePermission: Serves<"RemovePermission"> = (context, input, call) => {
  return editStatements(context, input.TopicArn, call, (statements) =>
    statements.filter(({ Sid }) => Sid !== input.Label),
  );
};

function editStatements(
  context: SnsContext,
  arn: string,
  call: Call,
  edit: (statements: JsonObject[]) => JsonObject[],
): Promise<void> {
  return changeTopic(context, arn, call, (topic) => {
    const policy = accessPolicyOf(topic);
    return { Policy: JSON.stringify({ ...policy, Statement: edit(policy.Statement) }) };
  });
}
