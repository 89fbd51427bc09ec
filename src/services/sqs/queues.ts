import type { Call } from "../../core/calls/call.ts";
import { Cache } from "../../core/coordination/cache.ts";
import type { Tx } from "../../core/database/types.ts";
import type { Core } from "../../core/service.ts";
import { noSuchQueue } from "./errors.ts";
import { type Attributes, arnOfUrl, Queue, type QueueRow, type RedrivePolicy } from "./queue.ts";

/**
 * The queues' own rows.
 *
 * Work on messages reads its queue in its transaction, and does not lock it. A write that races with a purge or a
 * deletion lands in the old store, just as if it had come first.
 */
export class Queues {
  readonly #core: Core;
  readonly #cache: Cache<Queue>;

  constructor(core: Core) {
    this.#core = core;
    this.#cache = new Cache(core, "sqs-queues");
  }

  /** As it is now, if that is known without a query. Only a lone node's cache cannot lag. */
  peek(arn: string): Queue | undefined {
    return this.#core.db.dialect === "sqlite" ? this.#cache.peek(arn) : undefined;
  }

  /** Those that exist, by ARN, as they are now. */
  async findAll(arns: Iterable<string>, tx?: Tx): Promise<Map<string, Queue>> {
    const { db, meter } = this.#core;
    const found = new Map<string, Queue>();
    const unsure = new Set<string>();
    for (const arn of arns) {
      const cached = this.peek(arn);
      if (cached) found.set(arn, cached);
      else unsure.add(arn);
    }
    if (unsure.size === 0) return found;
    const sql = "SELECT arn, id, store_id, attributes, created_ms, modified_ms FROM sqs_queues WHERE arn = ANY(?)";
    for (const row of await (tx ?? db).all<QueueRow>(sql, [...unsure])) {
      const cached = await this.#cache.get(row.arn, async () => new Queue(row, meter), tx);
      const current = cached?.storeId === row.store_id && cached.row.attributes === row.attributes;
      found.set(row.arn, current ? cached : new Queue(row, meter));
    }
    return found;
  }

  async find(arn: string, tx?: Tx): Promise<Queue | undefined> {
    return (await this.findAll([arn], tx)).get(arn);
  }

  /** It may be a moment out of date, as on AWS. */
  async policyOf(arn: string, tx?: Tx): Promise<string | undefined> {
    return (this.#cache.peek(arn) ?? (await this.find(arn, tx)))?.attributes.Policy;
  }

  /** For a call that reads a queue's settings. Bills it. */
  async require(url: string, call: Call, tx = call.tx): Promise<Queue> {
    const queue = await this.find(arnOfUrl(url, call), tx);
    if (!queue) throw noSuchQueue();
    if (tx) tx.afterCommit(() => queue.billCall());
    else queue.billCall();
    return queue;
  }

  /** For a call that changes a queue's settings: one such call runs at a time. */
  change<T>(url: string, call: Call, body: (tx: Tx, queue: Queue) => Promise<T>): Promise<T> {
    return this.#core.db.transact(async (tx) => {
      await this.lock(tx, arnOfUrl(url, call));
      return body(tx, await this.require(url, call, tx));
    }, call.tx);
  }

  lock(tx: Tx, arn: string): Promise<void> {
    return tx.lock(`queue ${arn}`);
  }

  async create(tx: Tx, arn: string, attributes: Attributes): Promise<void> {
    const [storeId, nowMs] = [await createStore(tx), this.#core.clock.nowMs()];
    const sql = `INSERT INTO sqs_queues (arn, id, store_id, attributes, dead_letter_arn, created_ms, modified_ms)
      VALUES (?, ?, ?, ?, ?, ?, ?)`;
    await tx.run(sql, arn, storeId, storeId, JSON.stringify(attributes), deadLetterArn(attributes), nowMs, nowMs);
  }

  async setAttributes(tx: Tx, { arn }: Queue, attributes: Attributes): Promise<void> {
    const sql = "UPDATE sqs_queues SET attributes = ?, dead_letter_arn = ?, modified_ms = ? WHERE arn = ?";
    await tx.run(sql, JSON.stringify(attributes), deadLetterArn(attributes), this.#core.clock.nowMs(), arn);
    this.#cache.invalidate(tx, arn);
  }

  async replaceStore(tx: Tx, { arn }: Queue): Promise<void> {
    await tx.run("UPDATE sqs_queues SET store_id = ? WHERE arn = ?", await createStore(tx), arn);
    this.#cache.invalidate(tx, arn);
  }

  async delete(tx: Tx, { arn }: Queue): Promise<void> {
    await tx.run("DELETE FROM sqs_queues WHERE arn = ?", arn);
    this.#cache.invalidate(tx, arn);
  }

  /** The ARNs that start with `prefix` and come after `afterArn`, in order. */
  async list(prefix: string, afterArn: string, limit: number, tx?: Tx): Promise<string[]> {
    // One lower bound, so that the index is entered there. "~" sorts after every character of a name.
    const from = afterArn >= prefix ? `${afterArn} ` : prefix;
    const sql = "SELECT arn FROM sqs_queues WHERE arn >= ? AND arn < ? ORDER BY arn LIMIT ?";
    return (await (tx ?? this.#core.db).all<{ arn: string }>(sql, from, `${prefix}~`, limit)).map(({ arn }) => arn);
  }

  /** The ARNs of the queues whose dead letters go to this one. */
  async listSources({ arn }: Queue, afterArn: string, limit: number, tx?: Tx): Promise<string[]> {
    const sql = "SELECT arn FROM sqs_queues WHERE dead_letter_arn = ? AND arn > ? ORDER BY arn LIMIT ?";
    return (await (tx ?? this.#core.db).all<{ arn: string }>(sql, arn, afterArn, limit)).map((row) => row.arn);
  }
}

async function createStore(tx: Tx): Promise<number> {
  const row = await tx.get("INSERT INTO sqs_stores (last_sequence) VALUES (0) RETURNING id");
  return (row as { id: number }).id;
}

function deadLetterArn({ RedrivePolicy }: Attributes): string | null {
  return RedrivePolicy ? (JSON.parse(RedrivePolicy) as RedrivePolicy).deadLetterTargetArn : null;
}
