import { grant } from "../../../core/policies/document.ts";
import type { Serves } from "../context.ts";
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
  return changeTopic(context, TopicArn, call, (locked) => {
    const policy = accessPolicyOf(locked.topic);
    if (policy.Statement.some(({ Sid }) => Sid === Label)) throw invalidParameter("Statement already exists");
    if (ActionName.length === 0 || !ActionName.every((action) => ACTIONS.includes(action))) {
      throw invalidParameter("Policy statement action out of service scope!");
    }
    if (AWSAccountId.length === 0 || !AWSAccountId.every((id) => /^\d{12}$/.test(id)))
      throw invalidParameter("AWSAccountId");
    const actions = ActionName.map((action) => `SNS:${action}`);
    policy.Statement.push(grant(Label, AWSAccountId, actions, TopicArn));
    return locked.setAttributes({ Policy: JSON.stringify(policy) });
  });
};

export const removePermission: Serves<"RemovePermission"> = (context, { TopicArn, Label }, call) => {
  return changeTopic(context, TopicArn, call, (locked) => {
    const policy = accessPolicyOf(locked.topic);
    policy.Statement = policy.Statement.filter(({ Sid }) => Sid !== Label);
    return locked.setAttributes({ Policy: JSON.stringify(policy) });
  });
};
