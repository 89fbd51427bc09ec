import type * as Secrets from "@aws-sdk/client-secrets-manager";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import type { Call } from "../../../core/calls/call.ts";
import { dispatch } from "../../../core/calls/dispatcher.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import { USAGE } from "../../../core/meter/usage.ts";
import type { Core } from "../../../core/service.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import { dateOf } from "../../../core/time/dates.ts";
import type { Serves } from "../context.ts";
import { checkReadable } from "../encryption.ts";
import { invalidParameter, invalidRequest, invalidToken, notFound } from "../errors.ts";
import { searchSecrets } from "../search.ts";
import { changeSecret, checkNotDeleted, findSecret, requireSecret, type Secret, saveSecret } from "../secrets.ts";
import { addVersion, CURRENT, findVersion, moveStage, stagesOf, type Version, versionIn } from "../versions.ts";

export const getSecretValue: Serves<"GetSecretValue"> = async (core, input, call) => {
  const { SecretId, VersionId, VersionStage } = input;
  const reader = call.tx ?? core.db;
  const secret = await requireSecret(reader, call.region, SecretId);
  checkNotDeleted(secret);
  const id = VersionId ?? secret.stages.get(VersionStage ?? CURRENT);
  const version = id && (await findVersion(reader, secret, id));
  if (!version) {
    throw notFound(
      `secret value for ${VersionId ? `VersionId: ${VersionId}` : `staging label: ${VersionStage ?? CURRENT}`}`,
    );
  }
  if (VersionStage !== undefined && secret.stages.get(VersionStage) !== id) {
    throw invalidRequest("You provided a VersionStage that is not associated to the provided VersionId.");
  }
  await checkReadable(core, secret, version, call);
  await noteAccess(core, secret, version, call);
  core.meter.usage(secret.region, secret.arn).add(USAGE.secretReads, 1);
  const value = Buffer.from(version.value);
  core.tracer.secrets.add(value.toString(version.is_binary ? "base64" : "utf8"));
  return {
    ARN: secret.arn,
    Name: secret.name,
    VersionId: id,
    VersionStages: stagesOf(secret, id),
    CreatedDate: new Date(version.created_ms),
    ...(version.is_binary ? { SecretBinary: value } : { SecretString: value.toString() }),
  };
};

export const batchGetSecretValue: Serves<"BatchGetSecretValue"> = async (core, input, call) => {
  const { SecretIdList, Filters, MaxResults = 20 } = input;
  checkConstraints([["maxResults", MaxResults, { max: 20 }]]);
  if (!SecretIdList === !Filters)
    throw invalidParameter("Either 'SecretIdList' or 'Filters' must be provided, but not both.");
  if (SecretIdList && input.MaxResults) throw invalidParameter("'MaxResults' can be used only with 'Filters'.");
  const found = Filters && (await searchSecrets(core, call, input, MaxResults));
  const SecretValues: Secrets.SecretValueEntry[] = [];
  const Errors: Secrets.APIErrorType[] = [];
  for (const SecretId of new Set(found?.items.map(({ arn }) => arn) ?? SecretIdList)) {
    // As on AWS, each secret is read by a call of its own, which needs its own permission.
    const reply = await orRefusal(dispatch(core, "secrets-manager", "GetSecretValue", { SecretId }, call));
    if (reply instanceof AwsError) Errors.push({ SecretId, ErrorCode: reply.name, Message: reply.message });
    else SecretValues.push(reply);
  }
  return { SecretValues, Errors, NextToken: found?.nextToken };
};

export const putSecretValue: Serves<"PutSecretValue"> = async (core, input, call) => {
  const { arn, keyId } = await requireSecret(call.tx ?? core.db, call.region, input.SecretId);
  const version = await versionIn(core, input, { arn, keyId }, call);
  if (!version) throw invalidRequest("You must provide either SecretString or SecretBinary.");
  return changeSecret(core, arn, call, async (secret, tx) => {
    await addVersion(tx, secret, version, core.clock.nowMs(), input.VersionStages);
    return { VersionId: version.id, VersionStages: stagesOf(secret, version.id) };
  });
};

export const updateSecretVersionStage: Serves<"UpdateSecretVersionStage"> = (core, input, call) => {
  const { SecretId, VersionStage: stage, MoveToVersionId: to, RemoveFromVersionId: from } = input;
  if (!to && !from) throw invalidParameter("You must specify MoveToVersionId, RemoveFromVersionId or both.");
  return changeSecret(core, SecretId, call, async (secret, tx) => {
    const holder = secret.stages.get(stage);
    if (from && from !== holder)
      throw invalidParameter(`The staging label ${stage} is not attached to version ${from}.`);
    if (!from && holder && holder !== to) {
      throw invalidParameter(
        `The parameter RemoveFromVersionId can't be empty. Staging label ${stage} is currently attached to version ${holder}, so you must explicitly reference that version in RemoveFromVersionId.`,
      );
    }
    if (!to && stage === CURRENT) {
      throw invalidParameter(
        `You can only move staging label ${CURRENT} to a different secret version. It can't be completely removed.`,
      );
    }
    if (!to) secret.stages.delete(stage);
    else if (await findVersion(tx, secret, to)) moveStage(secret, stage, to);
    else throw notFound(`secret value for VersionId: ${to}`);
    return {};
  });
};

export const listSecretVersionIds: Serves<"ListSecretVersionIds"> = async ({ db }, input, { region, tx }) => {
  const { SecretId, IncludeDeprecated, MaxResults = 100, NextToken } = input;
  const secret = await requireSecret(tx ?? db, region, SecretId);
  const [after] = decodeToken<[number]>(NextToken, [0], invalidToken);
  const sql = `SELECT id, number, key_arn, created_ms, accessed_ms FROM secret_versions
    WHERE arn = ? AND number > ? AND id ${IncludeDeprecated ? "<> ALL(?)" : "= ANY(?)"} ORDER BY number LIMIT ?`;
  const ids = IncludeDeprecated ? [] : [...secret.stages.values()];
  const rows = await (tx ?? db).all<Version>(sql, secret.arn, after, ids, MaxResults + 1);
  const { items, nextToken } = toPage(rows, MaxResults, ({ number }) => [number]);
  const Versions = items.map(({ id, key_arn, created_ms, accessed_ms }) => ({
    VersionId: id,
    VersionStages: stagesOf(secret, id),
    CreatedDate: dateOf(created_ms),
    LastAccessedDate: dateOf(accessed_ms),
    KmsKeyIds: [key_arn ?? "DefaultEncryptionKey"],
  }));
  return { ARN: secret.arn, Name: secret.name, Versions, NextToken: nextToken };
};

/** AWS keeps only the day of the last read, so a version's reads cost one write a day. */
async function noteAccess({ db, clock }: Core, { region, arn }: Secret, version: Version, call: Call): Promise<void> {
  const accessedMs = Math.floor(clock.nowMs() / DAY_MS) * DAY_MS;
  if (version.accessed_ms === accessedMs) return;
  await db.transact(async (tx) => {
    tx.useReserve();
    const secret = await findSecret(tx, region, arn, "FOR UPDATE");
    if (secret) await saveSecret(tx, { ...secret, accessedMs });
    await tx.run("UPDATE secret_versions SET accessed_ms = ? WHERE arn = ? AND id = ?", accessedMs, arn, version.id);
  }, call.tx);
}
