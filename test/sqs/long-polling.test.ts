import { SQS } from "@aws-sdk/client-sqs";
import { describe, expect, test, vi } from "vitest";
import { asMillrace } from "../../src/core/calls/call.ts";
import { HAS_POSTGRES, STORES } from "../support/server.ts";
import { bodies, queueAt, range, redrivePolicy, startPolls, startSqs } from "./queues.ts";

const LONG = { WaitTimeSeconds: 20 };

describe.each(STORES)("long polls on %s", (store) => {
  test("a waiter wakes on a send, at the end of a delay or a timeout, and on a change of visibility", async () => {
    await using server = await startSqs(store);
    const queue = await server.createQueue("orders", { ReceiveMessageWaitTimeSeconds: "20" });
    async function wokenBy(cause) {
      const [answer] = await startPolls(server, 1, () => queue.receive());
      await cause();
      return answer;
    }
    const [sent] = await wokenBy(() => queue.send("now"));
    expect(bodies(await wokenBy(() => queue.hide(sent, 0)))).toEqual(["now"]);
    expect(bodies(await wokenBy(() => server.clock.advance({ seconds: 30 })))).toEqual(["now"]);
    const delayed = await wokenBy(async () => {
      await queue.send("later", { DelaySeconds: 5 });
      await server.clock.advance({ seconds: 5 });
    });
    expect(bodies(delayed)).toEqual(["later"]);
    expect(await queue.receive({ WaitTimeSeconds: 0 })).toEqual([]);
  });

  test("a waiter wakes when its FIFO group unlocks, and on a dead letter", async () => {
    await using server = await startSqs(store);
    const dead = await server.createQueue("dead.fifo");
    const queue = await server.createQueue("orders.fifo", redrivePolicy(dead, 1));
    await queue.fill(["1", "2"], { groupId: "g" });
    const [first] = await queue.receive({ MaxNumberOfMessages: 1 });
    const [next, letter] = await startPolls(server, 2, (index) => [queue, dead][index].receive(LONG));
    await queue.delete(first);
    const [second] = await next;
    expect(second.Body).toBe("2");
    await queue.hide(second, 0);
    await queue.receive();
    expect(bodies(await letter)).toEqual(["2"]);
  });

  test("a wait ends empty when its time is up, and with an error when the queue is deleted", async () => {
    await using server = await startSqs(store);
    const queue = await server.createQueue();
    expect(await queue.receive({ WaitTimeSeconds: 1 })).toEqual([]);
    const [answer] = await startPolls(server, 1, () => queue.receive(LONG).catch((error) => error.name));
    await server.sqs.deleteQueue({ QueueUrl: queue.QueueUrl });
    expect(await answer).toBe("QueueDoesNotExist");
  });

  test("one message makes one waiter try, and many messages reach all of them", async () => {
    await using server = await startSqs(store);
    const queue = await server.createQueue();
    const port = await server.core.registry.port("sqs");
    const answers = await startPolls(server, 40, () => queue.receive({ ...LONG, MaxNumberOfMessages: 1 }));
    const transactions = vi.spyOn(server.core.db, "transact");
    await queue.send("only");
    expect(bodies(await Promise.race(answers))).toEqual(["only"]);
    await server.idle();
    expect(transactions.mock.calls.length).toBeLessThan(5);
    expect(await port.depth(queue.arn)).toMatchObject({ visible: 0, inFlight: 1 });
    await queue.fill(range(39));
    expect(bodies((await Promise.all(answers)).flat()).sort()).toEqual([...range(39), "only"].sort());
  });

  test("after a wait, a long poll still finds a backlog, and the messages of the attempt that it repeats", async () => {
    await using server = await startSqs(store);
    const queue = await server.createQueue("orders.fifo");
    const attempt = { ...LONG, ReceiveRequestAttemptId: "first" };
    const [answer] = await startPolls(server, 1, () => queue.receive(attempt));
    await queue.fill(["1"], { groupId: "a" });
    expect(bodies(await answer)).toEqual(["1"]);

    expect(bodies(await queue.receive(attempt))).toEqual(["1"]);
    await queue.fill(range(12), { groupId: "b" });
    expect(await queue.receive(LONG)).toHaveLength(10);
  });

  test("a poller that hangs up takes no message", async () => {
    await using server = await startSqs(store);
    const queue = await server.createQueue();
    const caller = new AbortController();
    const [answer] = await startPolls(server, 1, () =>
      queue.receive(LONG, { abortSignal: caller.signal }).catch(String),
    );
    caller.abort();
    expect(await answer).toContain("AbortError");
    await queue.counts();
    await queue.send("kept");
    await server.idle();
    expect(await queue.receive()).toMatchObject([{ Body: "kept", Attributes: { ApproximateReceiveCount: "1" } }]);
  });

  test("a message goes back when its poller hangs up while it is being received", async () => {
    await using server = await startSqs(store);
    const queue = await server.createQueue();
    const { db } = server.core;
    const caller = new AbortController();
    const call = { region: "us-east-1", hangUp: () => caller.signal };
    const answer = server.call("sqs", "ReceiveMessage", { QueueUrl: queue.arn, ...LONG }, call);
    await server.idle();
    // The send's transaction comes first, and then the poller's.
    const transact = db.transact.bind(db);
    vi.spyOn(db, "transact")
      .mockImplementationOnce(transact)
      .mockImplementationOnce((body) => transact((tx) => body(tx).finally(() => caller.abort())));
    await queue.fill(["kept"]);
    expect(await answer).toEqual({});
    expect(await queue.receive()).toMatchObject([{ Body: "kept", Attributes: { ApproximateReceiveCount: "1" } }]);
  });
});

describe("long polls on SQLite", () => {
  async function deliver(server, tx, queue, texts) {
    const deliveries = texts.map((body) => ({ caller: asMillrace("us-east-1"), queueArn: queue.arn, body }));
    await (await server.core.registry.port("sqs")).deliver(tx, deliveries);
  }

  test("waiters take another service's messages in the commit that stores them", async () => {
    await using server = await startSqs("sqlite");
    const [{ db }, queue] = [server.core, await server.createQueue()];
    const answers = await startPolls(server, 3, () => queue.receive({ ...LONG, MaxNumberOfMessages: 1 }));
    await db.transact((tx) => deliver(server, tx, queue, range(4)));

    const stored = await db.all("SELECT receive_count FROM sqs_messages ORDER BY id");
    expect(stored.map((row) => row.receive_count)).toEqual([1, 1, 1, 0]);
    expect(bodies((await Promise.all(answers)).flat()).sort()).toEqual(range(3));
  });

  test("a waiter gets nothing of a send that is undone, and goes on waiting", async () => {
    await using server = await startSqs("sqlite");
    const [{ db }, queue] = [server.core, await server.createQueue()];
    const [answer] = await startPolls(server, 1, () => queue.receive(LONG));
    const failingSend = async (tx) => {
      await deliver(server, tx, queue, ["undone"]);
      throw new Error("no");
    };
    await expect(db.transact(failingSend)).rejects.toThrow("no");
    await db.transact((tx) => tx.savepoint(() => failingSend(tx)).catch(() => {}));
    await queue.send("kept");

    expect(bodies(await answer)).toEqual(["kept"]);
  });
});

describe.runIf(HAS_POSTGRES)("queues on two nodes", () => {
  async function startPair(name, attributes) {
    const server = await startSqs("postgres");
    const other = await server.addNode();
    const here = await server.createQueue(name, attributes);
    const there = queueAt(other, other.client(SQS), here.QueueUrl);
    return { server, other, here, there, [Symbol.asyncDispose]: () => other.close().then(server.close) };
  }

  test("a send on one wakes a poll on the other, even when the signal is lost", async () => {
    await using pair = await startPair();
    const { server, other, here, there } = pair;
    const [first] = await startPolls(other, 1, () => there.receive(LONG));
    await here.send("signalled");
    expect(bodies(await first)).toEqual(["signalled"]);

    const [second] = await startPolls(other, 1, () => there.receive(LONG));
    vi.spyOn(server.core.signals.relay, "send").mockImplementation(() => {});
    await here.send("unsignalled");
    other.core.signals.deliverMissed();
    expect(bodies(await second)).toEqual(["unsignalled"]);
  });

  test("a purge and a change of settings on one hold on the other at once", async () => {
    await using pair = await startPair();
    const { server, here, there } = pair;
    await there.send("purged");
    vi.spyOn(server.core.signals.relay, "send").mockImplementation(() => {});
    await server.sqs.purgeQueue({ QueueUrl: here.QueueUrl });
    await here.set({ DelaySeconds: "5" });
    await there.send("delayed");
    expect(await here.counts()).toEqual({ visible: 0, inFlight: 0, delayed: 1 });
  });

  test.each(["orders", "orders.fifo"])(
    "producers and consumers of %s on both handle each message once",
    async (name) => {
      await using pair = await startPair(name);
      const sides = [pair.here, pair.there];
      const handled = new Map(range(6, (group) => [`g${group}`, []]));
      let left = 6 * 25;
      const produce = async (MessageGroupId) => {
        for (let index = 0; index < 25; index++)
          await sides[index % 2].send(`${MessageGroupId} ${index}`, { MessageGroupId });
      };
      const consume = async (index) => {
        while (left > 0) {
          for (const message of await sides[index % 2].receive({ MaxNumberOfMessages: 3, WaitTimeSeconds: 1 })) {
            const [group, position] = message.Body.split(" ");
            handled.get(group).push(Number(position));
            await sides[(index + 1) % 2].delete(message);
            left--;
          }
        }
      };
      await Promise.all([...[...handled.keys()].map(produce), ...range(6, consume)]);
      for (const positions of handled.values()) {
        expect(name.endsWith(".fifo") ? positions : positions.sort((a, b) => a - b)).toEqual(range(25, Number));
      }
      expect(await pair.here.counts()).toEqual({ visible: 0, inFlight: 0, delayed: 0 });
    },
  );
});
