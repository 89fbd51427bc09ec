import type * as Kms from "@aws-sdk/client-kms";
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { AwsError } from "../../../core/errors.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { LEVEL } from "../../../core/meter/usage.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import {
  changeKey,
  checkNotPendingDeletion,
  DELETE_KEY,
  type Key,
  keyArn,
  newKey,
  resolveKey,
  saveKey,
} from "../keys.ts";
import { checkPolicy, pageStart } from "../requests.ts";
import { tagResource } from "./settings.ts";

/** The one kind of key that is built. */
const SYMMETRIC = {
  KeySpec: "SYMMETRIC_DEFAULT",
  CustomerMasterKeySpec: "SYMMETRIC_DEFAULT",
  KeyUsage: "ENCRYPT_DECRYPT",
  Origin: "AWS_KMS",
  MultiRegion: false,
  CustomKeyStoreId: undefined,
} as const;

export const createKey: Serves<"CreateKey"> = async (core, input, call) => {
  for (const [member, built] of Object.entries(SYMMETRIC)) {
    const given = input[member as keyof typeof SYMMETRIC] ?? built;
    if (given === built) continue;
    throw new AwsError("UnsupportedOperationException", `Millrace does not support keys whose ${member} is ${given}.`);
  }
  const { Description = "", Policy, Tags } = input;
  if (Policy !== undefined) checkPolicy(Policy);
  const key = newKey(call.region, core.clock.nowMs(), Description, Policy);
  await core.db.transact(async (tx) => {
    await saveKey(tx, key);
    await setLevels(tx, keyArn(key), key.createdMs, { [LEVEL.kmsKeys]: 1 });
    if (Tags) await tagResource(core, { KeyId: key.id, Tags }, { ...call, tx });
  }, call.tx);
  return { KeyMetadata: metadataOf(key) };
};

export const describeKey: Serves<"DescribeKey"> = async (core, { KeyId }, call) => {
  return { KeyMetadata: metadataOf(await resolveKey(core, KeyId, call)) };
};

export const listKeys: Serves<"ListKeys"> = async ({ db }, { Limit = 100, Marker }, { region, tx }) => {
  const sql = "SELECT id FROM kms_keys WHERE region = ? AND id > ? ORDER BY id LIMIT ?";
  const rows = await (tx ?? db).all<{ id: string }>(sql, region, pageStart(Marker), Limit + 1);
  const { items, nextToken } = toPage(rows, Limit, ({ id }) => [id]);
  const Keys = items.map(({ id }) => ({ KeyId: id, KeyArn: keyArn({ region, id }) }));
  return { Keys, NextMarker: nextToken, Truncated: nextToken !== undefined };
};

export const enableKey: Serves<"EnableKey"> = (core, { KeyId }, call) => {
  return changeKey(core, KeyId, call, (key) => setState(key, "Enabled"));
};

export const disableKey: Serves<"DisableKey"> = (core, { KeyId }, call) => {
  return changeKey(core, KeyId, call, (key) => setState(key, "Disabled"));
};

export const scheduleKeyDeletion: Serves<"ScheduleKeyDeletion"> = (core, { KeyId, PendingWindowInDays = 30 }, call) => {
  if (PendingWindowInDays < 7 || PendingWindowInDays > 30) {
    throw new AwsError("ValidationException", "PendingWindowInDays must be between 7 and 30");
  }
  return changeKey(core, KeyId, call, async (key, tx) => {
    setState(key, "PendingDeletion");
    const dueMs = core.clock.nowMs() + PendingWindowInDays * DAY_MS;
    key.deletionMs = dueMs;
    await setLevels(tx, keyArn(key), core.clock.nowMs(), {});
    await core.jobs.enqueue(tx, DELETE_KEY, [{ key: key.id, dueMs, payload: { region: key.region, id: key.id } }]);
    return { KeyId: keyArn(key), KeyState: key.state, DeletionDate: new Date(dueMs), PendingWindowInDays };
  });
};

export const cancelKeyDeletion: Serves<"CancelKeyDeletion"> = (core, { KeyId }, call) => {
  return changeKey(core, KeyId, call, async (key, tx) => {
    if (key.state !== "PendingDeletion") {
      throw new AwsError("KMSInvalidStateException", `${keyArn(key)} is not pending deletion.`);
    }
    key.state = "Disabled";
    key.deletionMs = undefined;
    await setLevels(tx, keyArn(key), core.clock.nowMs(), { [LEVEL.kmsKeys]: 1 });
    await core.jobs.cancel(tx, DELETE_KEY, [key.id]);
    return { KeyId: keyArn(key) };
  });
};

function setState(key: Key, state: Key["state"]): void {
  checkNotPendingDeletion(key);
  key.state = state;
}

function metadataOf(key: Key): Kms.KeyMetadata {
  return {
    ...SYMMETRIC,
    AWSAccountId: ACCOUNT_ID,
    KeyId: key.id,
    Arn: keyArn(key),
    CreationDate: new Date(key.createdMs),
    DeletionDate: key.deletionMs === undefined ? undefined : new Date(key.deletionMs),
    Description: key.description,
    Enabled: key.state === "Enabled",
    KeyState: key.state,
    KeyManager: key.manager,
    EncryptionAlgorithms: ["SYMMETRIC_DEFAULT"],
  };
}
