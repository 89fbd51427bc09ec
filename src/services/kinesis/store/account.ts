// What holds for all of a region's streams: quotas, and the billing commitment of On-demand Advantage.
import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import { limitExceeded } from "../errors.ts";

export const SHARD_LIMIT = 20_000;
export const ON_DEMAND_STREAM_LIMIT = 50;

export interface Commitment {
  started_ms: number;
  ends_ms: number | null;
}

/** Only the shards of provisioned streams count against the limit. */
type RegionUsage = { shards: number; onDemandStreams: number };

export async function regionUsage(reader: Reader, region: string): Promise<RegionUsage> {
  const row = await reader.get<{ shards: number | null; streams: number | null }>(
    "SELECT SUM(open_shards * (1 - on_demand)) AS shards, SUM(on_demand) AS streams FROM kinesis_streams WHERE region = ?",
    region,
  );
  return { shards: row?.shards ?? 0, onDemandStreams: row?.streams ?? 0 };
}

/** Call it before storing what is added. */
export async function checkQuotas(tx: Tx, region: string, added: Partial<RegionUsage>): Promise<void> {
  await tx.lock(`kinesis quotas ${region}`);
  const { shards, onDemandStreams } = await regionUsage(tx, region);
  if (shards + (added.shards ?? 0) > SHARD_LIMIT) {
    throw limitExceeded(
      `This request would exceed the shard limit for the account ${ACCOUNT_ID} in ${region}. Current shard count for the ` +
        `account: ${shards}. Limit: ${SHARD_LIMIT}. Number of additional shards that would have resulted from this ` +
        `request: ${added.shards}.`,
    );
  }
  if (onDemandStreams + (added.onDemandStreams ?? 0) > ON_DEMAND_STREAM_LIMIT) {
    throw limitExceeded(
      `This request would exceed the limit of ${ON_DEMAND_STREAM_LIMIT} on-demand streams for the account ${ACCOUNT_ID} in ${region}.`,
    );
  }
}

export function findCommitment(reader: Reader, region: string): Promise<Commitment | undefined> {
  return reader.get<Commitment>("SELECT started_ms, ends_ms FROM kinesis_commitments WHERE region = ?", region);
}

export function inForce(commitment: Commitment | undefined, nowMs: number): boolean {
  return commitment !== undefined && (commitment.ends_ms === null || commitment.ends_ms > nowMs);
}

export async function saveCommitment(tx: Tx, region: string, { started_ms, ends_ms }: Commitment): Promise<void> {
  await tx.run(
    `INSERT INTO kinesis_commitments (region, started_ms, ends_ms) VALUES (?, ?, ?)
     ON CONFLICT (region) DO UPDATE SET started_ms = excluded.started_ms, ends_ms = excluded.ends_ms`,
    region,
    started_ms,
    ends_ms,
  );
}
