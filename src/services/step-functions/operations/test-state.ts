import { randomUUID } from "node:crypto";
import type * as Api from "@aws-sdk/client-sfn";
import { formatArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Serves } from "../context.ts";
import { LONGEST_RUN_MS } from "../executions/launch.ts";
import { runAtOnce } from "../express/at-once.ts";
import { drive } from "../express/drive.ts";
import type { ExecutionFacts, Host, Probe } from "../interpreter/host.ts";
import { WorkflowRun } from "../interpreter/run.ts";
import { LONE_STATE } from "../language/compile.ts";
import { isObject, type JsonObject, MAX_PAYLOAD_BYTES, toJson } from "../language/json.ts";
import { validate } from "../machines/definitions.ts";
import { machineArn } from "../requests/arns.ts";
import { CAUSE, checkRole, DEFINITION, ERROR, readPayload } from "../requests/checks.ts";
import { invalid, invalidDefinition } from "../requests/errors.ts";
import { mockMap } from "../test-state/map.ts";
import { parseField, readMock } from "../test-state/mock.ts";
import { checkContext } from "../test-state/mock-checks.ts";
import { inspect, summarise } from "../test-state/report.ts";

const STATE_NAME = { min: 1, max: 80, sensitive: true };
const DATA = { max: MAX_PAYLOAD_BYTES, sensitive: true };

function checkRequest(request: Api.TestStateInput): void {
  const { mock, stateConfiguration } = request;
  checkConstraints([
    ["definition", request.definition, DEFINITION],
    ["stateName", request.stateName, STATE_NAME],
    ["stateConfiguration.errorCausedByState", stateConfiguration?.errorCausedByState, STATE_NAME],
    ["inspectionLevel", request.inspectionLevel, { oneOf: ["INFO", "DEBUG", "TRACE"] }],
    ["variables", request.variables, DATA],
    ["context", request.context, DATA],
    ["mock.result", mock?.result, DATA],
    ["mock.errorOutput.error", mock?.errorOutput?.error, ERROR],
    ["mock.errorOutput.cause", mock?.errorOutput?.cause, CAUSE],
    ["mock.fieldValidationMode", mock?.fieldValidationMode, { oneOf: ["STRICT", "PRESENT", "NONE"] }],
    ["stateConfiguration.retrierRetryCount", stateConfiguration?.retrierRetryCount, { min: 0 }],
    ["stateConfiguration.mapIterationFailureCount", stateConfiguration?.mapIterationFailureCount, { min: 0 }],
    ["stateConfiguration.mapItemReaderData", stateConfiguration?.mapItemReaderData, DATA],
  ]);
  if (request.roleArn !== undefined) checkRole(request.roleArn);
}

function readVariables(text = "{}"): JsonObject {
  const variables = parseField(text, "Variables must be valid JSON");
  if (!isObject(variables)) throw invalid("Variables must be a JSON object");
  return variables;
}

/** A tested state runs as if in an Express execution of a machine of its own. */
function testFacts(region: string, input: string, roleArn: string | undefined, startMs: number): ExecutionFacts {
  const [machineName, name] = [`TestState-${randomUUID()}`, randomUUID()];
  return {
    type: "EXPRESS",
    arn: formatArn("states", region, `express:${machineName}:${name}:${randomUUID()}`),
    name,
    roleArn: roleArn ?? null,
    machineArn: machineArn(region, machineName),
    machineName,
    region,
    input,
    startMs,
    deadlineMs: startMs + LONGEST_RUN_MS.EXPRESS,
  };
}

export const testState: Serves<"TestState"> = async (context, request, call) => {
  checkRequest(request);
  const { stateName, input = "{}", inspectionLevel = "INFO", stateConfiguration = {} } = request;
  const { workflow, diagnostics } = await validate(context, request.definition, "STANDARD", stateName === undefined);
  if (!workflow) throw invalidDefinition(diagnostics);
  const state = workflow.states.get(stateName ?? LONE_STATE);
  if (!state) throw invalid("State not found in definition");
  const { errorCausedByState } = stateConfiguration;
  if (errorCausedByState !== undefined && !workflow.states.has(errorCausedByState)) {
    throw invalid("The state that errorCausedByState names was not found in definition");
  }
  const mock = readMock(context.registry, state, request);

  const probe: Probe = { stateName: LONE_STATE, retryCount: stateConfiguration.retrierRetryCount ?? 0, stages: {} };
  if (request.context !== undefined) {
    probe.context = parseField(request.context, "Invalid Context object provided: it must be valid JSON");
    checkContext(probe.context);
  }
  const host: Host = {
    ...context.evaluator,
    recordsEvents: false,
    probe,
    mock: () => mock,
    mockMap: mock && ((scope, map, started) => mockMap(scope, map, started, mock, stateConfiguration)),
  };
  const run = new WorkflowRun(workflow, testFacts(call.region, input, request.roleArn, context.clock.nowMs()), host);
  const root = run.begin(readPayload(input, "input"), state.name);
  root.variables = readVariables(request.variables);

  const caller = { region: call.region, principal: request.roleArn ?? call.principal, trace: call.trace };
  const outcome = await runAtOnce(context, (runner) => drive(context, run, caller, runner));
  if (inspectionLevel === "INFO") return summarise(outcome, probe);
  const variables = Object.keys(root.variables).length > 0 ? toJson(root.variables) : undefined;
  return { ...summarise(outcome, probe), inspectionData: { input, variables, ...inspect(state, probe) } };
};
