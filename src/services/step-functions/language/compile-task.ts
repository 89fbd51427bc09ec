import type { Branch, CompileOptions } from "./compilation.ts";
import { readWork } from "./compile-flow.ts";
import type { Fields } from "./fields.ts";
import { isObject } from "./json.ts";
import type { Common, TaskState } from "./model.ts";
import { optimizedAction, type ParameterNames, parseResource, patternOf, type Resource } from "./resources.ts";
import type { Query } from "./scope.ts";
import { readArguments, readTemplate } from "./templates.ts";
import { MAX_SECONDS, readNumber } from "./values.ts";

export function readTask(fields: Fields, common: Common, branch: Branch): TaskState | undefined {
  fields.require("Resource");
  const resource = readResource(fields, branch);
  const { TimeoutSeconds, HeartbeatSeconds } = fields.values;
  if (typeof TimeoutSeconds === "number" && typeof HeartbeatSeconds === "number" && HeartbeatSeconds > TimeoutSeconds) {
    fields.report("HeartbeatSeconds must be smaller than TimeoutSeconds", "HeartbeatSeconds");
  }
  const rest = {
    ...readWork(fields, branch),
    parameters: readArguments(fields),
    credentials: readCredentials(fields),
    timeoutSeconds: readNumber(fields, "TimeoutSeconds", { min: 1, max: MAX_SECONDS }),
    heartbeatSeconds: readNumber(fields, "HeartbeatSeconds", { min: 1, max: MAX_SECONDS }),
  };
  return resource && { ...common, type: "Task", resource, ...rest };
}

function readResource(fields: Fields, { type, compilation }: Branch): Resource | undefined {
  const arn = fields.string("Resource");
  if (arn === undefined) return undefined;
  if (!arn.startsWith("arn:")) return fields.report("Value is not a valid resource ARN", "Resource");
  const resource = parseResource(arn);
  const names = resource && parameterNames(resource, compilation.options);
  if (!resource || !names) {
    return fields.report(
      `The resource provided ${arn} is not recognized. The value is not a valid resource ARN, or the resource is not available in this region.`,
      "Resource",
    );
  }
  const refusal = type === "EXPRESS" && unsupportedInExpress(resource);
  if (refusal) fields.report(`Express state machine does not support ${refusal}`, "Resource");
  checkParameterNames(fields, arn, names);
  return resource;
}

function unsupportedInExpress(resource: Resource): string | undefined {
  if (resource.kind === "activity") return "Activity ARN";
  // The trailing space is AWS's.
  if (patternOf(resource) === "waitForTaskToken") return "'.waitForTaskToken' service integration ";
  return patternOf(resource) === "response" ? undefined : "'.sync' service integration";
}

function parameterNames(resource: Resource, { sdkParameters }: CompileOptions): ParameterNames | undefined {
  if (resource.kind === "sdk" && sdkParameters) return sdkParameters(resource);
  return ("service" in resource && optimizedAction(resource)) || { required: [] };
}

function checkParameterNames(fields: Fields, arn: string, { required, optional, aliases }: ParameterNames): void {
  const key = fields.language === "JSONata" ? "Arguments" : "Parameters";
  const parameters = fields.values[key];
  if (parameters === undefined && required.length > 0)
    fields.report(`${key} field is required for resource ARN: ${arn}`);
  if (!isObject(parameters)) return;
  const names = Object.keys(parameters)
    .map((name) => name.replace(/\.\$$/, ""))
    .map((name) => aliases?.get(name) ?? name);
  for (const name of required) {
    if (!names.includes(name)) fields.report(`The field '${name}' is required but was missing`, key);
  }
  for (const name of names) {
    if (optional && !optional.includes(name) && !required.includes(name)) {
      fields.report(`The field "${name}" is not supported by Step Functions`, key);
    }
  }
}

function readCredentials(fields: Fields): Query | undefined {
  const credentials = fields.values.Credentials;
  if (isObject(credentials) && !("RoleArn" in credentials || "RoleArn.$" in credentials)) {
    fields.report("The field 'RoleArn' is required but was missing", "Credentials");
  }
  return readTemplate(fields, "Credentials");
}
