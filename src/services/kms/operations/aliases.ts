import { formatArn } from "../../../core/aws/arn.ts";
import { toPage } from "../../../core/aws/paging.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { aliasTarget, changeKey, checkNotPendingDeletion, noSuchAlias, requireKey, saveAlias } from "../keys.ts";
import { pageStart } from "../requests.ts";

interface AliasRow {
  name: string;
  key_id: string;
  created_ms: number;
  updated_ms: number;
}

export const createAlias: Serves<"CreateAlias"> = (core, { AliasName, TargetKeyId }, call) => {
  return changeKey(core, TargetKeyId, call, async (key, tx) => {
    checkNotPendingDeletion(key);
    if (await lockAlias(tx, call.region, AliasName)) {
      throw new AwsError(
        "AlreadyExistsException",
        `An alias with the name ${formatArn("kms", call.region, AliasName)} already exists`,
      );
    }
    await saveAlias(tx, AliasName, key, core.clock.nowMs());
  });
};

export const updateAlias: Serves<"UpdateAlias"> = (core, { AliasName, TargetKeyId }, call) => {
  return changeKey(core, TargetKeyId, call, async (key, tx) => {
    checkNotPendingDeletion(key);
    if (!(await lockAlias(tx, call.region, AliasName))) throw noSuchAlias(call.region, AliasName);
    await saveAlias(tx, AliasName, key, core.clock.nowMs());
  });
};

export const deleteAlias: Serves<"DeleteAlias"> = ({ db }, { AliasName }, call) => {
  return db.transact(async (tx) => {
    if (!(await lockAlias(tx, call.region, AliasName))) throw noSuchAlias(call.region, AliasName);
    await tx.run("DELETE FROM kms_aliases WHERE region = ? AND name = ?", call.region, AliasName);
  }, call.tx);
};

export const listAliases: Serves<"ListAliases"> = async ({ db }, { KeyId, Limit = 50, Marker }, { region, tx }) => {
  const ofKey = KeyId === undefined ? [] : [(await requireKey(tx ?? db, KeyId, region)).id];
  const sql = `SELECT * FROM kms_aliases WHERE region = ? ${KeyId ? "AND key_id = ?" : ""} AND name > ? ORDER BY name LIMIT ?`;
  const rows = await (tx ?? db).all<AliasRow>(sql, region, ...ofKey, pageStart(Marker), Limit + 1);
  const { items, nextToken } = toPage(rows, Limit, ({ name }) => [name]);
  const Aliases = items.map(({ name, key_id, created_ms, updated_ms }) => ({
    AliasName: name,
    AliasArn: formatArn("kms", region, name),
    TargetKeyId: key_id,
    CreationDate: new Date(created_ms),
    LastUpdatedDate: new Date(updated_ms),
  }));
  return { Aliases, NextMarker: nextToken, Truncated: nextToken !== undefined };
};

/** Locks the name of an alias of the user's own, and tells whether it is taken. */
async function lockAlias(tx: Tx, region: string, name: string): Promise<boolean> {
  if (!/^alias\/[^:]+$/.test(name)) {
    throw new AwsError("ValidationException", 'Alias must start with the prefix "alias/", and contain no colon.');
  }
  if (name.startsWith("alias/aws/")) {
    throw new AwsError("NotAuthorizedException", "The prefix alias/aws/ is reserved for keys that AWS manages.");
  }
  await tx.lock(`kms ${region} ${name}`);
  return (await aliasTarget(tx, region, name)) !== undefined;
}
