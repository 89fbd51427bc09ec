// Which managed policies each role has.
import type { Reader, Tx } from "../../core/database/types.ts";
import { keyOf, type StoredRole, selectDocuments } from "./store.ts";

export async function attach(tx: Tx, roleName: string, policyArn: string): Promise<void> {
  const sql = "INSERT INTO iam_attachments (role_key, policy_arn) VALUES (?, ?) ON CONFLICT DO NOTHING";
  await tx.run(sql, keyOf(roleName), policyArn);
}

export async function detach(tx: Tx, roleName: string, policyArn: string): Promise<boolean> {
  const sql = "DELETE FROM iam_attachments WHERE role_key = ? AND policy_arn = ?";
  return (await tx.run(sql, keyOf(roleName), policyArn)) > 0;
}

export async function attachedPolicyArns(reader: Reader, roleName: string): Promise<string[]> {
  const sql = "SELECT policy_arn FROM iam_attachments WHERE role_key = ?";
  return (await reader.all<{ policy_arn: string }>(sql, keyOf(roleName))).map((row) => row.policy_arn);
}

export async function attachmentCount(reader: Reader, policyArn: string): Promise<number> {
  const sql = "SELECT COUNT(*) AS count FROM iam_attachments WHERE policy_arn = ?";
  return (await reader.get<{ count: number }>(sql, policyArn))?.count ?? 0;
}

export function rolesWithPolicy(reader: Reader, arn: string, after: string, size: number): Promise<StoredRole[]> {
  const sql = `SELECT document FROM iam_attachments JOIN iam_entities ON kind = 'role' AND key = role_key
    WHERE policy_arn = ? AND role_key > ? ORDER BY role_key LIMIT ?`;
  return selectDocuments(reader, sql, arn, after, size + 1);
}
