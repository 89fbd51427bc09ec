import type { Reader, Tx } from "../../../core/database/types.ts";
import type { LayerVersion } from "../model.ts";

export type LayerKey = { region: string; name: string; version: number };

type Row = { record: string };

/** Numbers are never used twice, even after every version has been deleted. */
export async function nextLayerVersion(tx: Tx, region: string, name: string): Promise<number> {
  const sql = `INSERT INTO lambda_layers (region, name, last_version) VALUES (?, ?, 1)
    ON CONFLICT (region, name) DO UPDATE SET last_version = lambda_layers.last_version + 1 RETURNING last_version`;
  const row = await tx.get<{ last_version: number }>(sql, region, name);
  return row?.last_version ?? 1;
}

export async function saveLayerVersion(tx: Tx, region: string, layer: LayerVersion): Promise<void> {
  const sql = `INSERT INTO lambda_layer_versions (region, name, version, record) VALUES (?, ?, ?, ?)
    ON CONFLICT (region, name, version) DO UPDATE SET record = excluded.record`;
  await tx.run(sql, region, layer.name, layer.version, JSON.stringify(layer));
}

export async function findLayerVersion(reader: Reader, key: LayerKey): Promise<LayerVersion | undefined> {
  if (!Number.isSafeInteger(key.version)) return undefined;
  const sql = "SELECT record FROM lambda_layer_versions WHERE region = ? AND name = ? AND version = ?";
  const row = await reader.get<Row>(sql, key.region, key.name, key.version);
  return row && JSON.parse(row.record);
}

export async function lockLayerVersion(tx: Tx, key: LayerKey): Promise<LayerVersion | undefined> {
  await tx.lock(`lambda layer ${key.region} ${key.name} ${key.version}`);
  return findLayerVersion(tx, key);
}

export async function removeLayerVersion(tx: Tx, { region, name, version }: LayerKey): Promise<void> {
  const sql = "DELETE FROM lambda_layer_versions WHERE region = ? AND name = ? AND version = ?";
  await tx.run(sql, region, name, version);
}

const PAGE = 100;

/** Newest first. */
export async function* layerVersions(
  reader: Reader,
  region: string,
  name: string,
  before: number,
): AsyncGenerator<LayerVersion> {
  const sql = `SELECT record FROM lambda_layer_versions WHERE region = ? AND name = ? AND version < ?
    ORDER BY version DESC LIMIT ?`;
  for (let cursor: number | undefined = before; cursor !== undefined; ) {
    const page: LayerVersion[] = (await reader.all<Row>(sql, region, name, cursor, PAGE)).map((row) =>
      JSON.parse(row.record),
    );
    yield* page;
    cursor = page[PAGE - 1]?.version;
  }
}

export async function* layerNames(reader: Reader, region: string, after: string): AsyncGenerator<string> {
  const sql = "SELECT name FROM lambda_layers WHERE region = ? AND name > ? ORDER BY name LIMIT ?";
  for (let cursor: string | undefined = after; cursor !== undefined; ) {
    const page: { name: string }[] = await reader.all(sql, region, cursor, PAGE);
    yield* page.map(({ name }) => name);
    cursor = page[PAGE - 1]?.name;
  }
}
