import type * as Api from "@aws-sdk/client-sfn";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Context, Serves } from "../context.ts";
import { newName } from "../executions/ids.ts";
import { executionArn, type Launch } from "../executions/launch.ts";
import { expressBilling } from "../executions/metering.ts";
import { readMocks } from "../executions/mocks.ts";
import { traceStart } from "../executions/tracing.ts";
import { runAtOnce } from "../express/at-once.ts";
import { runExpress } from "../express/run.ts";
import type { Json } from "../language/json.ts";
import type { Revision } from "../machines/revisions.ts";
import { chooseRevision } from "../machines/routing.ts";
import { checkName } from "../requests/arns.ts";
import { includesData, readPayload } from "../requests/checks.ts";
import { invalid, noMachine, wrongType } from "../requests/errors.ts";
import { withHeadStart } from "../standard/head-start.ts";
import { firstTurn, STEPS_PER_TURN } from "../standard/turn.ts";
import { findExecution } from "../store/executions.ts";

async function readStart(
  context: Context,
  request: Input<Api.StartExecutionInput>,
  call: Call,
): Promise<{ revision: Revision; launch: Launch; input: Json }> {
  const { name = newName(), input: text = "{}", traceHeader } = request;
  if (request.name !== undefined) checkName(name);
  if (traceHeader !== undefined)
    checkConstraints([["traceHeader", traceHeader, { max: 256, pattern: /^(?:\p{ASCII}*)$/u }]]);
  const [machineArn = "", testCase] = request.stateMachineArn.split("#");
  const { revision, versionArn, aliasArn } = await chooseRevision(context, machineArn, call);
  const input = readPayload(text, "input");
  if (testCase !== undefined && call.tx) throw invalid("A workflow cannot start a mocked test case.");
  const mocks =
    testCase === undefined ? undefined : await readMocks(context.config.sfnMockConfig, revision.name, testCase);
  const { type } = revision;
  const arn = executionArn(revision, type, name);
  const launch: Launch = { type, arn, name, input: text, versionArn, aliasArn, traceHeader, trace: call.trace, mocks };
  return { revision, input, launch };
}

export const startExecution: Serves<"StartExecution"> = async (context, request, call) => {
  const { revision, launch, input } = await readStart(context, request, call);
  const started = traceStart(context, revision, launch);
  if (launch.type === "EXPRESS") {
    const dueMs = context.clock.nowMs();
    await context.enqueueExpress({ dueMs, payload: { revisionId: revision.id, launch } }, call.tx);
    started(call.tx);
    return { executionArn: launch.arn, startDate: new Date(dueMs) };
  }

  const turn = firstTurn(context, revision, launch, input);
  turn.hasChosenName = request.name !== undefined;
  // The first states share the start's commit, unless the reply or another workflow's transaction would wait for them.
  if (!call.tx && !revision.workflow.usesJsonata) await turn.run.advance(STEPS_PER_TURN);
  if (await withHeadStart(context, turn, () => context.insertExecution(turn, call.tx))) {
    started(call.tx);
    return { executionArn: launch.arn, startDate: new Date(turn.execution.startMs) };
  }

  const existing = await findExecution(call.tx ?? context.db, revision.region, revision.name, launch.name);
  if (!existing) throw noMachine(request.stateMachineArn);
  if (existing.status !== "RUNNING" || existing.input !== launch.input) {
    throw new AwsError("ExecutionAlreadyExists", `Execution Already Exists: '${launch.arn}'`);
  }
  const reason = "An execution of this name and input is running already.";
  const repeat = { action: "execution", resource: revision.machineArn, executionArn: launch.arn, reason };
  context.tracer.note(call.trace, { ...repeat, outcome: "skipped", error: "Deduplicated" }, call.tx);
  return { executionArn: launch.arn, startDate: new Date(existing.startMs) };
};

export const startSyncExecution: Serves<"StartSyncExecution"> = async (context, request, call) => {
  const included = request.includedData === undefined || includesData(request.includedData);
  const { revision, launch, input } = await readStart(context, request, call);
  if (launch.type !== "EXPRESS") throw wrongType();
  const { run, outcome } = await runAtOnce(context, (runner) => {
    traceStart(context, revision, launch)();
    return runExpress(context, revision, launch, input, runner);
  });
  const reply: Api.StartSyncExecutionOutput = {
    executionArn: launch.arn,
    stateMachineArn: revision.machineArn,
    name: launch.name,
    startDate: new Date(run.execution.startMs),
    stopDate: new Date(run.nowMs),
    status: outcome.status === "ABORTED" ? "FAILED" : outcome.status,
    input: included ? launch.input : undefined,
    inputDetails: { included },
    outputDetails: { included },
    traceHeader: launch.traceHeader,
    billingDetails: expressBilling(revision, run),
  };
  if (included && outcome.status === "SUCCEEDED") reply.output = outcome.output;
  else if (included && outcome.status !== "SUCCEEDED")
    Object.assign(reply, { error: outcome.error, cause: outcome.cause });
  return reply;
};
