import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const ALL = ["test/**/*.test.ts"];

/**
 * These hold a browser or other programs against real timeouts, which a shared machine can miss. Only they get a second try
 * in CI. A test of a crash or a race never belongs here: its rare failure is the bug that it looks for.
 */
const TIMED = [
  "test/{bench,console,docs}/*.test.ts",
  "test/examples/{teaching,testing}.test.ts",
  "test/cost/commands.test.ts",
  "test/deploy/{builds,cdk,cdk-project,code}.test.ts",
  "test/lambda/{limits,node-runtime,other-runtimes,runtime-api}.test.ts",
  "test/logs/aws-cli.test.ts",
  "test/sqs/clients.test.ts",
];

/** What `npm run test:quick` leaves out besides: files that take more than a few seconds, or mock a module. */
const SLOW = [
  "test/{cluster,examples,fuzz,library,machine,torture,upgrade}/*.test.ts",
  "test/**/{crashes,equivalence,fuzz,machine-faults,model,resharding-order}.test.ts",
  "test/core/{flush,replies}.test.ts",
  "test/deploy/{commands,resources,sam,updates}.test.ts",
  "test/scheduler/templates.test.ts",
  "test/kinesis/limits.test.ts",
  "test/lambda/{concurrency,files}.test.ts",
  "test/s3/{objects,templates}.test.ts",
  "test/server/{command,overload}.test.ts",
];

/** These take two seconds or more. They run with their own service, as in `npm run test:quick -- sns`, but not with all. */
const LONGER = [
  "test/**/templates.test.ts",
  "test/{auto-scaling,cost,event-sources,permissions}/*.test.ts",
  "test/core/jobs.test.ts",
  "test/deploy/{api-cdk,safety}.test.ts",
  "test/durable/sdk.test.ts",
  "test/gateway/{integrations,vtl}.test.ts",
  "test/http-api/{both-kinds,http-api}.test.ts",
  "test/kinesis/{fan-out,records}.test.ts",
  "test/lambda/{api,async,extensions,sandbox,terminal,traces}.test.ts",
  "test/logs/events.test.ts",
  "test/sns/{http,queues}.test.ts",
  "test/step-functions/{executions,language,map-runs,memory}.test.ts",
  "test/traces/app.test.ts",
];

const common = {
  testTimeout: 60_000,
  hookTimeout: 60_000,
  env: { AWS_EC2_METADATA_DISABLED: "true", AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
};

export default defineConfig(({ mode }) => {
  const globalSetup = "test/support/global-setup.ts";
  // Tests spend much of their time waiting for other processes, so no core is kept free.
  const maxWorkers = availableParallelism();
  if (mode === "quick") {
    process.env.MILLRACE_TEST_STORES ??= "sqlite";
    // Loading the server and the SDK anew for each file would take longer than its tests.
    const workers = { isolate: false, maxWorkers };
    const namesFiles = process.argv.slice(process.argv.indexOf("quick") + 1).some((word) => !word.startsWith("-"));
    const exclude = [...TIMED, ...SLOW, ...(namesFiles ? [] : LONGER)];
    return { test: { ...common, ...workers, globalSetup, include: ALL, exclude } };
  }
  const projects = [
    { test: { ...common, name: "strict", include: ALL, exclude: TIMED } },
    { test: { ...common, name: "timed", include: TIMED, retry: process.env.CI ? 1 : 0 } },
  ];
  return { test: { globalSetup, maxWorkers, projects } };
});
