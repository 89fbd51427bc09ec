import type { EncryptionConfiguration, LoggingConfiguration, TracingConfiguration } from "@aws-sdk/client-sfn";
import type { Reader, Tx } from "../../../core/database/types.ts";
import type { WorkflowType } from "../language/model.ts";

export interface MachineRow {
  id: string;
  region: string;
  name: string;
  type: WorkflowType;
  created_ms: number;
  revision_id: string;
  last_version: number;
}

/** What UpdateStateMachine can change, under the API's names. */
export interface Settings {
  definition: string;
  roleArn: string;
  loggingConfiguration: LoggingConfiguration;
  tracingConfiguration: TracingConfiguration;
  encryptionConfiguration: EncryptionConfiguration;
}

/** Compared as they are stored, where a member that is undefined is absent. */
export function sameSettings(left: Settings, right: Settings): boolean {
  return JSON.stringify(left) === JSON.stringify({ ...left, ...right });
}

/** The variables that each state reads, by the state's name. */
export type VariableReferences = Record<string, string[]>;

export interface StoredRevision {
  id: string;
  machineId: string;
  region: string;
  name: string;
  type: WorkflowType;
  /** AWS gives no ID to the revision that a machine was created with. */
  isInitial: boolean;
  createdMs: number;
  settings: Settings;
  variableReferences?: VariableReferences;
}

export interface Version {
  version: number;
  revisionId: string;
  createdMs: number;
  description?: string;
}

export interface Alias {
  name: string;
  createdMs: number;
  updatedMs: number;
  description?: string;
  routes: { version: number; weight: number }[];
}

export function findMachine(reader: Reader, region: string, name: string): Promise<MachineRow | undefined> {
  return reader.get("SELECT * FROM sfn_machines WHERE region = ? AND name = ?", region, name);
}

/** Every change to a machine, its versions or its aliases takes this lock first. */
export async function lockMachine(tx: Tx, region: string, name: string): Promise<MachineRow | undefined> {
  await tx.lock(`state machine ${region} ${name}`);
  return findMachine(tx, region, name);
}

/** Those of the machines that exist. They cannot be deleted until the transaction ends. */
export async function holdMachines(tx: Tx, ids: string[]): Promise<Set<string>> {
  const sql = "SELECT id FROM sfn_machines WHERE id = ANY(?) ORDER BY id FOR KEY SHARE";
  const rows = await tx.all<{ id: string }>(sql, ids);
  return new Set(rows.map(({ id }) => id));
}

export async function hasMachines(reader: Reader): Promise<boolean> {
  return (await reader.get("SELECT 1 FROM sfn_machines LIMIT 1")) !== undefined;
}

export function listMachines(reader: Reader, region: string, afterName: string, limit: number): Promise<MachineRow[]> {
  const sql = "SELECT * FROM sfn_machines WHERE region = ? AND name > ? ORDER BY name LIMIT ?";
  return reader.all(sql, region, afterName, limit);
}

/** Stores a revision and makes it the machine's current one. The first revision creates the machine. */
export async function putRevision(tx: Tx, revision: StoredRevision): Promise<void> {
  const { id, machineId, region, name, type, createdMs } = revision;
  const sql = "INSERT INTO sfn_revisions (id, machine_id, data) VALUES (?, ?, ?)";
  await tx.run(sql, id, machineId, JSON.stringify(revision));
  if (!revision.isInitial) await tx.run("UPDATE sfn_machines SET revision_id = ? WHERE id = ?", id, machineId);
  else
    await tx.run("INSERT INTO sfn_machines VALUES (?, ?, ?, ?, ?, ?, 0)", machineId, region, name, type, createdMs, id);
}

export async function findRevision(reader: Reader, id: string): Promise<StoredRevision | undefined> {
  const row = await reader.get<{ data: string }>("SELECT data FROM sfn_revisions WHERE id = ?", id);
  return row && JSON.parse(row.data);
}

export async function deleteMachine(tx: Tx, id: string): Promise<void> {
  await tx.run("DELETE FROM sfn_machines WHERE id = ?", id);
  await tx.run("DELETE FROM sfn_versions WHERE machine_id = ?", id);
  await tx.run("DELETE FROM sfn_aliases WHERE machine_id = ?", id);
}

export async function deleteRevisions(tx: Tx, machineId: string): Promise<void> {
  await tx.run("DELETE FROM sfn_revisions WHERE machine_id = ?", machineId);
}

/** Newest first. */
export async function listVersions(
  reader: Reader,
  machineId: string,
  atMost: number,
  limit: number,
): Promise<Version[]> {
  const sql = `SELECT version, revision_id AS "revisionId", created_ms AS "createdMs", description FROM sfn_versions
    WHERE machine_id = ? AND version <= ? ORDER BY version DESC LIMIT ?`;
  const rows = await reader.all<Required<Version>>(sql, machineId, atMost, limit);
  return rows.map((row) => ({ ...row, description: JSON.parse(row.description) ?? undefined }));
}

export async function findVersion(reader: Reader, machineId: string, version: number): Promise<Version | undefined> {
  return (await listVersions(reader, machineId, version, 1)).find((found) => found.version === version);
}

export async function insertVersion(
  tx: Tx,
  machineId: string,
  { version, revisionId, createdMs, description }: Version,
): Promise<void> {
  const text = JSON.stringify(description ?? null);
  await tx.run("INSERT INTO sfn_versions VALUES (?, ?, ?, ?, ?)", machineId, version, revisionId, createdMs, text);
  await tx.run("UPDATE sfn_machines SET last_version = ? WHERE id = ?", version, machineId);
}

export async function deleteVersion(tx: Tx, machineId: string, version: number): Promise<void> {
  await tx.run("DELETE FROM sfn_versions WHERE machine_id = ? AND version = ?", machineId, version);
}

/** All of a machine's aliases, of which there are at most 100, oldest first. */
export async function listAliases(reader: Reader, machineId: string): Promise<Alias[]> {
  const sql = "SELECT data FROM sfn_aliases WHERE machine_id = ? ORDER BY created_ms, name";
  return (await reader.all<{ data: string }>(sql, machineId)).map(({ data }) => JSON.parse(data));
}

export async function findAlias(reader: Reader, machineId: string, name: string): Promise<Alias | undefined> {
  const sql = "SELECT data FROM sfn_aliases WHERE machine_id = ? AND name = ?";
  const row = await reader.get<{ data: string }>(sql, machineId, name);
  return row && JSON.parse(row.data);
}

export async function putAlias(tx: Tx, machineId: string, alias: Alias): Promise<void> {
  const sql = `INSERT INTO sfn_aliases VALUES (?, ?, ?, ?)
    ON CONFLICT (machine_id, name) DO UPDATE SET data = excluded.data`;
  await tx.run(sql, machineId, alias.name, alias.createdMs, JSON.stringify(alias));
}

export async function deleteAlias(tx: Tx, machineId: string, name: string): Promise<void> {
  await tx.run("DELETE FROM sfn_aliases WHERE machine_id = ? AND name = ?", machineId, name);
}
