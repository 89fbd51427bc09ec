import { SQS } from "@aws-sdk/client-sqs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { DAY_MS } from "../../src/core/time/clock.ts";
import { STORES, startTestServer } from "../support/server.ts";

const OK = { action: "work", resource: "arn:aws:sqs:us-east-1:000000000000:q", outcome: "ok" };
const FAILED = { ...OK, outcome: "failed", error: "Boom", reason: "It broke." };
const actionsOf = (trace) => trace.steps.map(({ action }) => action);

afterEach(() => vi.restoreAllMocks());

describe.each(STORES)("traces on %s", (store) => {
  test("a request is found by its trace, request and message ID and by its text, also after a restart", async () => {
    await using server = await startTestServer(store);
    const sqs = server.client(SQS);
    let header = "";
    sqs.middlewareStack.add(
      (next) => async (request) => {
        const reply = await next(request);
        header = reply.response.headers["x-amzn-trace-id"];
        return reply;
      },
      { step: "build" },
    );
    const { QueueUrl } = await sqs.createQueue({ QueueName: "q" });
    await sqs.sendMessage({ QueueUrl, MessageBody: "another 100 order_7" });
    const sent = await sqs.sendMessage({ QueueUrl, MessageBody: "100% order_7" });
    expect(await server.traces()).toHaveLength(2);
    await server.restart();
    for (const contains of [header, header.slice(5), sent.MessageId, sent.$metadata.requestId, "100% order_7"]) {
      expect(await server.traces({ contains })).toMatchObject([
        {
          id: header.slice(5),
          failed: false,
          cut: false,
          steps: [{ ...OK, action: "sqs:SendMessage", payload: "100% order_7" }],
        },
      ]);
    }
    expect(await server.traces({ contains: "' OR 1=1 --\0" })).toEqual([]);
    expect(await server.traces({ failed: true })).toEqual([]);
  });

  test("a batch and all that it sets off belong to the trace of each of its messages", async () => {
    await using server = await startTestServer(store);
    const { tracer } = server.core;
    const [a, b] = ["a-1", "b-2"].map((payload) =>
      tracer.note(undefined, { ...OK, action: `send ${payload}`, payload }),
    );
    const batch = tracer.begin(a, { ...OK, action: "batch" }, [b]);
    tracer.note(batch.trace, { ...FAILED, action: "call" });
    batch.end(OK);
    tracer.note(a, { ...OK, action: "only a" });
    const [second] = await server.traces({ contains: "b-2" });
    expect(actionsOf(second)).toEqual(["send b-2", "batch", "call"]);
    expect(second.failed).toBe(true);
    expect(actionsOf((await server.traces({ contains: "a-1" }))[0])).toEqual(["send a-1", "batch", "call", "only a"]);
    expect(await server.traces({ failed: true })).toHaveLength(2);
  });

  test("a step whose transaction rolls back is not recorded", async () => {
    await using server = await startTestServer(store);
    const undone = server.core.db.transact(async (tx) => {
      server.core.tracer.note(undefined, FAILED, tx);
      throw new Error("undone");
    });
    await expect(undone).rejects.toThrow("undone");
    expect(await server.failures()).toEqual([]);
  });

  test("beyond 200 traces a second a sample is kept, and every failure", async () => {
    await using server = await startTestServer(store);
    const now = vi.spyOn(performance, "now");
    const beginAt = (nowMs) => {
      now.mockReturnValue(nowMs);
      return server.core.tracer.note(undefined, OK);
    };
    // One in each millisecond, of which the first 200 are kept and then one in 20. A second later, all are kept again.
    const traces = Array.from({ length: 1000 }, (_, count) => beginAt(count));
    for (let count = 0; count < 5; count++) beginAt(2000);
    now.mockRestore();
    for (const trace of traces.slice(300, 310)) server.core.tracer.note(trace, FAILED);
    expect(await server.traces({ limit: 1000 })).toHaveLength(200 + 40 + 5 + 10);
    expect(await server.traces({ failed: true })).toMatchObject(Array(10).fill({ sampledOut: true, failed: true }));
    expect((await server.failures())[0]).toMatchObject({ resource: OK.resource, error: "Boom: It broke." });
    expect(server.logLines.filter((line) => line.includes("Boom"))).toEqual([
      expect.stringMatching(/sqs q: Boom\. It broke\. \(millrace trace 1-\w{8}-\w{24}\)/),
    ]);
    await server.core.tracer.close();
    expect(server.logLines.at(-1)).toContain("sqs q: Boom, 9 more times");
  });

  test("old steps are dropped, and what is left of their trace says so", async () => {
    await using server = await startTestServer(store);
    const { tracer } = server.core;
    const trace = tracer.note(undefined, { ...OK, action: "old" });
    tracer.note(undefined, FAILED);
    await server.clock.advance({ days: 30 });
    expect(await server.traces()).toHaveLength(2);
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + 8 * DAY_MS);
    tracer.note(trace, { ...OK, action: "new" });
    expect(await server.traces()).toMatchObject([{ cut: true, steps: [{ action: "new" }] }]);
  });

  test("a trace with too many steps is cut, and keeps its failure", async () => {
    await using server = await startTestServer(store);
    const { tracer } = server.core;
    const trace = tracer.note(undefined, OK);
    for (let count = 0; count < 3000; count++) tracer.note(trace, OK);
    tracer.note(trace, FAILED);
    const [found] = await server.traces();
    expect(found).toMatchObject({ cut: true, failed: true });
    expect(found.steps).toHaveLength(1000);
  });
});

test("the store keeps the latest 30,000 steps, and failures apart from them", async () => {
  await using server = await startTestServer();
  const { tracer, db } = server.core;
  const trace = tracer.note(undefined, FAILED);
  for (let round = 0; round < 13; round++) {
    for (let count = 0; count < 2400; count++) tracer.note(trace, OK);
    await tracer.flush();
  }
  expect(await db.get("SELECT COUNT(*) AS count FROM trace_steps")).toEqual({ count: 30_001 });
  expect(await server.failures()).toHaveLength(1);
});
