// These tests share one server and one tab, as starting them costs more than the tests do.
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { Scheduler } from "@aws-sdk/client-scheduler";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { application } from "../metrics/application.ts";
import { HAS_CHROMIUM, ROLE, useConsole } from "./browser.ts";

describe.runIf(HAS_CHROMIUM)("the console", () => {
  const start = useConsole("sqlite");
  let ui: Awaited<ReturnType<typeof start>>;
  let app: ReturnType<typeof application>;
  beforeAll(async () => {
    ui = await start();
    app = application(ui.server);
  }, 240_000);
  afterAll(() => ui?.[Symbol.asyncDispose]());

  const link = (name, within = ui.page) => within.getByRole("link", { name, exact: true });
  const state = (name) => ui.page.getByRole("region", { name: "Workflow graph" }).getByRole("button", { name });
  async function chooseRange(fromMs, toMs) {
    await ui.page.getByRole("button", { name: /All time/ }).click();
    await ui.page.getByRole("option", { name: "Exact range" }).click();
    await ui.page.getByRole("textbox", { name: "From" }).fill("2030-02-31 08:00");
    await ui.button("Apply").click();
    await ui.see("Enter a time such as");
    await ui.page.getByRole("textbox", { name: "From" }).fill(new Date(fromMs).toISOString());
    await ui.page.getByRole("textbox", { name: "To" }).fill(new Date(toMs).toISOString());
    await ui.button("Apply").click();
  }

  test("counts a Map's failed iterations and opens one, or leads to a failed child", async () => {
    await app.createQueue("good");
    const Parameters = { "QueueUrl.$": "$", MessageBody: "hello" };
    const States = { Send: { Type: "Task", Resource: "arn:aws:states:::sqs:sendMessage", Parameters, End: true } };
    // The bad one is last: on a busy machine, an earlier failure could end the Map before the others have begun.
    const input = JSON.stringify(["good", "good", "good", "good", "good", "bad"]);
    for (const ProcessorConfig of [{ Mode: "INLINE" }, { Mode: "DISTRIBUTED", ExecutionType: "STANDARD" }]) {
      const map = { Type: "Map", ItemProcessor: { ProcessorConfig, StartAt: "Send", States } };
      const machine = await app.createMachine(ProcessorConfig.Mode, "STANDARD", [map]);
      await app.sfn.startExecution({ ...machine, name: "run", input });
    }
    await ui.server.clock.advance({ minutes: 1 });
    await ui.open("workflows/INLINE/executions/run");
    await state("Send Task Failed 1 of 6").click();
    await ui.see(/Entered at .*, iteration 6/);

    await ui.open("workflows/DISTRIBUTED/executions/run");
    await state("Send Task in child executions").click();
    await ui.see("1 of 6");
    await link("Open a failed child").click();
    await state("Send Task Failed").waitFor();
  });

  test("changes a stream's retention and shards, and finds a record by time, and its trace", async () => {
    const stream = await app.createStream("clicks", 1);
    const startMs = ui.server.clock.nowMs();
    for (const text of ["early", "wanted", "late"]) {
      await app.kinesis.putRecord({ ...stream, PartitionKey: "key", Data: Buffer.from(text) });
      await ui.server.clock.advance({ seconds: 1 });
    }
    await ui.open("streams/clicks/records");
    await ui.row("late").waitFor();
    await chooseRange(startMs + 1, startMs + 1000);
    await ui.row("early").waitFor({ state: "detached" });
    await ui.row("wanted").waitFor();
    expect(await ui.row("late").count()).toBe(0);
    await link("Trace", ui.row("wanted")).click();
    await ui.row("kinesis:PutRecord").waitFor();
    await ui.page.goBack();

    await ui.tab("Shards");
    for (const hours of ["48", "30"]) {
      await ui.submit("Edit retention", { Retention: hours });
      await ui.see(`${hours} h`);
    }
    await ui.submit("Split", { Percent: "25" }, "Split");
    await ui.see("25% of keys");
    await ui.submit("Merge", {}, "Merge", ui.row("shardId-000000000002"));
    await ui.row("shardId-000000000003", "Open").waitFor();
    expect((await app.kinesis.listShards(stream)).Shards[2].HashKeyRange.StartingHashKey).toBe(String(2n ** 126n));
  });

  test("shows one invocation's bare lines from its trace, and no projection once the function is deleted", async () => {
    await app.createFunction("print", 'process.stdout.write(event + " line\\n");', { MemorySize: 1769 });
    for (const word of ["before", "chosen", "after"]) {
      await app.lambda.invoke({ FunctionName: "print", Payload: JSON.stringify(word) });
    }
    const [{ id }] = await ui.server.traces({ contains: "chosen" });
    await ui.open(`traces/${id}`);
    await link("Logs", ui.page.getByRole("table")).click();
    await ui.row("chosen line").waitFor();
    expect(await ui.row(/(before|after) line/).count()).toBe(0);

    await app.lambda.deleteFunction({ FunctionName: "print" });
    await ui.open("cost");
    await ui.row("print (deleted)", "Requests: 3", "$0.20 per million", "$0.00").waitFor();
  });

  test("finds a schedule by a part of its name, with its next run", async () => {
    await ui.server.client(Scheduler).createSchedule({
      Name: "YearlyReport",
      ScheduleExpression: "at(2099-06-15T12:00:00)",
      FlexibleTimeWindow: { Mode: "OFF" },
      Target: { Arn: "arn:aws:sqs:us-east-1:000000000000:good", RoleArn: ROLE },
    });
    await ui.open("schedules?search=report");
    await ui.row("YearlyReport", "2099-06-1").waitFor();
  });

  test("searches logs in an exact range, and tails them past a bad pattern and a restart", async () => {
    const logs = ui.server.client(CloudWatchLogs);
    const place = { logGroupName: "app", logStreamName: "main" };
    await logs.createLogGroup(place);
    await logs.createLogStream(place);
    const write = (message, timestamp = ui.server.clock.nowMs()) =>
      logs.putLogEvents({ ...place, logEvents: [{ message, timestamp }] });
    const startMs = ui.server.clock.nowMs() - 10;
    for (const [index, text] of ["early", "wanted", "late"].entries()) await write(text, startMs + index);
    await ui.open("logs/app");
    await ui.row("late").waitFor();
    await chooseRange(startMs + 1, startMs + 1);
    await ui.row("early").waitFor({ state: "detached" });
    await ui.row("wanted").waitFor();
    expect(await ui.row("late").count()).toBe(0);

    await ui.tab("Live tail");
    for (const [pattern, result] of [
      ["{ $.", "Change the pattern"],
      ["ERROR", "Listening"],
    ]) {
      await ui.page.getByRole("searchbox", { name: "Filter pattern" }).fill(pattern);
      await ui.page.keyboard.press("Enter");
      await ui.see(result);
    }
    await ui.server.restart();
    await ui.see("Listening again");
    await write("ERROR after the restart");
    await ui.row("ERROR after the restart").waitFor();
  });
});
