import { MINUTE_MS } from "../../core/time/clock.ts";
import type { SnsContext } from "./context.ts";
import { EXPIRE, FORGET, PURGE } from "./jobs.ts";
import { changeSubscription } from "./lifecycle.ts";
import { deleteExpired } from "./store/deduplications.ts";
import { deleteSomeOfTopic, findSubscriptionById } from "./store/subscriptions.ts";
import { findTopicById } from "./store/topics.ts";

const SLICE = 1000;

export function handleHousekeeping(context: SnsContext): void {
  const { db, jobs, clock } = context.core;

  jobs.handle(PURGE, 2, (job) =>
    db.transact(async (tx) => {
      if ((await deleteSomeOfTopic(tx, job.payload, SLICE)) === SLICE) await job.reschedule(tx, clock.nowMs());
    }),
  );

  jobs.handle(FORGET, 4, (job) =>
    db.transact(async (tx) => {
      const nowMs = clock.nowMs();
      const nextMs = await deleteExpired(tx, job.payload, nowMs, SLICE);
      // Lookups check the expiry themselves, so a busy topic need not be swept for each message.
      if (nextMs !== undefined) await job.reschedule(tx, nextMs <= nowMs ? nowMs : nextMs + MINUTE_MS);
    }),
  );

  jobs.handle(EXPIRE, 16, async (job) => {
    const seen = await findSubscriptionById(db, job.payload);
    const arn = seen && (await findTopicById(db, seen.topicId))?.arn;
    if (!seen || arn === undefined) return;
    await changeSubscription(context, { topicArn: arn, uuid: seen.uuid }, undefined, async (locked, subscription) => {
      const { state, handshake } = subscription;
      if (handshake && state !== "confirmed" && handshake.expiresMs <= clock.nowMs()) await locked.remove(subscription);
    });
  });
}
