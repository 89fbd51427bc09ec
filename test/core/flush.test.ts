import { existsSync, fdatasyncSync, fstatSync, fsyncSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { SQS } from "@aws-sdk/client-sqs";
import { afterEach, expect, test, vi } from "vitest";
import { startMillrace } from "../../src/index.ts";
import { backUp } from "../../src/server/store-copy.ts";
import { startPolls, startSqs } from "../sqs/queues.ts";
import { createStore } from "../support/stores.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, fdatasyncSync: vi.fn(fs.fdatasyncSync), fsyncSync: vi.fn(fs.fsyncSync) };
});
afterEach(() => vi.resetAllMocks());

async function start(options) {
  const aws = await startMillrace({ ...options, clock: "manual", logLevel: "silent" });
  const sqs = new SQS({ ...aws.clientConfig, maxAttempts: 1 });
  const { QueueUrl } = await sqs.createQueue({ QueueName: "q" });
  await aws.idle();
  return Object.assign(aws, { sqs, QueueUrl });
}

test("a send is answered after SQLite's log is flushed", async () => {
  await using store = await createStore("sqlite");
  await using aws = await start(store.options);
  const log = join(store.options.data, "millrace.db-wal");
  const sizeBefore = statSync(log).size;
  const flushed = [];
  fdatasyncSync.mockImplementation((descriptor) => flushed.push(fstatSync(descriptor)));
  await aws.sqs.sendMessage({ QueueUrl: aws.QueueUrl, MessageBody: "a" });
  expect(flushed.at(-1).ino).toBe(statSync(log).ino);
  expect(flushed.at(-1).size).toBeGreaterThan(sizeBefore);
});

test("a send whose flush fails is not acknowledged, and neither is any later one", async () => {
  await using store = await createStore("sqlite");
  const aws = await start(store.options);
  const { sqs, QueueUrl } = aws;
  await sqs.sendMessage({ QueueUrl, MessageBody: "kept" });
  fdatasyncSync.mockImplementationOnce(() => {
    throw new Error("EIO");
  });
  for (const MessageBody of ["first", "second"]) {
    await expect(sqs.sendMessage({ QueueUrl, MessageBody })).rejects.toMatchObject({ $fault: "server" });
  }
  expect((await fetch(`${aws.endpoint}/_millrace/health`)).status).toBe(503);
  await aws.close();

  await using again = await start(store.options);
  expect((await again.sqs.receiveMessage({ QueueUrl: again.QueueUrl })).Messages).toMatchObject([{ Body: "kept" }]);
});

test("a long poll gets no message whose flush fails, and later ones report the outage", async () => {
  await using aws = await startSqs("sqlite");
  aws.core.log.silence();
  const { QueueUrl, fill } = await aws.createQueue();
  const poll = () => aws.sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 20 }).catch((error) => error.name);
  const [waiting] = await startPolls(aws, 1, poll);
  fdatasyncSync.mockImplementationOnce(() => {
    throw new Error("EIO");
  });
  await expect(fill(["lost"])).rejects.toMatchObject({ outage: "disk failing" });

  expect([await waiting, await poll()]).toEqual(["ServiceUnavailable", "ServiceUnavailable"]);
});

test("a backup is flushed before it gets its name, and its folders after", async () => {
  await using store = await createStore("sqlite");
  await using _running = await start(store.options);
  const folder = join(store.options.data, "copy");
  const file = join(folder, "millrace.db");
  const flushed = [];
  fsyncSync.mockImplementation((descriptor) => flushed.push([fstatSync(descriptor).ino, existsSync(file)]));
  backUp(store.options.data, folder);
  expect(flushed).toEqual([file, folder, dirname(folder)].map((path) => [statSync(path).ino, path !== file]));
});
