import type { Body, Database, Tx } from "./types.ts";

const MAX_ITEMS = 256;
/** More would fill the connection pool with transactions that wait for the same lock. */
const MAX_UNDER_WAY = 3;
/** Other writers wait meanwhile. */
const MAX_TOGETHER_MS = 5;

interface Waiter<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Turns a write of many items into a function of one item, whose concurrent calls share a transaction.
 *
 * `body` returns one result for each item, in order. If it throws, each item is tried alone, so that one caller's bad
 * item cannot fail another's. Given `outer`, the item is written at once as part of that transaction.
 */
export function coalesce<Item, Result>(
  db: Database,
  body: (tx: Tx, items: Item[]) => Promise<Result[]>,
): (item: Item, outer?: Tx) => Promise<Result> {
  let open: Waiter<Item, Result>[] | undefined;

  const held: Waiter<Item, Result>[][] = [];
  let underWay = 0;

  async function writeHeld(): Promise<void> {
    underWay++;
    for (let waiters = held.shift(); waiters; waiters = held.shift()) await write(waiters);
    underWay--;
  }

  async function write(waiters: Waiter<Item, Result>[]): Promise<void> {
    let bodyEnded = false;
    const close = (): void => {
      if (open === waiters) open = undefined;
    };
    try {
      const results = await db.transact(async (tx) => {
        // Items keep joining until the transaction has really begun.
        close();
        bodyEnded = false;
        const written = await body(
          tx,
          waiters.map(({ item }) => item),
        );
        bodyEnded = true;
        return written;
      });
      for (const [index, waiter] of waiters.entries()) waiter.resolve(results[index] as Result);
    } catch (error) {
      const began = open !== waiters;
      close();
      // A commit that failed may have happened all the same, so it is never repeated.
      const tryAlone = began && !bodyEnded && waiters.length > 1;
      for (const waiter of waiters) {
        if (tryAlone) void write([waiter]);
        else waiter.reject(error);
      }
    }
  }

  return (item, outer) => {
    if (outer) return body(outer, [item]).then(([result]) => result as Result);
    return new Promise((resolve, reject) => {
      if (open && open.length < MAX_ITEMS) {
        open.push({ item, resolve, reject });
        db.countSharer?.();
      } else {
        open = [{ item, resolve, reject }];
        held.push(open);
        if (underWay < MAX_UNDER_WAY) void writeHeld();
      }
    });
  };
}

/**
 * Runs concurrent bodies one after another as a single one. SQLite then copies the pages that they all change for one
 * savepoint, and not for each. If a body throws, the others run again. PostgreSQL runs each by itself, as it can do so at once.
 */
export function coalesceBodies(db: Database): (body: Body<void>) => Promise<void> {
  if (db.dialect === "postgres") return (body) => db.transact(body);
  const tryTogether = coalesce(db, async (tx, bodies: Body<void>[]) => {
    const endMs = performance.now() + MAX_TOGETHER_MS;
    const haveRun: boolean[] = [];
    for (const body of bodies) {
      const fits = haveRun.length === 0 || performance.now() < endMs;
      if (fits) await body(tx);
      haveRun.push(fits);
    }
    return haveRun;
  });
  return async (body) => {
    for (let hasRun = false; !hasRun; ) hasRun = await tryTogether(body);
  };
}
