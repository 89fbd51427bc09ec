// Asynchronous invocations that have been accepted and are not done with. Each also has a job, keyed by its request id.

import type { Reader, Tx } from "../../../core/database/types.ts";
import type { JobKind } from "../../../core/jobs/jobs.ts";
import type { Trace } from "../../../core/trace/trace.ts";
import type { FunctionKey, FunctionRef } from "../names.ts";

export const RUN_EVENT: JobKind<null> = "lambda.event";

export interface StoredEvent {
  request_id: string;
  region: string;
  name: string;
  qualifier: string | null;
  trace_header: Trace | null;
  received_ms: number;
  /** A retry after a function error waits this long, however much room there is. */
  not_before_ms: number;
  attempts: number;
  /** Throttles since the last attempt. */
  throttles: number;
  /** The size of its content. */
  bytes: number;
  /** The payload, if it is too small to be worth a second query. */
  small_payload: Buffer | null;
}

/** It is read only once there is memory for it. */
export interface EventContent {
  payload: Buffer;
  /** JSON of the last attempt's `Ending.response`. */
  last_response: string | null;
}

export async function insertEvent(
  tx: Tx,
  requestId: string,
  { region, name, qualifier }: FunctionRef,
  trace: Trace,
  receivedMs: number,
  payload: Buffer,
): Promise<void> {
  const sql = `INSERT INTO lambda_events
    (request_id, region, name, qualifier, trace_header, received_ms, payload, not_before_ms, attempts, throttles, throttled)
    VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0)`;
  await tx.run(sql, requestId, region, name, qualifier ?? null, trace, receivedMs, payload);
}

export function findEvent(reader: Reader, requestId: string): Promise<StoredEvent | undefined> {
  const sql = `SELECT request_id, region, name, qualifier, trace_header, received_ms, not_before_ms, attempts, throttles,
    octet_length(payload) + COALESCE(octet_length(last_response), 0) AS bytes,
    CASE WHEN octet_length(payload) < 16384 THEN payload END AS small_payload FROM lambda_events WHERE request_id = ?`;
  return reader.get(sql, requestId);
}

export function readContent(reader: Reader, requestId: string): Promise<EventContent | undefined> {
  return reader.get("SELECT payload, last_response FROM lambda_events WHERE request_id = ?", requestId);
}

export async function recordThrottle(tx: Tx, requestId: string): Promise<void> {
  await tx.run("UPDATE lambda_events SET throttled = 1, throttles = throttles + 1 WHERE request_id = ?", requestId);
}

export async function recordAttempt(tx: Tx, requestId: string, notBeforeMs: number, response: string): Promise<void> {
  const sql = `UPDATE lambda_events SET attempts = attempts + 1, throttled = 0, throttles = 0, not_before_ms = ?, last_response = ?
    WHERE request_id = ?`;
  await tx.run(sql, notBeforeMs, response, requestId);
}

/** False if it was gone already. */
export async function deleteEvent(tx: Tx, requestId: string): Promise<boolean> {
  return (await tx.run("DELETE FROM lambda_events WHERE request_id = ?", requestId)) > 0;
}

/** Deletes some of the events that a function had at that time. Their jobs find nothing when they fall due, and end. */
export function deleteEventsOf(
  tx: Tx,
  { region, name }: FunctionKey,
  untilMs: number,
  limit: number,
): Promise<Pick<StoredEvent, "request_id" | "trace_header">[]> {
  const sql = `DELETE FROM lambda_events WHERE request_id IN (
    SELECT request_id FROM lambda_events WHERE region = ? AND name = ? AND received_ms <= ? LIMIT ?)
    RETURNING request_id, trace_header`;
  return tx.all(sql, region, name, untilMs, limit);
}

/** The request ids of the oldest events that wait for room. They then no longer count as waiting. */
export async function takeThrottled(tx: Tx, { region, name }: FunctionKey, limit: number): Promise<string[]> {
  const rows = await tx.all<{ request_id: string }>(
    `WITH oldest AS MATERIALIZED (
       SELECT request_id FROM lambda_events WHERE region = ? AND name = ? AND throttled = 1
       ORDER BY received_ms LIMIT ? FOR UPDATE SKIP LOCKED)
     UPDATE lambda_events SET throttled = 0 WHERE request_id IN (SELECT request_id FROM oldest) RETURNING request_id`,
    region,
    name,
    limit,
  );
  return rows.map((row) => row.request_id);
}
