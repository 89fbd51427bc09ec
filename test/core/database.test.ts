import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { bulkInsert, bulkUpdate } from "../../src/core/database/bulk.ts";
import { coalesce, coalesceBodies } from "../../src/core/database/coalesce.ts";
import { migrate } from "../../src/core/database/migrations.ts";
import { COMPONENTS } from "../../src/services/catalog.ts";
import { HAS_POSTGRES, STORES, startTestServer } from "../support/server.ts";

async function open(store) {
  const server = await startTestServer(store);
  const { db } = server.core;
  await db.transact((tx) => tx.run("CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, data BLOB)"));
  return {
    db,
    insert: (tx, id, name = "") => tx.run("INSERT INTO items (id, name) VALUES (?, ?)", id, name),
    ids: async () => (await db.all("SELECT id FROM items ORDER BY id")).map(({ id }) => id),
    [Symbol.asyncDispose]: server.close,
  };
}

const statuses = async (promises) => (await Promise.allSettled(promises)).map(({ status }) => status);

describe.each(STORES)("transactions on %s", (store) => {
  test("one that fails leaves nothing, and its neighbours commit", async () => {
    await using t = await open(store);
    const committed = [];
    const attempt = (id) =>
      t.db.transact(async (tx) => {
        await t.insert(tx, id);
        tx.afterCommit(() => committed.push(id));
        if (id % 2) throw new Error("refused");
      });
    expect(await statuses([1, 2, 3, 4].map(attempt))).toEqual(["rejected", "fulfilled", "rejected", "fulfilled"]);
    expect(await t.ids()).toEqual([2, 4]);
    expect(committed.sort()).toEqual([2, 4]);
  });

  test("a write after the body has ended is refused", async () => {
    await using t = await open(store);
    let leaked: unknown;
    const failing = t.db.transact(async (tx) => {
      leaked = tx;
      throw new Error("refused");
    });
    await expect(failing).rejects.toThrow("refused");
    await expect(t.insert(leaked, 1)).rejects.toThrow("after its body had ended");
    expect(await t.ids()).toEqual([]);
  });

  test("a nested transaction throws instead of hanging", async () => {
    await using t = await open(store);
    const nested = t.db.transact(async (tx) => {
      await t.insert(tx, 1);
      await t.db.transact((inner) => t.insert(inner, 2));
    });
    await expect(nested).rejects.toThrow("inside a transaction's body");
    expect(await t.ids()).toEqual([]);
  });

  test("a read never sees a row that is then rolled back", async () => {
    await using t = await open(store);
    let ended = false;
    const doomed = t.db.transact(async (tx) => {
      for (let id = 0; id < 200; id++) await t.insert(tx, id);
      throw new Error("refused");
    });
    doomed.catch(() => {
      ended = true;
    });
    while (!ended) {
      expect(await t.ids()).toEqual([]);
      await new Promise(setImmediate);
    }
  });

  test("a body that swallows a SQL error is not reported as committed", async () => {
    await using t = await open(store);
    const swallowing = t.db.transact(async (tx) => {
      await t.insert(tx, 1);
      await t.insert(tx, 1).catch(() => {});
    });
    await expect(swallowing).rejects.toThrow(/unique/i);
    expect(await t.ids()).toEqual([]);
  });

  test("a savepoint undoes its own writes and callbacks only", async () => {
    await using t = await open(store);
    const called = [];
    await t.db.transact(async (tx) => {
      await t.insert(tx, 1);
      const part = tx.savepoint(async () => {
        tx.afterCommit(() => called.push("undone"));
        await t.insert(tx, 2);
        await t.insert(tx, 1);
      });
      await part.catch(() => tx.afterCommit(() => called.push("kept")));
      await t.insert(tx, 3);
    });
    expect(await t.ids()).toEqual([1, 3]);
    expect(called).toEqual(["kept"]);
  });

  test("a restart runs the body again, even when the body catches it", async () => {
    await using t = await open(store);
    let prepared = false;
    await t.db.transact(async (tx) => {
      await t.insert(tx, prepared ? 2 : 1);
      const prepare = async () => {
        await t.ids();
        prepared = true;
      };
      if (!prepared) await tx.savepoint(async () => tx.restartAfter(prepare)).catch(() => {});
    });
    expect(await t.ids()).toEqual([2]);
  });

  test("any text and bytes come back as they went in, and text sorts by its bytes", async () => {
    await using t = await open(store);
    const types = { id: "INTEGER", name: "TEXT", data: "BLOB" };
    const names = ["B", "NULL", "a\0b", "a\uffff0", "z'\"\\{,}?", "é😀"];
    const rows = names.map((name, id) => ({ id: 2 ** 40 + id, name, data: id ? Buffer.from([0, id, 255]) : null }));
    await t.db.transact(async (tx) => {
      await tx.runBulk(
        bulkInsert("items", types),
        rows.map((row) => ({ ...row, name: "" })),
      );
      await tx.runBulk(bulkUpdate("items", types, ["id"]), rows);
    });
    expect(await t.db.all("SELECT * FROM items WHERE name = ANY(?) ORDER BY name LIMIT ?", names, 10)).toEqual(rows);
  });

  test("coalesced calls share a transaction, and a bad item fails alone", async () => {
    await using t = await open(store);
    const sizes = [];
    const add = coalesce(t.db, async (tx, ids) => {
      sizes.push(ids.length);
      for (const id of ids) await t.insert(tx, id);
      return ids.map((id) => id * 10);
    });
    expect(await Promise.all([1, 2, 3].map((id) => add(id)))).toEqual([10, 20, 30]);
    expect(sizes).toEqual([3]);
    expect(await statuses([4, 1, 5].map((id) => add(id)))).toEqual(["fulfilled", "rejected", "fulfilled"]);
    expect(await t.ids()).toEqual([1, 2, 3, 4, 5]);
  });

  test("coalesced bodies each commit once, also where they take long or one of them fails", async () => {
    await using t = await open(store);
    const transact = coalesceBodies(t.db);
    const committed = [];
    let nowMs = performance.now();
    using _slow = vi.spyOn(performance, "now").mockImplementation(() => (nowMs += 1));
    const attempt = (id) =>
      transact(async (tx) => {
        await t.insert(tx, id);
        tx.afterCommit(() => committed.push(id));
        if (id === 12) throw new Error("refused");
      });
    const ids = Array.from({ length: 20 }, (_, id) => id);
    const others = ids.filter((id) => id !== 12);
    expect(await statuses(ids.map(attempt))).toEqual(ids.map((id) => (id === 12 ? "rejected" : "fulfilled")));
    expect(await t.ids()).toEqual(others);
    expect(committed.sort((a, b) => a - b)).toEqual(others);
  });

  test("migrations run once each, and data from a newer version is refused", async () => {
    await using t = await open(store);
    const steps = [["INSERT INTO items (id) VALUES (1)"], [(tx) => t.insert(tx, 2)]];
    const upTo = (count) => migrate(t.db, [...COMPONENTS, { name: "items", migrations: steps.slice(0, count) }]);
    await upTo(1);
    await Promise.all([upTo(2), upTo(2)]);
    expect(await t.ids()).toEqual([1, 2]);
    await expect(upTo(1)).rejects.toMatchObject({ code: "DATA_TOO_NEW" });
  });
});

describe("SQLite", () => {
  test("on a full disk, exactly the transactions that report success are stored", async () => {
    await using t = await open("sqlite");
    const { page_count } = await t.db.get("PRAGMA page_count");
    await t.db.get(`PRAGMA max_page_count = ${page_count + 4}`);
    const sizes = [1, 1_000_000, 1, 1];
    const results = await statuses(sizes.map((size, id) => t.db.transact((tx) => t.insert(tx, id, "x".repeat(size)))));
    expect(results[1]).toBe("rejected");
    expect(await t.ids()).toEqual(results.flatMap((status, id) => (status === "fulfilled" ? [id] : [])));
    await t.db.transact((tx) => t.insert(tx, 9));
    expect(await t.ids()).toContain(9);
  });

  test("a body that waits for the outside world fails, and holds up nobody", async () => {
    await using t = await open("sqlite");
    const waiting = t.db.transact(async (tx) => {
      await t.insert(tx, 1);
      await sleep(1);
    });
    expect(await statuses([waiting, t.db.transact((tx) => t.insert(tx, 2))])).toEqual(["rejected", "fulfilled"]);
    expect(await t.ids()).toEqual([2]);
  });
});

describe.runIf(HAS_POSTGRES)("PostgreSQL", () => {
  test("a deadlock is retried", async () => {
    await using t = await open("postgres");
    let holding = 0;
    const cross = (first, second, id) =>
      t.db.transact(async (tx) => {
        await tx.run("SET LOCAL deadlock_timeout = '10ms'");
        await tx.lock(first);
        for (holding++; holding < 2; ) await tx.get("SELECT 1");
        await tx.lock(second);
        await t.insert(tx, id);
      });
    await Promise.all([cross("a", "b", 1), cross("b", "a", 2)]);
    expect(holding).toBeGreaterThan(2);
    expect(await t.ids()).toEqual([1, 2]);
  });
});
