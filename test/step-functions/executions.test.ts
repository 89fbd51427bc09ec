import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { paginateGetExecutionHistory, paginateListExecutions } from "@aws-sdk/client-sfn";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { newName } from "../../src/services/step-functions/executions/ids.ts";
import { STORES } from "../support/server.ts";
import { temporaryFolder } from "../support/stores.ts";
import { chain, distributed, startWorkflows, task } from "./support.ts";

const wait = (Seconds) => ({ Type: "Wait", Seconds });
const answer = (Result) => chain({ Answer: { Type: "Pass", Result } });
const findQueue = (QueueName, more) => task("aws-sdk:sqs:getQueueUrl", { QueueName }, { ResultPath: null, ...more });

async function rowsLeft(aws) {
  const tables = ["executions", "history", "frames", "results", "tasks", "map_runs", "map_inputs"];
  const counts = await Promise.all(tables.map((table) => aws.core.db.get(`SELECT COUNT(*) AS n FROM sfn_${table}`)));
  return counts.reduce((sum, { n }) => sum + Number(n), 0);
}

test("the names of unnamed executions are UUIDs, in the order of their milliseconds", () => {
  const now = vi.spyOn(Date, "now");
  const names = [0, 15, 16, 999, 1000].map((ms) => {
    now.mockReturnValue(1_800_000_000_000 + ms);
    return newName();
  });
  now.mockRestore();

  for (const name of names) expect(name).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  expect(names.toSorted()).toEqual(names);
});

describe.each(STORES)("executions on %s", (store) => {
  test("a 364-day Wait completes, and a run past one year times out", async () => {
    await using aws = await startWorkflows(store);
    const [long, tooLong] = [
      await aws.start(await aws.create(chain({ W: wait(364 * 86_400) }))),
      await aws.start(await aws.create(chain({ W: wait(366 * 86_400) }))),
    ];
    await aws.clock.advance({ seconds: 364 * 86_400 - 1 });
    await aws.restart();
    expect((await aws.describe(long)).status).toBe("RUNNING");
    await aws.clock.advance({ seconds: 1 });
    expect((await aws.describe(long)).status).toBe("SUCCEEDED");
    expect((await aws.describe(tooLong)).status).toBe("RUNNING");
    await aws.clock.advance({ days: 1 });
    expect((await aws.describe(tooLong)).status).toBe("TIMED_OUT");
    expect((await aws.history(tooLong)).at(-1).executionTimedOutEventDetails).toEqual({ error: "States.Timeout" });
  });

  test("Express times out at five minutes, synchronous or not", async () => {
    await using aws = await startWorkflows(store);
    const log = await aws.createLog("FATAL");
    const stateMachineArn = await aws.create(chain({ W: wait(301) }), {
      type: "EXPRESS",
      loggingConfiguration: log.loggingConfiguration,
    });
    await aws.start(stateMachineArn);
    await aws.clock.advance({ seconds: 299 });
    expect(await log.read()).toEqual([]);
    await aws.clock.advance({ seconds: 1 });
    expect(await log.read()).toMatchObject([{ type: "ExecutionTimedOut" }]);

    const reply = await aws.whileTimePasses(aws.sfn.startSyncExecution({ stateMachineArn }), { minutes: 1 });
    expect(reply).toMatchObject({
      status: "TIMED_OUT",
      billingDetails: { billedDurationInMilliseconds: 300_000, billedMemoryUsedInMB: 64 },
    });
  });

  test("an execution is gone 90 days after it closed, and its name is free again", async () => {
    await using aws = await startWorkflows(store);
    const machine = await aws.create(
      chain({ W: wait(86_400), Each: distributed({ Fail: { Type: "Fail" } }, { MaxConcurrency: 1 }) }),
    );
    const executionArn = await aws.start(machine, [1, 2], { name: "once" });
    await aws.clock.advance({ seconds: 91 * 86_400 - 1 });
    expect((await aws.types(executionArn)).at(-1)).toBe("ExecutionFailed");
    await expect(aws.start(machine, [1, 2], { name: "once" })).rejects.toMatchObject({
      name: "ExecutionAlreadyExists",
    });
    await aws.clock.advance({ minutes: 1 });
    await expect(aws.history(executionArn)).rejects.toMatchObject({ name: "ExecutionDoesNotExist" });
    expect(await rowsLeft(aws)).toBe(0);
    expect(await aws.start(machine, [], { name: "once" })).toBe(executionArn);
  });

  test("simultaneous starts of one name make one execution", async () => {
    await using aws = await startWorkflows(store);
    const queue = await aws.createQueue();
    const machine = await aws.create(
      chain({ Send: task("sqs:sendMessage", { QueueUrl: queue.QueueUrl, MessageBody: "hi" }), W: wait(9) }),
    );
    const arns = await Promise.all(Array.from({ length: 10 }, () => aws.start(machine, {}, { name: "same" })));
    expect(new Set(arns).size).toBe(1);
    expect(await queue.take()).toEqual(["hi"]);
  });

  test("retries back off up to MaxDelaySeconds, and then Catch decides", async () => {
    await using aws = await startWorkflows(store);
    const Retry = [
      { ErrorEquals: ["Sqs.QueueDoesNotExistException"], IntervalSeconds: 2, BackoffRate: 3, MaxDelaySeconds: 10 },
    ];
    const arn = await aws.start(
      await aws.create(
        chain({
          Find: findQueue("none", { Retry, Catch: [{ ErrorEquals: ["States.ALL"], Next: "After" }] }),
          After: { Type: "Pass" },
        }),
      ),
    );
    await aws.clock.advance({ minutes: 1 });
    const times = (await aws.history(arn))
      .filter(({ type }) => type === "TaskScheduled")
      .map(({ timestamp }) => timestamp / 1000);
    expect(times.map((time) => Math.round(time - times[0]))).toEqual([0, 2, 8, 18]);
    expect((await aws.describe(arn)).value.Error).toBe("Sqs.QueueDoesNotExistException");
  });

  test("full jitter waits for a random part of the interval", async () => {
    await using aws = await startWorkflows(store);
    const Retry = [{ ErrorEquals: ["States.ALL"], IntervalSeconds: 100, MaxAttempts: 2, JitterStrategy: "FULL" }];
    const Branches = [chain({ No: { Type: "Fail", Error: "No" } })];
    const machine = await aws.create(chain({ Fork: { Type: "Parallel", Branches, Retry } }));
    const random = vi.spyOn(Math, "random").mockReturnValue(0.25);
    onTestFinished(() => random.mockRestore());
    const arn = await aws.start(machine);
    await aws.clock.advance({ minutes: 5 });
    const times = (await aws.history(arn))
      .filter(({ type }) => type === "ParallelStateStarted")
      .map(({ timestamp }) => timestamp / 1000);
    expect(times.map((time) => Math.round(time - times[0]))).toEqual([0, 25, 75]);
  });

  test("a retry may come at once, and a caught timeout has an empty cause", async () => {
    await using aws = await startWorkflows(store);
    const { QueueUrl, take } = await aws.createQueue();
    const Ask = task(
      "sqs:sendMessage.waitForTaskToken",
      { QueueUrl, "MessageBody.$": "$$.Task.Token" },
      {
        TimeoutSeconds: 5,
        Retry: [{ ErrorEquals: ["States.Timeout"], IntervalSeconds: 0, MaxAttempts: 1 }],
        Catch: [{ ErrorEquals: ["States.Timeout"], Next: "After" }],
      },
    );
    const arn = await aws.start(await aws.create(chain({ Ask, After: { Type: "Pass" } })));
    await aws.clock.advance({ seconds: 10 });
    expect((await aws.describe(arn)).value).toEqual({ Error: "States.Timeout", Cause: "" });
    expect(await take()).toHaveLength(2);
  });

  test("a failed iteration is recorded after the others are aborted", async () => {
    await using aws = await startWorkflows(store);
    const ItemProcessor = chain({ W: { Type: "Wait", SecondsPath: "$" }, No: { Type: "Fail" } });
    const arn = await aws.start(await aws.create(chain({ Each: { Type: "Map", ItemProcessor } })), [9, 1]);
    await aws.clock.advance({ seconds: 1 });
    expect((await aws.types(arn)).slice(-5)).toEqual([
      "MapIterationAborted",
      "WaitStateAborted",
      "MapIterationFailed",
      "MapStateFailed",
      "ExecutionFailed",
    ]);
  });

  test("the context's times leave out a fraction that is zero", async () => {
    await using aws = await startWorkflows(store);
    await aws.clock.advance({ milliseconds: 1000 - (aws.clock.nowMs() % 1000) });
    const { value } = await aws.run(chain({ A: { Type: "Pass", OutputPath: "$$.State.EnteredTime" } }));
    expect(value).toBe(`${new Date(aws.clock.nowMs()).toISOString().slice(0, 19)}Z`);
  });

  test("an inline Map runs at most 40 iterations at once, and keeps their order", async () => {
    await using aws = await startWorkflows(store);
    const items = Array.from({ length: 50 }, (_, at) => 60 - at);
    const arn = await aws.start(
      await aws.create(
        chain({ Each: { Type: "Map", ItemProcessor: chain({ W: { Type: "Wait", SecondsPath: "$" } }) } }),
      ),
      items,
    );
    expect((await aws.types(arn)).filter((type) => type === "WaitStateEntered")).toHaveLength(40);
    await aws.clock.advance({ minutes: 5 });
    expect((await aws.describe(arn)).value).toEqual(items);
  });

  test("a failed branch aborts the others", async () => {
    await using aws = await startWorkflows(store);
    const queue = await aws.createQueue();
    const Branches = [
      chain({ Slow: wait(9), Send: task("sqs:sendMessage", { QueueUrl: queue.QueueUrl, MessageBody: "late" }) }),
      chain({ Quick: wait(1), No: { Type: "Fail", Error: "No" } }),
    ];
    const arn = await aws.start(
      await aws.create(
        chain({
          Fork: { Type: "Parallel", Branches, Catch: [{ ErrorEquals: ["No"], Next: "After" }] },
          After: wait(60),
        }),
      ),
    );
    await aws.clock.advance({ minutes: 2 });
    expect(await aws.types(arn)).toEqual(
      expect.arrayContaining(["WaitStateAborted", "ParallelStateFailed", "ExecutionSucceeded"]),
    );
    expect(await queue.take()).toEqual([]);
  });

  test("history pages in both directions, with or without data", async () => {
    await using aws = await startWorkflows(store);
    const executionArn = await aws.start(
      await aws.create(chain(Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`W${at}`, wait(1)])))),
      { secret: 1 },
    );
    await aws.clock.advance({ minutes: 1 });
    const all = await aws.history(executionArn);
    expect(all.map(({ id }) => id)).toEqual(Array.from({ length: 26 }, (_, at) => at + 1));
    for (const reverseOrder of [false, true]) {
      const events = [];
      for await (const page of paginateGetExecutionHistory(
        { client: aws.sfn, pageSize: 19 },
        { executionArn, reverseOrder },
      ))
        events.push(...page.events);
      expect(events).toEqual(reverseOrder ? all.toReversed() : all);
    }
    expect(JSON.stringify(await aws.history(executionArn, { includeExecutionData: false }))).not.toContain("secret");
  });

  test("lists are newest first: running executions by their start, and the others by their stop", async () => {
    await using aws = await startWorkflows(store);
    const stateMachineArn = await aws.create(chain({ W: { Type: "Wait", SecondsPath: "$" } }));
    for (const [name, seconds] of Object.entries({ slow: 10, running: 99, quick: 1 })) {
      await aws.start(stateMachineArn, seconds, { name });
      await aws.clock.advance({ seconds: 1 });
    }
    await aws.clock.advance({ seconds: 20 });
    const names = async (more) => {
      const found = [];
      for await (const page of paginateListExecutions({ client: aws.sfn, pageSize: 1 }, { stateMachineArn, ...more }))
        found.push(...page.executions);
      return found.map(({ name }) => name);
    };
    expect(await names()).toEqual(["slow", "quick", "running"]);
    expect(await names({ statusFilter: "RUNNING" })).toEqual(["running"]);
  });

  test("a running execution keeps its definition, and an alias routes by weight", async () => {
    await using aws = await startWorkflows(store);
    const stateMachineArn = await aws.create(chain({ W: wait(1), Answer: { Type: "Pass", Result: 1 } }), {
      publish: true,
    });
    const old = await aws.start(stateMachineArn);
    await aws.sfn.updateStateMachine({ stateMachineArn, definition: JSON.stringify(answer(2)), publish: true });
    const routes = (first) =>
      [1, 2].map((n) => ({ stateMachineVersionArn: `${stateMachineArn}:${n}`, weight: n === 1 ? first : 100 - first }));
    const { stateMachineAliasArn } = await aws.sfn.createStateMachineAlias({
      name: "live",
      routingConfiguration: routes(0),
    });
    const second = await aws.start(stateMachineAliasArn);
    await aws.sfn.updateStateMachineAlias({ stateMachineAliasArn, routingConfiguration: routes(100) });
    const first = await aws.start(stateMachineAliasArn);
    await aws.clock.advance({ seconds: 1 });
    expect((await aws.describe(old)).value).toBe(1);
    expect(await aws.describe(first)).toMatchObject({
      value: 1,
      stateMachineAliasArn,
      stateMachineVersionArn: `${stateMachineArn}:1`,
    });
    expect((await aws.describe(second)).value).toBe(2);
    const listed = async (arn) =>
      (await aws.sfn.listExecutions({ stateMachineArn: arn })).executions.map(({ executionArn }) => executionArn);
    expect(await listed(`${stateMachineArn}:2`)).toEqual([second]);
    expect(await listed(stateMachineAliasArn)).toEqual([first, second]);
  });

  test("a stopped execution does nothing more, until it is redriven", async () => {
    await using aws = await startWorkflows(store);
    const executionArn = await aws.start(await aws.create(chain({ W: wait(10) })));
    await aws.sfn.stopExecution({ executionArn, error: "Cancelled", cause: "by the user" });
    await aws.clock.advance({ minutes: 1 });
    expect(await aws.describe(executionArn)).toMatchObject({
      status: "ABORTED",
      error: "Cancelled",
      cause: "by the user",
      redriveStatus: "REDRIVABLE",
    });
    await aws.sfn.redriveExecution({ executionArn });
    expect(await aws.describe(executionArn)).not.toHaveProperty("error");
    await aws.clock.advance({ seconds: 10 });
    expect(await aws.describe(executionArn)).toMatchObject({ status: "SUCCEEDED", redriveCount: 1 });
  });

  test("a redrive reruns only the iterations that did not succeed, from where they failed", async () => {
    await using aws = await startWorkflows(store);
    const queue = await aws.createQueue();
    const ItemProcessor = chain({
      Note: task("sqs:sendMessage", { QueueUrl: queue.QueueUrl, "MessageBody.$": "$" }, { ResultPath: null }),
      Find: task("aws-sdk:sqs:getQueueUrl", { "QueueName.$": "$" }, { ResultPath: null }),
    });
    const { executionArn, status } = await aws.run(chain({ Each: { Type: "Map", MaxConcurrency: 1, ItemProcessor } }), [
      "queue",
      "later",
      "queue",
    ]);
    expect([status, await queue.take()]).toEqual(["FAILED", ["queue", "later"]]);

    await aws.createQueue("later");
    await aws.restart();
    const redrive = () => aws.sfn.redriveExecution({ executionArn, clientToken: "again" });
    expect((await redrive()).redriveDate).toEqual((await redrive()).redriveDate);
    expect(await aws.describe(executionArn)).toMatchObject({ value: ["queue", "later", "queue"], redriveCount: 1 });
    expect(await queue.take()).toEqual(["queue"]);
    await expect(aws.sfn.redriveExecution({ executionArn })).rejects.toMatchObject({ name: "ExecutionNotRedrivable" });
  });

  test("a failure can be redriven for 14 days", async () => {
    await using aws = await startWorkflows(store);
    const { executionArn } = await aws.run(chain({ No: { Type: "Fail" } }));
    await aws.clock.advance({ days: 14 });
    await aws.sfn.redriveExecution({ executionArn });
    expect((await aws.types(executionArn)).slice(-3)).toEqual([
      "ExecutionRedriven",
      "FailStateEntered",
      "ExecutionFailed",
    ]);
    await aws.clock.advance({ days: 14, seconds: 1 });
    await expect(aws.sfn.redriveExecution({ executionArn })).rejects.toMatchObject({
      message: "Execution redrivable period exceeded",
    });
  });

  test("deleting a machine ends and removes its executions, and frees its name at once", async () => {
    await using aws = await startWorkflows(store);
    const stateMachineArn = await aws.create(chain({ Each: distributed({ W: wait(60) }, { MaxConcurrency: 2 }) }), {
      name: "orders",
    });
    await aws.start(stateMachineArn, [1, 2, 3], { name: "first" });
    await aws.idle();
    await aws.sfn.deleteStateMachine({ stateMachineArn });
    await expect(aws.start(stateMachineArn)).rejects.toMatchObject({ name: "StateMachineDoesNotExist" });
    await aws.create(answer(1), { name: "orders" });
    await aws.idle();
    expect(await rowsLeft(aws)).toBe(0);
    expect((await aws.describe(await aws.start(stateMachineArn, {}, { name: "first" }))).value).toBe(1);
  });

  test.each(["STANDARD", "EXPRESS"])("%s logs at the chosen level", async (type) => {
    await using aws = await startWorkflows(store);
    const logged = async (level, includeExecutionData) => {
      const { loggingConfiguration, read } = await aws.createLog(level, includeExecutionData);
      await aws.start(
        await aws.create(chain({ A: { Type: "Pass" }, No: { Type: "Fail", Error: "No" } }), {
          type,
          loggingConfiguration,
        }),
        { secret: 1 },
      );
      return read();
    };
    const types = (events) => events.map((event) => event.type);
    expect(await logged("OFF", true)).toEqual([]);
    expect(types(await logged("FATAL", true))).toEqual(["ExecutionFailed"]);
    expect(types(await logged("ERROR", true))).toEqual(["FailStateEntered", "ExecutionFailed"]);
    expect((await logged("ALL", true))[1]).toMatchObject({
      id: "2",
      previous_event_id: "0",
      details: { name: "A", input: '{"secret":1}' },
    });
    const withoutData = await logged("ALL", false);
    expect(withoutData).toHaveLength(5);
    expect(JSON.stringify(withoutData)).not.toContain("secret");
  });

  test("a Standard execution's log events outlive a crash right after its transition", async () => {
    await using aws = await startWorkflows(store);
    const { loggingConfiguration, read } = await aws.createLog("ALL");
    const stateMachineArn = await aws.create(chain({ A: { Type: "Pass" } }), { loggingConfiguration });
    await aws.sfn.startExecution({ stateMachineArn });
    await aws.restart();
    expect((await read()).map(({ type }) => type)).toEqual([
      "ExecutionStarted",
      "PassStateEntered",
      "PassStateExited",
      "ExecutionSucceeded",
    ]);
  });

  test("Standard is metered by transitions, and Express by runs, time and memory", async () => {
    await using aws = await startWorkflows(store);
    const definition = chain({
      W: wait(1),
      Find: findQueue("none", { Retry: [{ ErrorEquals: ["States.ALL"], MaxAttempts: 1 }] }),
    });
    const [standard, express] = [await aws.create(definition), await aws.create(definition, { type: "EXPRESS" })];
    await Promise.all([aws.start(standard), aws.start(express)]);
    await aws.clock.advance({ seconds: 5 });
    await aws.core.meter.flush();
    const points = await aws.core.db.all("SELECT name, dimensions, sum FROM meter_series");
    const sum = (name, arn) =>
      points
        .filter((one) => one.name === name && one.dimensions.includes(`"${arn}"`))
        .reduce((all, one) => all + one.sum, 0);
    // The start, two states, one retry and the end.
    expect([sum("StandardTransitions", standard), sum("StandardTransitions", express)]).toEqual([5, 0]);
    expect([sum("ExpressRuns", express), sum("ExpressGbSeconds", express)]).toEqual([1, 2 * 0.0625]);
    expect([
      sum("ExecutionsStarted", standard),
      sum("ExecutionsFailed", standard),
      sum("ExecutionTime", standard),
    ]).toEqual([1, 1, 2000]);
  });

  test("a test case of the mock file replaces tasks, and survives a restart", async () => {
    using folder = temporaryFolder();
    const sfnMockConfig = join(folder.path, "MockConfigFile.json");
    const file = {
      StateMachines: { Orders: { TestCases: { Flaky: { Charge: "FailTwice" }, Short: { Charge: "FailOnce" } } } },
      MockedResponses: {
        FailTwice: { "0-1": { Throw: { Error: "Busy", Cause: "down" } }, 2: { Return: { Payload: "paid" } } },
        FailOnce: { 0: { Throw: { Error: "Busy" } } },
      },
    };
    writeFileSync(sfnMockConfig, `\uFEFF${JSON.stringify(file, null, 2).replaceAll("\n", "\r\n")}`);
    await using aws = await startWorkflows(store, { sfnMockConfig });
    const machine = await aws.create(
      chain({ Charge: task("ecs:runTask.sync", {}, { Retry: [{ ErrorEquals: ["Busy"] }] }) }),
      { name: "Orders" },
    );
    const [flaky, short] = [await aws.start(`${machine}#Flaky`), await aws.start(`${machine}#Short`)];
    await aws.restart();
    await aws.clock.advance({ seconds: 10 });
    expect((await aws.describe(flaky)).value).toEqual({ Payload: "paid" });
    expect((await aws.describe(short)).error).toBe("States.Runtime");
    await expect(aws.start(`${machine}#Nope`)).rejects.toMatchObject({ name: "ValidationException" });
    expect((await aws.describe(await aws.start(machine))).cause).toContain("--sfn-mock-config");
  });
});
