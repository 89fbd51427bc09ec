import type * as Sdk from "@aws-sdk/client-kinesis";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import type { Serves } from "../context.ts";
import {
  type Commitment,
  findCommitment,
  inForce,
  ON_DEMAND_STREAM_LIMIT,
  regionUsage,
  SHARD_LIMIT,
  saveCommitment,
} from "../store/account.ts";

const SHORTEST_COMMITMENT_MS = DAY_MS;

export const describeLimits: Serves<"DescribeLimits"> = async ({ db }, _input, call) => {
  const { shards, onDemandStreams } = await regionUsage(call.tx ?? db, call.region);
  return {
    ShardLimit: SHARD_LIMIT,
    OpenShardCount: shards,
    OnDemandStreamCount: onDemandStreams,
    OnDemandStreamCountLimit: ON_DEMAND_STREAM_LIMIT,
  };
};

export const describeAccountSettings: Serves<"DescribeAccountSettings"> = async ({ db, clock }, _input, call) => {
  return settingsView(await findCommitment(call.tx ?? db, call.region), clock.nowMs());
};

export const updateAccountSettings: Serves<"UpdateAccountSettings"> = ({ db, clock }, input, call) => {
  const { Status } = input.MinimumThroughputBillingCommitment;
  checkConstraints([["minimumThroughputBillingCommitment.status", Status, { oneOf: ["ENABLED", "DISABLED"] }]]);
  return db.transact(async (tx) => {
    const nowMs = clock.nowMs();
    let commitment = await findCommitment(tx, call.region);
    const running = inForce(commitment, nowMs) ? commitment : undefined;
    if (Status === "ENABLED") commitment = { started_ms: running?.started_ms ?? nowMs, ends_ms: null };
    else if (running)
      commitment = { ...running, ends_ms: Math.max(nowMs, running.started_ms + SHORTEST_COMMITMENT_MS) };
    if (commitment) await saveCommitment(tx, call.region, commitment);
    return settingsView(commitment, nowMs);
  }, call.tx);
};

function settingsView(commitment: Commitment | undefined, nowMs: number): Sdk.DescribeAccountSettingsOutput {
  if (!commitment) return { MinimumThroughputBillingCommitment: { Status: "DISABLED" } };
  const { started_ms, ends_ms } = commitment;
  const StartedAt = new Date(started_ms);
  if (ends_ms !== null && ends_ms <= nowMs) {
    return { MinimumThroughputBillingCommitment: { Status: "DISABLED", StartedAt, EndedAt: new Date(ends_ms) } };
  }
  return {
    MinimumThroughputBillingCommitment: {
      Status: ends_ms === null ? "ENABLED" : "ENABLED_UNTIL_EARLIEST_ALLOWED_END",
      StartedAt,
      EarliestAllowedEndAt: new Date(started_ms + SHORTEST_COMMITMENT_MS),
    },
  };
}
