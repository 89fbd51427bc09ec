// The three guarantees, shown by stopping the server after each of a payment workflow's commits in turn.
import { Lambda } from "@aws-sdk/client-lambda";
import { SFN } from "@aws-sdk/client-sfn";
import { describe, expect, test, vi } from "vitest";
import { spawnServer } from "../support/command.ts";
import { STORES } from "../support/server.ts";
import { createStore } from "../support/stores.ts";
import { zipOf } from "../support/zip.ts";
import { chain, ROLE, startWorkflows, task } from "./support.ts";

/**
 * Lists the commits, and stops the server at the one named `point`: it reaches the disk, but nothing in the server hears
 * of it or runs after it. A commit is named by its code and its turn, since background work would upset a plain count.
 */
function crashAt({ core: { db, log } }, point) {
  const transact = db.transact.bind(db);
  let isSet = true;
  const remove = () => {
    isSet = false;
    delete db.transact;
  };
  const trap = { sprung: false, points: [], remove };
  const turns = new Map();
  trap.springs = new Promise((spring) => {
    db.transact = async (body, outer) => {
      if (outer) return transact(body, outer);
      if (trap.sprung) throw new Error("crashed");
      const result = await transact(body);
      if (!isSet) return result;
      const code = String(body);
      turns.set(code, (turns.get(code) ?? 0) + 1);
      trap.points.push(`${turns.get(code)} ${code}`);
      if (!trap.sprung && trap.points.at(-1) !== point) return result;
      trap.sprung = true;
      log.silence();
      spring();
      throw new Error("crashed");
    };
  });
  return trap;
}

/** Starts an order for each commit point, crashes there and restarts. Gives what each order came to. */
async function crashEverywhere(store, type, start) {
  const charges = [];
  await using aws = await startWorkflows(store, { handlers: { charge: (order) => charges.push(order) } });
  const [reserved, shipped, log] = [
    await aws.createQueue("reserved"),
    await aws.createQueue("shipped"),
    await aws.createLog(),
  ];
  const send = ({ QueueUrl }) => task("sqs:sendMessage", { QueueUrl, "MessageBody.$": "$" }, { ResultPath: null });
  const shipping = await aws.create(chain({ Send: send(shipped) }));
  await aws.createTable("counts");
  const counter = { TableName: "counts", Key: { id: { S: "orders" } } };
  const addOne = { ...counter, UpdateExpression: "ADD n :one", ExpressionAttributeValues: { ":one": { N: "1" } } };
  const takeCount = async () =>
    Number((await aws.call("dynamodb", "DeleteItem", { ...counter, ReturnValues: "ALL_OLD" })).Attributes?.n.N ?? 0);
  const definition = chain({
    Count: task("dynamodb:updateItem", addOne, { ResultPath: null }),
    Reserve: send(reserved),
    Charge: task(await aws.createFunction("charge"), undefined, { ResultPath: null }),
    CountAgain: task("aws-sdk:dynamodb:updateItem", addOne, { ResultPath: null }),
    Ship: task(type === "STANDARD" ? "states:startExecution.sync" : "states:startExecution", {
      StateMachineArn: shipping,
      "Input.$": "States.JsonToString($)",
    }),
  });
  const stateMachineArn = await aws.create(definition, { type, loggingConfiguration: log.loggingConfiguration });

  const orders = [];
  // The first order runs undisturbed, and shows which commit points there are.
  const points = [undefined];
  for (const [count, point] of points.entries()) {
    const name = `order-${count}`;
    await aws.idle();
    const trap = crashAt(aws, point);
    const reply = await start(aws.sfn, { stateMachineArn, name, input: JSON.stringify(name) }).catch(() => undefined);
    await Promise.race([trap.springs, aws.idle()]);
    if (trap.sprung) await aws.restart();
    else trap.remove();
    if (count === 0) points.push(...trap.points);
    await aws.clock.advance({ minutes: 1 });
    const executionArn = `${stateMachineArn.replace(":stateMachine:", ":execution:")}:${name}`;
    const counts = {
      counted: await takeCount(),
      reserved: (await reserved.take()).length,
      charged: charges.splice(0).length,
      shipped: (await shipped.take()).length,
    };
    // Some commits come by a timer, and may come before the order is stored. Nothing was promised for such an order.
    const wasStored = async () =>
      type === "STANDARD"
        ? (await aws.sfn.listExecutions({ stateMachineArn })).executions.some((one) => one.name === name)
        : counts.counted > 0;
    if (!reply && !(await wasStored())) continue;
    orders.push({
      ...counts,
      acknowledged: reply !== undefined,
      logged: (await log.read()).some(
        (event) => event.type === "ExecutionSucceeded" && event.execution_arn.includes(`:${name}:`),
      ),
      ...(type === "STANDARD" && {
        loggedIds: (await log.read())
          .filter((event) => event.execution_arn === executionArn)
          .map(({ id }) => Number(id)),
        execution: await aws.describe(executionArn),
        events: await aws.history(executionArn),
      }),
    });
  }
  return orders;
}

describe.each(STORES)("crashes on %s", (store) => {
  test("Standard does each step exactly once", async () => {
    const orders = await crashEverywhere(store, "STANDARD", (sfn, request) => sfn.startExecution(request));
    const whole = orders[0].events.map(({ type }) => type);
    for (const { execution, events, loggedIds, counted, reserved, charged, shipped } of orders) {
      expect(events.map(({ id }) => id)).toEqual(events.map((_, at) => at + 1));
      expect(loggedIds).toEqual(events.map(({ id }) => id));
      expect(counted).toBe(execution.status === "SUCCEEDED" ? 2 : 1);
      if (execution.status === "SUCCEEDED") {
        expect({ reserved, charged, shipped }).toEqual({ reserved: 1, charged: 1, shipped: 1 });
        expect(events.map(({ type }) => type)).toEqual(whole);
      } else {
        // The crash came between "dispatched" and the function's result.
        expect({ error: execution.error, reserved, shipped }).toEqual({
          error: "Lambda.Unknown",
          reserved: 1,
          shipped: 0,
        });
        expect(charged).toBeLessThanOrEqual(1);
      }
    }
    expect(orders.length).toBeGreaterThan(10);
    expect(orders.filter(({ execution }) => execution.error).length).toBeGreaterThan(0);
    expect(orders.filter(({ execution }) => execution.error).length).toBeLessThan(orders.length / 3);
  });

  test("Standard calls each of a line of functions at most once, and leaves no execution waiting", async () => {
    const calls = [];
    await using aws = await startWorkflows(store, { handlers: { step: (event) => calls.push(event) } });
    const arn = await aws.createFunction("step");
    const Step = task(arn, { "state.$": "$$.State.Name" });
    const stateMachineArn = await aws.create(chain({ A: Step, B: Step, C: Step }));
    const endings = new Set();
    const points = [undefined];
    for (const [count, point] of points.entries()) {
      // With a warm function and no name, a turn on SQLite dispatches its call itself.
      await aws.run(chain({ Warm: task(arn) }));
      calls.length = 0;
      const trap = crashAt(aws, point);
      await aws.sfn.startExecution({ stateMachineArn }).catch(() => {});
      await Promise.race([trap.springs, aws.idle()]);
      if (trap.sprung) await aws.restart();
      else trap.remove();
      if (count === 0) points.push(...trap.points);
      await aws.clock.advance({ minutes: 1 });
      const [newest] = (await aws.sfn.listExecutions({ stateMachineArn })).executions;
      const { status, error } = await aws.describe(newest.executionArn);
      const called = calls.map(({ state }) => state).join("");
      endings.add(error ?? status);
      expect(called).toMatch(/^(?:A|AB|ABC)?$/);
      if (!error && called) expect(called).toBe("ABC");
    }
    expect([...endings].sort()).toEqual(["Lambda.Unknown", "SUCCEEDED"]);
  });

  test("asynchronous Express runs at least once, from its start", async () => {
    const orders = await crashEverywhere(store, "EXPRESS", (sfn, request) => sfn.startExecution(request));
    for (const { reserved, charged, shipped, logged } of orders) {
      expect(Math.min(reserved, charged, shipped)).toBeGreaterThanOrEqual(1);
      expect(logged).toBe(true);
    }
    expect(orders.some(({ charged }) => charged === 2)).toBe(true);
  });

  test("synchronous Express runs at most once", async () => {
    const orders = await crashEverywhere(store, "EXPRESS", (sfn, request) => sfn.startSyncExecution(request));
    for (const { reserved, charged, shipped } of orders)
      expect(Math.max(reserved, charged, shipped)).toBeLessThanOrEqual(1);
    expect(orders).toContainEqual(expect.objectContaining({ reserved: 1, charged: 0, shipped: 0 }));
    expect(orders[0]).toMatchObject({ acknowledged: true, reserved: 1, charged: 1, shipped: 1 });
  });

  test.each(["STANDARD", "EXPRESS"])(
    "a graceful stop waits for a %s workflow's function, which is not called again",
    async (type) => {
      const finishers = [];
      const handlers = { charge: () => new Promise((finish) => finishers.push(finish)) };
      await using aws = await startWorkflows(store, { handlers });
      const queue = await aws.createQueue();
      const Send = task("sqs:sendMessage", { QueueUrl: queue.QueueUrl, "MessageBody.$": "$" });
      await aws.start(await aws.create(chain({ Charge: task(await aws.createFunction("charge")), Send }), { type }));
      await expect.poll(() => finishers.length, { timeout: 20_000 }).toBe(1);
      const drained = aws.drain();
      finishers[0]("paid");
      await drained;
      await aws.restart();
      expect(await queue.take()).toEqual(["paid"]);
      expect(finishers).toHaveLength(1);
    },
  );

  test("a task's timeout does not count the time for which its call was held up by a crash", async () => {
    await using aws = await startWorkflows(store, { handlers: { charge: () => "paid" } });
    const machine = await aws.create(
      chain({ Charge: task(await aws.createFunction("charge"), undefined, { TimeoutSeconds: 5 }) }),
    );
    await aws.drain();
    const arn = await aws.start(machine);
    await aws.clock.advance({ hours: 1 });
    await aws.restart();
    expect((await aws.describe(arn)).value).toBe("paid");
  });

  test("a function that outlasts the task's timeout fails the attempt, and its late result is ignored", async () => {
    const finishers = [];
    await using aws = await startWorkflows(store, {
      clock: "running",
      handlers: { slow: () => new Promise((finish) => finishers.push(finish)) },
    });
    const executionArn = await aws.start(
      await aws.create(chain({ Slow: task(await aws.createFunction("slow"), undefined, { TimeoutSeconds: 1 }) })),
    );
    await expect.poll(() => finishers.length, { timeout: 20_000 }).toBe(1);
    await expect
      .poll(async () => (await aws.sfn.describeExecution({ executionArn })).error, { timeout: 20_000 })
      .toBe("States.Timeout");
    finishers[0]("late");
    expect((await aws.types(executionArn)).slice(-2)).toEqual(["LambdaFunctionTimedOut", "ExecutionFailed"]);
  });

  test("a fault of the server during a task makes an asynchronous Express run start again", async () => {
    await using aws = await startWorkflows(store, { logLevel: "silent" });
    const queue = await aws.createQueue();
    const machine = await aws.create(
      chain({ Send: task("sqs:sendMessage", { QueueUrl: queue.QueueUrl, MessageBody: "kept" }) }),
      { type: "EXPRESS" },
    );
    const call = vi
      .spyOn(await aws.core.registry.operation("sqs", "SendMessage"), "run")
      .mockRejectedValueOnce(new Error("The database is away."));
    await aws.start(machine);
    await aws.clock.advance({ seconds: 5 });
    expect(call).toHaveBeenCalledTimes(2);
    expect(await queue.take()).toEqual(["kept"]);
  });

  test("a graceful stop does not wait for an Express Wait, and the run starts again", async () => {
    await using aws = await startWorkflows(store);
    const log = await aws.createLog();
    await aws.start(
      await aws.create(chain({ W: { Type: "Wait", Seconds: 60 } }), {
        type: "EXPRESS",
        loggingConfiguration: log.loggingConfiguration,
      }),
    );
    await aws.idle();
    await aws.drain();
    await aws.restart();
    await aws.clock.advance({ seconds: 60 });
    const types = (await log.read()).map(({ type }) => type).filter((type) => type.startsWith("Execution"));
    expect(types).toEqual(["ExecutionStarted", "ExecutionStarted", "ExecutionSucceeded"]);
  });

  test("after SIGKILL during a function, the attempt fails as unknown and Retry goes on", async () => {
    await using data = await createStore(store);
    const serve = () => spawnServer(["serve", "--port", "0", ...data.flags]);
    await using first = await serve();
    const handler =
      "exports.handler = async ({ attempt }) => { console.log('charging'); return attempt || new Promise((done) => setTimeout(done, 60000)); };";
    const { FunctionArn } = await new Lambda(first.clientConfig).createFunction({
      FunctionName: "charge",
      Code: { ZipFile: zipOf({ "index.js": handler }) },
      Role: ROLE,
      Runtime: "nodejs20.x",
      Handler: "index.handler",
      Timeout: 90,
    });
    const Charge = task(
      FunctionArn,
      { "attempt.$": "$$.State.RetryCount" },
      { Retry: [{ ErrorEquals: ["Lambda.Unknown"] }] },
    );
    const before = new SFN(first.clientConfig);
    const { stateMachineArn } = await before.createStateMachine({
      name: "pay",
      roleArn: ROLE,
      definition: JSON.stringify(chain({ Charge })),
    });
    const { executionArn } = await before.startExecution({ stateMachineArn });
    await expect.poll(() => first.output.stdout + first.output.stderr, { timeout: 20_000 }).toContain("charging");
    await first.kill();

    await using second = await serve();
    const after = new SFN(second.clientConfig);
    // On PostgreSQL the dead node's lease must run out first.
    await expect
      .poll(async () => (await after.describeExecution({ executionArn })).output, { timeout: 40_000, interval: 200 })
      .toBe("1");
  });
});
