import { AwsError } from "../../../core/errors.ts";
import { sumOf } from "../../../core/values/lists.ts";
import { attach, attachedPolicyArns, detach } from "../attachments.ts";
import type { Serves } from "../context.ts";
import { checkedDocument, documentSize } from "../policy-document.ts";
import { check, isAwsPolicy, limitExceeded, NAME_PATTERN, pageOfNames } from "../requests.ts";
import { noSuchEntity, requireEntity, type StoredRole, withEntity } from "../store.ts";

const MAX_INLINE_CHARS = 10_240;
const MAX_ATTACHED = 20;

export const putRolePolicy: Serves<"PutRolePolicy"> = (context, input, call) => {
  const { PolicyName: name } = input;
  check(["policyName", name, { min: 1, max: 128, pattern: NAME_PATTERN }]);
  const document = checkedDocument(input.PolicyDocument, "permissions");
  return withEntity(context, call, ["role", input.RoleName], (role) => {
    role.inlinePolicies = [...role.inlinePolicies.filter((policy) => policy.name !== name), { name, document }];
    if (sumOf(role.inlinePolicies, (policy) => documentSize(policy.document)) > MAX_INLINE_CHARS) {
      const message = `Maximum policy size of ${MAX_INLINE_CHARS} bytes exceeded for role ${role.name}`;
      throw new AwsError("LimitExceededException", message);
    }
  });
};

export const getRolePolicy: Serves<"GetRolePolicy"> = async ({ db }, input, call) => {
  const role = await requireEntity(call.tx ?? db, "role", input.RoleName);
  const { name, document } = requireInlinePolicy(role, input.PolicyName);
  return { RoleName: role.name, PolicyName: name, PolicyDocument: encodeURIComponent(document) };
};

export const listRolePolicies: Serves<"ListRolePolicies"> = async ({ db }, input, call) => {
  const { inlinePolicies } = await requireEntity(call.tx ?? db, "role", input.RoleName);
  const names = inlinePolicies.map(({ name }) => name);
  const [PolicyNames, end] = await pageOfNames(input, names);
  return { PolicyNames, ...end };
};

export const deleteRolePolicy: Serves<"DeleteRolePolicy"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], (role) => {
    role.inlinePolicies.splice(role.inlinePolicies.indexOf(requireInlinePolicy(role, input.PolicyName)), 1);
  });
};

export const attachRolePolicy: Serves<"AttachRolePolicy"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], async (role, tx) => {
    const arn = isAwsPolicy(input.PolicyArn)
      ? input.PolicyArn
      : (await requireEntity(tx, "policy", input.PolicyArn)).arn;
    await attach(tx, role.name, arn);
    if ((await attachedPolicyArns(tx, role.name)).length > MAX_ATTACHED)
      throw limitExceeded("PoliciesPerRole", MAX_ATTACHED);
  });
};

export const detachRolePolicy: Serves<"DetachRolePolicy"> = (context, input, call) => {
  return withEntity(context, call, ["role", input.RoleName], async (role, tx) => {
    if (!(await detach(tx, role.name, input.PolicyArn))) throw noSuchEntity(`Policy ${input.PolicyArn} was not found.`);
  });
};

export const listAttachedRolePolicies: Serves<"ListAttachedRolePolicies"> = async ({ db }, input, call) => {
  const role = await requireEntity(call.tx ?? db, "role", input.RoleName);
  const attached = await attachedPolicyArns(call.tx ?? db, role.name);
  const wanted = attached.filter((arn) => arn.includes(`:policy${input.PathPrefix ?? "/"}`));
  const [arns, end] = await pageOfNames(input, wanted);
  return { AttachedPolicies: arns.map((arn) => ({ PolicyArn: arn, PolicyName: arn.split("/").at(-1) })), ...end };
};

function requireInlinePolicy(role: StoredRole, name: string): StoredRole["inlinePolicies"][number] {
  const policy = role.inlinePolicies.find((one) => one.name === name);
  if (!policy) throw noSuchEntity(`The role policy with name ${name} cannot be found.`);
  return policy;
}
