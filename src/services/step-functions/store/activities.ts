import type { Reader, Tx } from "../../../core/database/types.ts";

export interface ActivityRow {
  name: string;
  created_ms: number;
  encryption: string;
}

export function findActivity(reader: Reader, region: string, name: string): Promise<ActivityRow | undefined> {
  return reader.get("SELECT * FROM sfn_activities WHERE region = ? AND name = ?", region, name);
}

export function listActivities(
  reader: Reader,
  region: string,
  afterName: string,
  limit: number,
): Promise<ActivityRow[]> {
  const sql = "SELECT * FROM sfn_activities WHERE region = ? AND name > ? ORDER BY name LIMIT ?";
  return reader.all(sql, region, afterName, limit);
}

/** Resolves to false if the name is taken. */
export async function insertActivity(tx: Tx, region: string, row: ActivityRow): Promise<boolean> {
  const sql = "INSERT INTO sfn_activities VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
  return (await tx.run(sql, region, row.name, row.created_ms, row.encryption)) > 0;
}

export async function deleteActivity(tx: Tx, region: string, name: string): Promise<void> {
  await tx.run("DELETE FROM sfn_activities WHERE region = ? AND name = ?", region, name);
}
