import { setLevels } from "../../../core/meter/levels.ts";
import { LEVEL } from "../../../core/meter/usage.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import { invalidParameter, notFound } from "../errors.ts";
import { scheduleRotation } from "../rotation.ts";
import { checkNotDeleted, findSecret, PURGE, removeSecret, requireSecret, saveSecret } from "../secrets.ts";

export const deleteSecret: Serves<"DeleteSecret"> = (core, input, call) => {
  const { SecretId, ForceDeleteWithoutRecovery: isForced, RecoveryWindowInDays: days = 30 } = input;
  if (isForced && input.RecoveryWindowInDays !== undefined) {
    throw invalidParameter("You can't use ForceDeleteWithoutRecovery in conjunction with RecoveryWindowInDays.");
  }
  if (days < 7 || days > 30)
    throw invalidParameter("The RecoveryWindowInDays value must be between 7 and 30 days (inclusive).");
  return core.db.transact(async (tx) => {
    tx.useReserve();
    const nowMs = core.clock.nowMs();
    const secret = await findSecret(tx, call.region, SecretId, "FOR UPDATE");
    // A forced delete of what is not there succeeds.
    if (!secret && isForced) return { Name: SecretId, DeletionDate: new Date(nowMs) };
    if (!secret) throw notFound();
    if (!isForced) checkNotDeleted(secret);
    const { region, arn, name } = secret;
    const dueMs = isForced ? nowMs : nowMs + days * DAY_MS;
    secret.deletedMs = nowMs;
    await setLevels(tx, arn, nowMs, {});
    await scheduleRotation(core, tx, secret);
    if (isForced) {
      await removeSecret(tx, secret);
      await core.jobs.cancel(tx, PURGE, [arn]);
    } else {
      await saveSecret(tx, secret);
      await core.jobs.enqueue(tx, PURGE, [{ key: arn, dueMs, payload: { region, arn } }]);
    }
    return { ARN: arn, Name: name, DeletionDate: new Date(dueMs) };
  }, call.tx);
};

export const restoreSecret: Serves<"RestoreSecret"> = (core, { SecretId }, call) => {
  return core.db.transact(async (tx) => {
    const secret = await requireSecret(tx, call.region, SecretId, "FOR UPDATE");
    if (secret.deletedMs !== undefined) {
      secret.deletedMs = undefined;
      await setLevels(tx, secret.arn, core.clock.nowMs(), { [LEVEL.secrets]: 1 });
      await core.jobs.cancel(tx, PURGE, [secret.arn]);
      await scheduleRotation(core, tx, secret);
      await saveSecret(tx, secret);
    }
    return { ARN: secret.arn, Name: secret.name };
  }, call.tx);
};
