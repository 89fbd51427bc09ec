import type * as Scaling from "@aws-sdk/client-application-auto-scaling";
import type { Input } from "../../core/calls/call.ts";
import type { Reader, SqlValue, Tx } from "../../core/database/types.ts";
import { DAY_MS } from "../../core/time/clock.ts";

const ACTIVITY_RETENTION_MS = 42 * DAY_MS;
const TARGETS_PER_READ = 64;

export interface ScalableTargetId {
  region: string;
  /** `function:<name>:<alias or version>`. */
  resourceId: string;
}

export interface Part {
  name: string;
  arn: string;
  createdMs: number;
}

export interface Policy extends Part {
  tracking: Input<Scaling.TargetTrackingScalingPolicyConfiguration>;
  /** See `createAlarms`. A policy that 0.1.0 stored has none until it is put again. */
  alarmNames?: string[];
}

export interface Action extends Part {
  schedule: string;
  timeZone: string | undefined;
  anchorMs: number;
  startMs: number | undefined;
  endMs: number | undefined;
  bounds: Scaling.ScalableTargetAction;
  /** Absent once it will not occur again. */
  nextMs: number | undefined;
}

export interface ScalableTarget extends ScalableTargetId {
  arn: string;
  createdMs: number;
  roleArn: string;
  min: number;
  max: number;
  suspended: Scaling.SuspendedState;
  policies: Policy[];
  actions: Action[];
  /** The latest change that a policy made. Cool-downs count from it. */
  lastTracked?: { atMs: number; from: number; to: number };
}

export interface Activity {
  id: string;
  resourceId: string;
  atMs: number;
  capacity: number;
  cause: string;
  failure: string | undefined;
}

type Row = { document: string };

export function targetKey({ region, resourceId }: ScalableTargetId): string {
  return `${region} ${resourceId}`;
}

async function selectTargets(reader: Reader, where: string, ...values: SqlValue[]): Promise<ScalableTarget[]> {
  const rows = await reader.all<Row>(`SELECT document FROM scaling_targets WHERE ${where}`, ...values);
  return rows.map(({ document }) => JSON.parse(document) as ScalableTarget);
}

export async function findTarget(reader: Reader, id: ScalableTargetId): Promise<ScalableTarget | undefined> {
  return (await selectTargets(reader, "region = ? AND resource_id = ?", id.region, id.resourceId))[0];
}

export async function findTargetByArn(reader: Reader, arn: string): Promise<ScalableTarget | undefined> {
  return (await selectTargets(reader, "arn = ?", arn))[0];
}

export async function lockTarget(tx: Tx, id: ScalableTargetId): Promise<ScalableTarget | undefined> {
  await tx.lock(`scaling ${targetKey(id)}`);
  return findTarget(tx, id);
}

/** In order, from `first` on. */
export async function* targetsFrom(reader: Reader, first: ScalableTargetId): AsyncGenerator<ScalableTarget> {
  const where = "region = ? AND resource_id >= ? ORDER BY resource_id LIMIT ?";
  for (let from: string | undefined = first.resourceId; from !== undefined; ) {
    const targets: ScalableTarget[] = await selectTargets(reader, where, first.region, from, TARGETS_PER_READ);
    // The last of a full batch opens the next one.
    from = targets.length === TARGETS_PER_READ ? targets.pop()?.resourceId : undefined;
    yield* targets;
  }
}

export function targetsWithPolicies(reader: Reader): Promise<ScalableTarget[]> {
  return selectTargets(reader, "has_policies = 1");
}

export async function saveTarget(tx: Tx, target: ScalableTarget): Promise<void> {
  await tx.run(
    `INSERT INTO scaling_targets (region, resource_id, arn, has_policies, document) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (region, resource_id) DO UPDATE SET has_policies = excluded.has_policies, document = excluded.document`,
    target.region,
    target.resourceId,
    target.arn,
    Number(target.policies.length > 0),
    JSON.stringify(target),
  );
}

export async function deleteTarget(tx: Tx, { arn }: ScalableTarget): Promise<void> {
  await tx.run("DELETE FROM scaling_targets WHERE arn = ?", arn);
}

export async function addActivity(tx: Tx, region: string, activity: Activity): Promise<void> {
  const sql = "INSERT INTO scaling_activities (region, resource_id, at_ms, document) VALUES (?, ?, ?, ?)";
  await tx.run(sql, region, activity.resourceId, activity.atMs, JSON.stringify(activity));
  await tx.run(
    "DELETE FROM scaling_activities WHERE id IN (SELECT id FROM scaling_activities WHERE at_ms < ? LIMIT 100 FOR UPDATE SKIP LOCKED)",
    activity.atMs - ACTIVITY_RETENTION_MS,
  );
}

/** Newest first. */
export async function activitiesBefore(
  reader: Reader,
  query: { region: string; resourceId: string | undefined; position: number; nowMs: number; limit: number },
): Promise<(Activity & { position: number })[]> {
  const { region, resourceId, position, nowMs, limit } = query;
  const rows = await reader.all<Row & { id: number }>(
    `SELECT id, document FROM scaling_activities WHERE ${resourceId ? "resource_id = ? AND" : ""}
     region = ? AND id < ? AND at_ms >= ? ORDER BY id DESC LIMIT ?`,
    ...(resourceId ? [resourceId] : []),
    region,
    position,
    nowMs - ACTIVITY_RETENTION_MS,
    limit,
  );
  return rows.map(({ id, document }) => ({ ...(JSON.parse(document) as Activity), position: id }));
}
