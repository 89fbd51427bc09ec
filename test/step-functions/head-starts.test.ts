// On SQLite, the turn that begins a task for a warm function also dispatches the call. All else must stay as on PostgreSQL.
import { describe, expect, test, vi } from "vitest";
import { STORES } from "../support/server.ts";
import { chain, startWorkflows, task } from "./support.ts";

/** A server with a warm function that records its events, and holds those that ask for it until `release`. */
async function startWithFunction(store) {
  const calls = [];
  const held = [];
  const work = (event) => {
    calls.push(event);
    return event.hold ? new Promise((resolve) => held.push(() => resolve(event))) : event;
  };
  const aws = await startWorkflows(store, { handlers: { work } });
  const arn = await aws.createFunction("work");
  await aws.lambda.putFunctionConcurrency({ FunctionName: "work", ReservedConcurrentExecutions: 1 });
  await aws.run(chain({ Warm: task(arn) }));
  calls.length = 0;
  return Object.assign(aws, {
    arn,
    calls,
    whenHeld: () => expect.poll(() => held.length).toBe(1),
    release: () => held.shift()(),
    async leftOver() {
      await aws.idle();
      const jobs = "SELECT kind AS name FROM jobs WHERE kind IN ('step-functions.call', 'step-functions.turn')";
      return aws.core.db.all(`${jobs} UNION ALL SELECT token FROM sfn_tasks`);
    },
  });
}

test("each of a line of warm functions is dispatched by the turn that begins its task", async () => {
  await using aws = await startWithFunction("sqlite");
  const direct = task(aws.arn);
  const invoke = task("lambda:invoke", { FunctionName: "work", "Payload.$": "$" }, { OutputPath: "$.Payload" });
  const machine = await aws.create(chain({ A: direct, B: invoke, C: direct }));
  await aws.idle();
  const starts = vi.spyOn(aws.core.jobs, "startWithCommit");
  const enqueue = vi.spyOn(aws.core.jobs, "enqueue");
  const executionArn = await aws.start(machine, { n: 1 });

  expect(await aws.describe(executionArn)).toMatchObject({ status: "SUCCEEDED", value: { n: 1 } });
  expect(aws.calls).toEqual(Array(3).fill({ n: 1 }));
  expect(starts.mock.calls.map(([, , , payload]) => payload.dispatchedBy)).toEqual(Array(3).fill(expect.any(String)));
  expect(enqueue.mock.calls.flatMap(([, kind, jobs]) => (kind === "step-functions.turn" ? jobs : []))).toEqual([]);
  expect(await aws.leftOver()).toEqual([]);
});

test("a start with a chosen name dispatches too, and its repeats take none of the function's concurrency", async () => {
  await using aws = await startWithFunction("sqlite");
  const start = { stateMachineArn: await aws.create(chain({ A: task(aws.arn) })), name: "once", input: '{"hold":1}' };
  await aws.idle();
  const starts = vi.spyOn(aws.core.jobs, "startWithCommit");
  const acquire = vi.spyOn(await aws.core.registry.port("lambda"), "acquire");
  const repeat = () => aws.call("step-functions", "StartExecution", start);
  const [{ executionArn }] = await Promise.all([repeat(), repeat(), repeat()]);
  await aws.whenHeld();
  await repeat();
  aws.release();

  expect((await aws.describe(executionArn)).status).toBe("SUCCEEDED");
  await expect(repeat()).rejects.toMatchObject({ name: "ExecutionAlreadyExists" });
  expect(starts.mock.calls.map(([, , , payload]) => payload.dispatchedBy)).toEqual([expect.any(String)]);
  expect(acquire).toHaveBeenCalledOnce();
});

test("the job of an earlier task's timeout does not outlast a line of functions", async () => {
  await using aws = await startWithFunction("sqlite");
  const limited = task(aws.arn, undefined, { TimeoutSeconds: 60 });

  expect((await aws.run(chain({ A: limited, B: task(aws.arn), C: limited, D: task(aws.arn) }))).status).toBe(
    "SUCCEEDED",
  );
  expect(await aws.leftOver()).toEqual([]);
});

test("a call whose job must wait in line after all is still made", async () => {
  await using aws = await startWithFunction("sqlite");
  const machine = await aws.create(chain({ A: task(aws.arn) }));
  vi.spyOn(aws.core.jobs, "startWithCommit").mockResolvedValue(false);

  expect((await aws.describe(await aws.start(machine))).status).toBe("SUCCEEDED");
  expect(aws.calls).toHaveLength(1);
  expect(await aws.leftOver()).toEqual([]);
});

describe.each(STORES)("a call of a warm function on %s", (store) => {
  test("a stop while it runs ends the execution, and the reply is dropped", async () => {
    await using aws = await startWithFunction(store);
    const executionArn = await aws.start(await aws.create(chain({ A: task(aws.arn), B: task(aws.arn) })), { hold: 1 });
    await aws.whenHeld();
    await aws.sfn.stopExecution({ executionArn });
    aws.release();

    expect((await aws.describe(executionArn)).status).toBe("ABORTED");
    expect((await aws.types(executionArn)).slice(-2)).toEqual(["LambdaFunctionStarted", "ExecutionAborted"]);
    expect(aws.calls).toHaveLength(1);
    expect(await aws.leftOver()).toEqual([]);
  });

  test("its reply counts, though another turn has committed meanwhile", async () => {
    await using aws = await startWithFunction(store);
    const executionArn = await aws.start(await aws.create(chain({ A: task(aws.arn) })), { hold: 1 });
    await aws.whenHeld();
    const { db, jobs } = aws.core;
    const running = () => db.get("SELECT id, turn FROM sfn_executions WHERE status = 'RUNNING'");
    const { id, turn } = await running();
    await db.transact((tx) => jobs.enqueue(tx, "step-functions.turn", [{ key: id, dueMs: 0, payload: null }]));
    await expect.poll(async () => (await running()).turn).toBe(turn + 1);
    aws.release();

    expect(await aws.describe(executionArn)).toMatchObject({ status: "SUCCEEDED", value: { hold: 1 } });
    expect(aws.calls).toHaveLength(1);
    expect(await aws.leftOver()).toEqual([]);
  });

  test("its task's timeout is due while it runs", async () => {
    await using aws = await startWithFunction(store);
    const machine = await aws.create(chain({ A: task(aws.arn, undefined, { TimeoutSeconds: 5 }) }));
    const { executionArn, startDate } = await aws.sfn.startExecution({ stateMachineArn: machine, input: '{"hold":1}' });
    await aws.whenHeld();
    const due = await aws.core.db.all("SELECT due_ms FROM jobs WHERE kind = 'step-functions.turn'");
    expect(due).toEqual([{ due_ms: startDate.getTime() + 5000 }]);
    aws.release();

    expect((await aws.describe(executionArn)).status).toBe("SUCCEEDED");
    expect(await aws.leftOver()).toEqual([]);
  });

  test("a throttle is its result, and is counted once", async () => {
    await using aws = await startWithFunction(store);
    const machine = await aws.create(chain({ A: task(aws.arn) }));
    await aws.start(machine, { hold: 1 });
    await aws.whenHeld();
    const executionArn = await aws.start(machine);
    await expect
      .poll(async () => (await aws.sfn.describeExecution({ executionArn })).error)
      .toBe("Lambda.TooManyRequestsException");
    aws.release();

    await aws.idle();
    const [{ steps }] = await aws.traces({ contains: executionArn });
    expect(steps.filter(({ action }) => action === "lambda:InvokeFunction")).toMatchObject([{ outcome: "refused" }]);
  });

  test("a branch that fails at once keeps its neighbour's from being made", async () => {
    await using aws = await startWithFunction(store);
    const Branches = [chain({ A: task(aws.arn) }), chain({ F: { Type: "Fail", Error: "No" } })];
    const Both = { Type: "Parallel", Branches, Catch: [{ ErrorEquals: ["No"], Next: "Later" }] };

    expect((await aws.run(chain({ Both, Later: { Type: "Wait", Seconds: 60 } }))).status).toBe("RUNNING");
    expect(aws.calls).toEqual([]);
  });

  test("a start that cannot be stored leaves the function's concurrency free", async () => {
    await using aws = await startWithFunction(store);
    const machine = await aws.create(chain({ A: task(aws.arn) }));
    await aws.describe(await aws.start(machine));
    const { db, log } = aws.core;
    log.silence();
    const failing = vi.spyOn(db, "transact").mockRejectedValue(new Error("no store"));
    await expect(aws.start(machine)).rejects.toMatchObject({ name: "InternalFailure" });
    failing.mockRestore();

    expect((await aws.describe(await aws.start(machine))).status).toBe("SUCCEEDED");
    expect(aws.calls).toHaveLength(2);
  });
});
