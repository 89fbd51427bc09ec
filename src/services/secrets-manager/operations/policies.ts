import { AwsError } from "../../../core/errors.ts";
import { checkPolicy } from "../../../core/policies/policy.ts";
import { isObject } from "../../../core/values/json.ts";
import type { Serves } from "../context.ts";
import { changeSecret, checkNotDeleted, requireSecret } from "../secrets.ts";

const PUBLIC = "The resource policy grants a wide range of principals access to the secret.";

export const putResourcePolicy: Serves<"PutResourcePolicy"> = (core, input, call) => {
  return changeSecret(core, input.SecretId, call, (secret) => {
    if (isPublic(input.ResourcePolicy) && input.BlockPublicPolicy) throw new AwsError("PublicPolicyException", PUBLIC);
    secret.policy = input.ResourcePolicy;
    return {};
  });
};

export const getResourcePolicy: Serves<"GetResourcePolicy"> = async ({ db }, { SecretId }, { region, tx }) => {
  const secret = await requireSecret(tx ?? db, region, SecretId);
  checkNotDeleted(secret);
  return { ARN: secret.arn, Name: secret.name, ResourcePolicy: secret.policy };
};

export const deleteResourcePolicy: Serves<"DeleteResourcePolicy"> = (core, { SecretId }, call) => {
  return changeSecret(core, SecretId, call, (secret) => {
    secret.policy = undefined;
    return {};
  });
};

export const validateResourcePolicy: Serves<"ValidateResourcePolicy"> = async (
  { db },
  { SecretId, ResourcePolicy },
  { region, tx },
) => {
  if (SecretId !== undefined) await requireSecret(tx ?? db, region, SecretId);
  const ValidationErrors = isPublic(ResourcePolicy) ? [{ CheckName: "BLOCK_PUBLIC_POLICY", ErrorMessage: PUBLIC }] : [];
  return { PolicyValidationPassed: ValidationErrors.length === 0, ValidationErrors };
};

/** Throws if the text is no policy. */
function isPublic(text: string): boolean {
  const malformed = (reason: string): AwsError =>
    new AwsError("MalformedPolicyDocumentException", `This resource policy contains a syntax error. ${reason}`);
  return checkPolicy(text, malformed).some(
    ({ source: { Effect, Principal, Condition } }) =>
      Effect === "Allow" && !Condition && [isObject(Principal) ? Principal.AWS : Principal].flat().includes("*"),
  );
}
