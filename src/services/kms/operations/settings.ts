import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags, putTags, type Tag, tagConstraints } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Core } from "../../../core/service.ts";
import type { Serves } from "../context.ts";
import { changeKey, checkNotPendingDeletion, type Key, keyArn, requireKey } from "../keys.ts";
import { checkPolicy } from "../requests.ts";

export const updateKeyDescription: Serves<"UpdateKeyDescription"> = (core, { KeyId, Description }, call) => {
  return set(core, KeyId, { description: Description }, call);
};

export const putKeyPolicy: Serves<"PutKeyPolicy"> = (core, { KeyId, Policy, PolicyName }, call) => {
  checkPolicyName(PolicyName);
  checkPolicy(Policy);
  return set(core, KeyId, { policy: Policy }, call);
};

export const getKeyPolicy: Serves<"GetKeyPolicy"> = async ({ db }, { KeyId, PolicyName }, { region, tx }) => {
  checkPolicyName(PolicyName);
  return { Policy: (await requireKey(tx ?? db, KeyId, region)).policy, PolicyName: "default" };
};

export const enableKeyRotation: Serves<"EnableKeyRotation"> = (core, { KeyId, RotationPeriodInDays = 365 }, call) => {
  return set(core, KeyId, { rotationDays: RotationPeriodInDays }, call);
};

export const disableKeyRotation: Serves<"DisableKeyRotation"> = (core, { KeyId }, call) => {
  return set(core, KeyId, { rotationDays: undefined }, call);
};

export const getKeyRotationStatus: Serves<"GetKeyRotationStatus"> = async ({ db }, { KeyId }, { region, tx }) => {
  const key = await requireKey(tx ?? db, KeyId, region);
  return {
    KeyId: keyArn(key),
    KeyRotationEnabled: key.rotationDays !== undefined,
    RotationPeriodInDays: key.rotationDays,
  };
};

export const tagResource: Serves<"TagResource"> = (core, { KeyId, Tags }, call) => {
  const tags = Tags.map(({ TagKey, TagValue }): Tag => [TagKey, TagValue]);
  checkConstraints(tagConstraints(tags, "list"));
  return changeKey(core, KeyId, call, async (key, tx) => {
    checkNotPendingDeletion(key);
    await putTags(tx, keyArn(key), tags, () => new AwsError("TagException", "Too many tags"));
  });
};

export const untagResource: Serves<"UntagResource"> = (core, { KeyId, TagKeys }, call) => {
  return changeKey(core, KeyId, call, (key, tx) => deleteTags(tx, keyArn(key), TagKeys));
};

export const listResourceTags: Serves<"ListResourceTags"> = async ({ db }, { KeyId }, { region, tx }) => {
  const tags = await listTags(tx ?? db, keyArn(await requireKey(tx ?? db, KeyId, region)));
  return { Tags: tags.map(([TagKey, TagValue]) => ({ TagKey, TagValue })), Truncated: false };
};

function set(core: Core, keyId: string, settings: Partial<Key>, call: Call): Promise<void> {
  return changeKey(core, keyId, call, (key) => {
    checkNotPendingDeletion(key);
    Object.assign(key, settings);
  });
}

function checkPolicyName(name = "default"): void {
  if (name !== "default") throw new AwsError("NotFoundException", "No such policy exists");
}
