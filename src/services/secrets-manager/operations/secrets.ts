import type * as Secrets from "@aws-sdk/client-secrets-manager";
import { AwsError } from "../../../core/errors.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { LEVEL } from "../../../core/meter/usage.ts";
import type { Serves } from "../context.ts";
import { invalidRequest } from "../errors.ts";
import { randomPassword } from "../passwords.ts";
import { searchSecrets } from "../search.ts";
import { changeSecret, checkName, findSecret, partialArn, requireSecret, type Secret, saveSecret } from "../secrets.ts";
import { addVersion, findVersion, isSameValue, versionIn, versionsToRekey } from "../versions.ts";
import { descriptionOf } from "../views.ts";
import { tagResource } from "./tags.ts";

export const createSecret: Serves<"CreateSecret"> = async (core, input, call) => {
  const { Name: name, Description: description, KmsKeyId: keyId, Tags } = input;
  const { region } = call;
  checkName(name);
  if (input.AddReplicaRegions?.length) {
    throw new AwsError("UnsupportedOperation", "Millrace does not support replicas of a secret.");
  }
  const suffix = randomPassword({ PasswordLength: 6, ExcludePunctuation: true });
  const arn = partialArn(region, `${name}-${suffix}`);
  const version = await versionIn(core, input, { arn, keyId }, call);
  return core.db.transact(async (tx) => {
    await tx.lock(partialArn(region, name));
    const existing = await findSecret(tx, region, name);
    if (existing?.deletedMs !== undefined) {
      throw invalidRequest(
        "You can't create this secret because a secret with this name is already scheduled for deletion.",
      );
    }
    if (existing) {
      const earlier = version && (await findVersion(tx, existing, version.id));
      if (earlier && isSameValue(earlier, version)) return { ARN: existing.arn, Name: name, VersionId: version.id };
      throw new AwsError("ResourceExistsException", `The operation failed because the secret ${name} already exists.`);
    }
    const nowMs = core.clock.nowMs();
    const secret: Secret = {
      region,
      name,
      arn,
      description,
      keyId,
      stages: new Map(),
      versionCount: 0,
      createdMs: nowMs,
      changedMs: nowMs,
    };
    if (version) await addVersion(tx, secret, version, nowMs);
    await saveSecret(tx, secret);
    await setLevels(tx, arn, nowMs, { [LEVEL.secrets]: 1 });
    if (Tags) await tagResource(core, { SecretId: arn, Tags }, { ...call, tx });
    return { ARN: arn, Name: name, VersionId: version?.id };
  }, call.tx);
};

export const updateSecret: Serves<"UpdateSecret"> = async (core, input, call) => {
  const before = await requireSecret(call.tx ?? core.db, call.region, input.SecretId);
  const { arn } = before;
  const { KmsKeyId: keyId = before.keyId } = input;
  const version = await versionIn(core, input, { arn, keyId }, call);
  const versionIds = keyId === before.keyId ? [] : await versionsToRekey(core, before, call);
  const rekeyed = versionIds.map((versionId) => ({ versionId, keyId: keyId ?? "" }));
  return changeSecret(core, arn, call, async (secret, tx) => {
    secret.description = input.Description ?? secret.description;
    secret.keyId = input.KmsKeyId ?? secret.keyId;
    secret.rekeyed = [...(secret.rekeyed ?? []), ...rekeyed];
    if (version) await addVersion(tx, secret, version, core.clock.nowMs());
    return { VersionId: version?.id };
  });
};

export const describeSecret: Serves<"DescribeSecret"> = async ({ db }, { SecretId }, { region, tx }) => {
  return descriptionOf(tx ?? db, await requireSecret(tx ?? db, region, SecretId));
};

export const listSecrets: Serves<"ListSecrets"> = async (core, input, call) => {
  const { items, nextToken } = await searchSecrets(core, call, input, input.MaxResults ?? 100);
  const SecretList: Secrets.SecretListEntry[] = [];
  for (const secret of items) {
    const { VersionIdsToStages, ...entry } = await descriptionOf(call.tx ?? core.db, secret);
    SecretList.push({ ...entry, SecretVersionsToStages: VersionIdsToStages });
  }
  return { SecretList, NextToken: nextToken };
};
