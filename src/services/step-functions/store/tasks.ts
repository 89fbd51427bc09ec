// A row for each task attempt that a Standard execution waits for. Whoever learns something about the task writes it
// to the row as news and wakes the execution. Only the execution's turn deletes the row, so a result counts only
// while its attempt is the current one. A call that its turn has dispatched mostly ends without ever having a row.
import type { Reader, Tx } from "../../../core/database/types.ts";
import type { CallRequest, Result, TaskNews } from "../interpreter/frame.ts";
import { parseJson, toJson } from "../language/json.ts";

/**
 * - `queued`: its call has not been made, or no worker has taken it.
 * - `dispatched`: its call is under way, and will never be made again.
 * - `waiting`: for a callback, a child or the execution's next turn.
 */
export type Stage = "queued" | "dispatched" | "waiting";

export interface StoredNews extends TaskNews {
  /** A callback that came before the call that carries the token had returned. */
  early?: Result;
  /** Whether the task is `.sync:2`, which gives the input and output of its child as JSON and not as text. */
  parsesChild?: boolean;
  /** In place of a result that is too large to store: the Map Run from whose children to gather it. */
  outputsOf?: string;
}

export interface StoredTask {
  token: string;
  executionId: string;
  stage: Stage;
  takesCallback: boolean;
  /** Set until a worker takes the task. */
  activityArn?: string;
  /** The execution or Map Run whose end is the task's result. */
  childArn?: string;
  news?: StoredNews;
  /** Kept while it is queued. */
  request?: CallRequest;
}

interface Row {
  token: string;
  execution_id: string;
  stage: Stage;
  takes_callback: number;
  activity_arn: string | null;
  child_arn: string | null;
  news: string | null;
  request: string | null;
}

function decode<T>(text: string | null | undefined): T | undefined {
  return text ? (parseJson(text) as T) : undefined;
}

function encode(value: object | undefined): string | null {
  return value ? toJson(value) : null;
}

function toTask(row: Row): StoredTask {
  return {
    token: row.token,
    executionId: row.execution_id,
    stage: row.stage,
    takesCallback: row.takes_callback === 1,
    activityArn: row.activity_arn ?? undefined,
    childArn: row.child_arn ?? undefined,
    news: decode(row.news),
    request: decode(row.request),
  };
}

async function oneTask(reader: Reader, sql: string, key: string): Promise<StoredTask | undefined> {
  const row = await reader.get<Row>(sql, key);
  return row && toTask(row);
}

export async function insertTask(tx: Tx, task: StoredTask, nowMs: number): Promise<void> {
  await tx.run(
    "INSERT INTO sfn_tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[task.token, task.executionId, task.stage, Number(task.takesCallback), nowMs],
    ...[task.activityArn ?? null, task.childArn ?? null, encode(task.news), encode(task.request)],
  );
}

export async function updateTask(tx: Tx, { token, stage, childArn, news, request }: StoredTask): Promise<void> {
  const sql =
    "UPDATE sfn_tasks SET stage = ?, child_arn = ?, news = ?, activity_arn = NULL, request = ? WHERE token = ?";
  await tx.run(sql, stage, childArn ?? null, encode(news), encode(stage === "queued" ? request : undefined), token);
}

export function getTask(reader: Reader, token: string): Promise<StoredTask | undefined> {
  return oneTask(reader, "SELECT * FROM sfn_tasks WHERE token = ?", token);
}

export function lockTask(tx: Tx, token: string): Promise<StoredTask | undefined> {
  return oneTask(tx, "SELECT * FROM sfn_tasks WHERE token = ? FOR UPDATE", token);
}

export function deleteTask(tx: Tx, token: string): Promise<StoredTask | undefined> {
  return oneTask(tx, "DELETE FROM sfn_tasks WHERE token = ? RETURNING *", token);
}

export function lockOldestForActivity(tx: Tx, activityArn: string): Promise<StoredTask | undefined> {
  const sql = "SELECT * FROM sfn_tasks WHERE activity_arn = ? ORDER BY created_ms LIMIT 1 FOR UPDATE SKIP LOCKED";
  return oneTask(tx, sql, activityArn);
}

export async function hasActivityTask(reader: Reader, activityArn: string): Promise<boolean> {
  return (await reader.get("SELECT 1 FROM sfn_tasks WHERE activity_arn = ? LIMIT 1", activityArn)) !== undefined;
}

export async function lockWaitersOf(tx: Tx, childArn: string): Promise<StoredTask[]> {
  return (await tx.all<Row>("SELECT * FROM sfn_tasks WHERE child_arn = ? FOR UPDATE", childArn)).map(toTask);
}

export async function readNews(reader: Reader, executionId: string): Promise<[token: string, news: StoredNews][]> {
  const sql = "SELECT token, news FROM sfn_tasks WHERE execution_id = ? AND news IS NOT NULL";
  const rows = await reader.all<{ token: string; news: string }>(sql, executionId);
  return rows.map(({ token, news }) => [token, parseJson(news) as unknown as StoredNews]);
}
