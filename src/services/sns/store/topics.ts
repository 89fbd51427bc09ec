// Lock a topic's row before changing it, its subscriptions or its deduplications.
import { formatArn, regionOfArn } from "../../../core/aws/arn.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import { isFifo } from "../arns.ts";
import { topicNotFound } from "../errors.ts";
import type { Attributes } from "../settings/attributes.ts";

/** How many subscriptions are in each state, have a filter, and have an endpoint that is not an ARN. */
export type Counts = Record<"confirmed" | "pending" | "deleted" | "filters" | "outside", number>;

export interface Topic {
  /** Never used again, unlike the ARN. */
  id: number;
  arn: string;
  version: number;
  attributes: Attributes;
  counts: Counts;
}

/** Tells whether a cached topic still holds. */
export interface TopicHead {
  id: number;
  version: number;
  last_sequence: number;
}

type TopicRow = Omit<Topic, "attributes" | "counts"> & Counts & { attributes: string };

const COLUMNS = `id, arn, version, attributes, confirmed_count AS confirmed, pending_count AS pending,
  deleted_count AS deleted, filter_count AS filters, outside_count AS outside`;
const HEAD = "SELECT id, version, last_sequence FROM sns_topics WHERE arn = ?";

export async function findTopic(reader: Reader, arn: string): Promise<Topic | undefined> {
  return toTopic(await reader.get(`SELECT ${COLUMNS} FROM sns_topics WHERE arn = ?`, arn));
}

export async function findTopicById(reader: Reader, id: number): Promise<Topic | undefined> {
  return toTopic(await reader.get(`SELECT ${COLUMNS} FROM sns_topics WHERE id = ?`, id));
}

export async function lockTopic(tx: Tx, arn: string): Promise<Topic | undefined> {
  return toTopic(await tx.get(`SELECT ${COLUMNS} FROM sns_topics WHERE arn = ? FOR UPDATE`, arn));
}

export function existing(topic: Topic | undefined): Topic {
  if (!topic) throw topicNotFound();
  return topic;
}

/** Publishes to a FIFO topic take turns. */
export function readHead(tx: Tx, arn: string): Promise<TopicHead | undefined> {
  return tx.get(isFifo(arn) ? `${HEAD} FOR UPDATE` : HEAD, arn);
}

export async function listTopicArns(
  reader: Reader,
  region: string,
  afterName: string,
  limit: number,
): Promise<string[]> {
  const sql = "SELECT arn FROM sns_topics WHERE arn > ? AND arn < ? ORDER BY arn LIMIT ?";
  // No character of a name sorts after the tilde.
  const [after, end] = [formatArn("sns", region, afterName), formatArn("sns", region, "~")];
  return (await reader.all<{ arn: string }>(sql, after, end, limit)).map(({ arn }) => arn);
}

/** Returns how many topics of its type the region then has. */
export async function insertTopic(tx: Tx, arn: string, attributes: Attributes): Promise<number> {
  await tx.run("INSERT INTO sns_topics (arn, attributes) VALUES (?, ?)", arn, JSON.stringify(attributes));
  return countTopics(tx, arn, 1);
}

export async function updateTopic(tx: Tx, { id, attributes, counts }: Topic): Promise<void> {
  await tx.run(
    `UPDATE sns_topics SET version = version + 1, attributes = ?, confirmed_count = ?, pending_count = ?,
       deleted_count = ?, filter_count = ?, outside_count = ? WHERE id = ?`,
    JSON.stringify(attributes),
    counts.confirmed,
    counts.pending,
    counts.deleted,
    counts.filters,
    counts.outside,
    id,
  );
}

export async function deleteTopicRow(tx: Tx, { id, arn }: Topic): Promise<void> {
  await tx.run("DELETE FROM sns_topics WHERE id = ?", id);
  await countTopics(tx, arn, -1);
}

async function countTopics(tx: Tx, arn: string, change: number): Promise<number> {
  const sql = `INSERT INTO sns_topic_counts (region, fifo, count) VALUES (?, ?, ?)
    ON CONFLICT (region, fifo) DO UPDATE SET count = sns_topic_counts.count + excluded.count RETURNING count`;
  const row = await tx.get<{ count: number }>(sql, regionOfArn(arn), Number(isFifo(arn)), change);
  return row?.count ?? 0;
}

function toTopic(row: TopicRow | undefined): Topic | undefined {
  if (!row) return undefined;
  const { id, arn, version, attributes, ...counts } = row;
  return { id, arn, version, attributes: JSON.parse(attributes), counts };
}
