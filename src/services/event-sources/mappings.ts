import { formatArn } from "../../core/aws/arn.ts";
import type { Caller } from "../../core/calls/call.ts";
import type { Reader, Tx } from "../../core/database/types.ts";
import type { StreamStart } from "../../polling/feed.ts";
import { conflict, mappingNotFound } from "./errors.ts";
import type { Settings } from "./settings.ts";

export interface Mapping {
  uuid: string;
  region: string;
  sourceArn: string;
  functionArn: string;
  enabled: boolean;
  modifiedMs: number;
  revision: number;
  settings: Settings;
  /** Absent for a queue. */
  start: StreamStart | undefined;
  lastResult: string | undefined;
}

interface Row extends Omit<Mapping, "enabled" | "settings" | "start" | "lastResult"> {
  enabled: number;
  settings: string;
  start: string | null;
  lastResult: string | null;
}

const SELECT = `SELECT uuid, region, source_arn AS "sourceArn", function_arn AS "functionArn", enabled, revision, settings,
  start, modified_ms AS "modifiedMs", last_result AS "lastResult" FROM event_source_mappings`;

export function mappingArn({ region, uuid }: Pick<Mapping, "region" | "uuid">): string {
  return formatArn("lambda", region, `event-source-mapping:${uuid}`);
}

export async function findMapping(reader: Reader, uuid: string, lock = ""): Promise<Mapping | undefined> {
  const row = await reader.get<Row>(`${SELECT} WHERE uuid = ? ${lock}`, uuid);
  return row && toMapping(row);
}

/** In a transaction, the mapping is locked. */
export async function requireMapping(db: Reader, uuid: string, { region, tx }: Caller): Promise<Mapping> {
  const mapping = await findMapping(tx ?? db, uuid, tx ? "FOR UPDATE" : "");
  if (mapping?.region !== region) throw mappingNotFound();
  return mapping;
}

/** Those of one source, and of one function, if these are given. */
export async function selectMappings(
  reader: Reader,
  { region, sourceArn, functionName }: { region: string; sourceArn?: string; functionName?: string },
  afterUuid: string,
  limit: number,
): Promise<Mapping[]> {
  // Not looked up: a mapping outlives its function, and must still be found.
  const functionArn = functionName && formatArn("lambda", region, `function:${qualifiedName(functionName)}`);
  const sql = `${SELECT} WHERE region = ? AND uuid > ? AND source_arn = coalesce(?, source_arn)
    AND function_arn = coalesce(?, function_arn) ORDER BY uuid LIMIT ?`;
  const rows = await reader.all<Row>(sql, region, afterUuid, sourceArn ?? null, functionArn ?? null, limit);
  return rows.map(toMapping);
}

/** The revision of each enabled mapping, by UUID. */
export async function enabledRevisions(reader: Reader): Promise<Map<string, number>> {
  const rows = await reader.all<Row>("SELECT uuid, revision FROM event_source_mappings WHERE enabled = 1");
  return new Map(rows.map(({ uuid, revision }) => [uuid, revision]));
}

/** Refuses a second mapping between the same source and function. */
export async function saveMapping(tx: Tx, mapping: Mapping): Promise<void> {
  const { uuid, sourceArn, functionArn } = mapping;
  await tx.lock(`mapping ${sourceArn} ${functionArn}`);
  const sql = "SELECT uuid FROM event_source_mappings WHERE source_arn = ? AND function_arn = ? AND uuid <> ?";
  const twin = await tx.get<Row>(sql, sourceArn, functionArn, uuid);
  if (twin) {
    throw conflict(
      `The event source arn (" ${sourceArn} ") and function (" ${qualifiedName(functionArn)} ") ` +
        `provided mapping already exists. Please update or delete the existing mapping with UUID ${twin.uuid}`,
    );
  }
  await tx.run(
    `INSERT INTO event_source_mappings
       (uuid, region, source_arn, function_arn, enabled, modified_ms, revision, settings, start)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (uuid) DO UPDATE SET function_arn = excluded.function_arn, enabled = excluded.enabled,
       modified_ms = excluded.modified_ms, revision = excluded.revision, settings = excluded.settings`,
    uuid,
    mapping.region,
    sourceArn,
    functionArn,
    Number(mapping.enabled),
    mapping.modifiedMs,
    mapping.revision,
    JSON.stringify(mapping.settings),
    mapping.start ? JSON.stringify(mapping.start) : null,
  );
}

export async function saveLastResult(tx: Tx, uuid: string, result: string): Promise<void> {
  await tx.run("UPDATE event_source_mappings SET last_result = ? WHERE uuid = ?", result, uuid);
}

export async function deleteMapping(tx: Tx, uuid: string): Promise<void> {
  await tx.run("DELETE FROM event_source_mappings WHERE uuid = ?", uuid);
}

/** The name and any qualifier, from a name or a full or partial ARN. */
function qualifiedName(functionName: string): string {
  return functionName.replace(/^(?:arn:[^:]*:lambda:)?(?:[^:]*:)?\d{12}:function:/, "");
}

function toMapping(row: Row): Mapping {
  return {
    ...row,
    enabled: row.enabled === 1,
    settings: JSON.parse(row.settings) as Settings,
    start: row.start === null ? undefined : (JSON.parse(row.start) as StreamStart),
    lastResult: row.lastResult ?? undefined,
  };
}
