// Checks a function's settings, and lays them over the ones it has.
import type { LoggingConfig, UpdateFunctionConfigurationRequest } from "@aws-sdk/client-lambda";
import { parseArn } from "../../../core/aws/arn.ts";
import { checkConstraints, constraintError } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import { invalidParameter, unsupported } from "../errors.ts";
import type { Settings } from "../model.ts";
import { OPTIONAL_ARN, REGION_PATTERN, whole } from "../names.ts";
import { checkDurableFunction, durableSettings, LONGEST_SYNC_SECONDS } from "./durable.ts";
import { CURRENT_RUNTIMES, isRuntime } from "./runtime-names.ts";

export type SettingsInput = Omit<Input<UpdateFunctionConfigurationRequest>, "RevisionId">;

export const ARCHITECTURES = ["x86_64", "arm64"];
const NO_VPC = { SubnetIds: [], SecurityGroupIds: [], VpcId: "", Ipv6AllowedForDualStack: false };
const MAX_VARIABLES_BYTES = 4096;
const ROLE = whole(String.raw`arn:(aws[a-zA-Z-]*)?:iam::\d{12}:role/?[a-zA-Z_0-9+=,.@\-_/]+`);
const HANDLER = whole(String.raw`[^\s]+`);
const LOG_GROUP = whole(String.raw`[\.\-_/#A-Za-z0-9]+`);
const ACCESS_POINT = whole(
  String.raw`arn:aws[a-zA-Z-]*:elasticfilesystem:${REGION_PATTERN}:\d{12}:access-point/fsap-[a-f0-9]{17}$|^arn:aws[-a-z]*:s3files:[0-9a-z-:]+:file-system/fs-[0-9a-f]{17,40}/access-point/fsap-[0-9a-f]{17,40}`,
);
const MOUNT_PATH = whole("/mnt/[a-zA-Z0-9-_.]+");
const VARIABLE_NAME = /^[a-zA-Z][a-zA-Z0-9_]+$/;
const RESERVED_VARIABLES = `AWS_REGION AWS_DEFAULT_REGION AWS_EXECUTION_ENV AWS_LAMBDA_FUNCTION_NAME
  AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_VERSION AWS_LAMBDA_INITIALIZATION_TYPE AWS_LAMBDA_LOG_GROUP_NAME
  AWS_LAMBDA_LOG_STREAM_NAME AWS_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SECRET_KEY AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
  AWS_LAMBDA_RUNTIME_API LAMBDA_TASK_ROOT LAMBDA_RUNTIME_DIR`.split(/\s+/);

/** A violation in a list's items or a map's entries, which AWS words apart from the rest. */
export function memberViolation(path: string, shown: string, rule: string): string {
  return `Value '${shown.slice(0, 4096)}' at '${path}' failed to satisfy constraint: ${rule}`;
}

export function architectureViolations(path: string, given: string[] | undefined): string[] {
  if (!given?.some((name) => !ARCHITECTURES.includes(name))) return [];
  const rule = `Member must satisfy constraint: [Member must satisfy enum value set: [${ARCHITECTURES.join(", ")}], Member must not be null]`;
  return [memberViolation(path, `[${given.join(", ")}]`, rule)];
}

export function checkArchitectures(given: string[] | undefined): void {
  checkConstraints([["architectures", given, { min: 1, max: 1 }]]);
  const violations = architectureViolations("architectures", given);
  if (violations.length > 0) throw constraintError(violations);
}

export function checkSettings(input: SettingsInput): void {
  const [logging, fileSystem] = [input.LoggingConfig, input.FileSystemConfigs?.[0]];
  checkConstraints([
    ["role", input.Role, { max: 2048, pattern: ROLE }],
    ["handler", input.Handler || undefined, { max: 128, pattern: HANDLER }],
    ["description", input.Description, { max: 256 }],
    ["timeout", input.Timeout, { min: 1, max: 900 }],
    ["memorySize", input.MemorySize, { min: 128, max: 10_240 }],
    ["ephemeralStorage.size", input.EphemeralStorage?.Size, { min: 512, max: 10_240 }],
    ["tracingConfig.mode", input.TracingConfig?.Mode, { oneOf: ["Active", "PassThrough"] }],
    ["snapStart.applyOn", input.SnapStart?.ApplyOn, { oneOf: ["PublishedVersions", "None"] }],
    ["loggingConfig.logFormat", logging?.LogFormat, { oneOf: ["JSON", "Text"] }],
    [
      "loggingConfig.applicationLogLevel",
      logging?.ApplicationLogLevel,
      { oneOf: ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"] },
    ],
    ["loggingConfig.systemLogLevel", logging?.SystemLogLevel, { oneOf: ["DEBUG", "INFO", "WARN"] }],
    ["loggingConfig.logGroup", logging?.LogGroup, { min: 1, max: 512, pattern: LOG_GROUP }],
    ["vpcConfig.subnetIds", input.VpcConfig?.SubnetIds, { max: 16 }],
    ["vpcConfig.securityGroupIds", input.VpcConfig?.SecurityGroupIds, { max: 5 }],
    ["fileSystemConfigs", input.FileSystemConfigs, { max: 1 }],
    ["fileSystemConfigs.1.member.arn", fileSystem?.Arn, { max: 256, pattern: ACCESS_POINT }],
    ["fileSystemConfigs.1.member.localMountPath", fileSystem?.LocalMountPath, { max: 160, pattern: MOUNT_PATH }],
    ["kMSKeyArn", input.KMSKeyArn, { pattern: OPTIONAL_ARN }],
    ["deadLetterConfig.targetArn", input.DeadLetterConfig?.TargetArn, { pattern: OPTIONAL_ARN }],
  ]);
  if (input.Runtime !== undefined && !isRuntime(input.Runtime)) {
    throw invalidParameter(
      `Value ${input.Runtime.slice(0, 200)} at 'runtime' failed to satisfy constraint: Member must satisfy enum value set: [${CURRENT_RUNTIMES.join(", ")}] or be a valid ARN`,
    );
  }
  if (input.CapacityProviderConfig) throw unsupported("capacity providers");
  if (input.AcceleratorConfig) throw unsupported("accelerators");
  if (input.RuntimeConfig) throw unsupported("RuntimeConfig");
  checkVariables(input.Environment?.Variables ?? {});
  checkDeadLetterTarget(input.DeadLetterConfig?.TargetArn);
}

function checkVariables(variables: Record<string, string>): void {
  const names = Object.keys(variables);
  if (!names.every((name) => VARIABLE_NAME.test(name))) {
    const rule =
      "Map keys must satisfy constraint: [Member must satisfy regular expression pattern: [a-zA-Z]([a-zA-Z0-9_])+]";
    throw constraintError([`Value at 'environment.variables' failed to satisfy constraint: ${rule}`]);
  }
  const refusal =
    "Lambda was unable to configure your environment variables because the environment variables you have provided";
  const reserved = names.filter((name) => RESERVED_VARIABLES.includes(name));
  if (reserved.length > 0) {
    throw invalidParameter(
      `${refusal} contains reserved keys that are currently not supported for modification. Reserved keys used in this request: ${reserved.join(", ")}`,
    );
  }
  const bytes = Buffer.byteLength(JSON.stringify(variables));
  if (bytes > MAX_VARIABLES_BYTES)
    throw invalidParameter(`${refusal} exceeded the 4KB limit. Measured size: ${bytes} bytes`);
  if (Object.values(variables).some((value) => value.includes("\0")))
    throw invalidParameter(`${refusal} contain a null character.`);
}

function checkDeadLetterTarget(arn: string | undefined): void {
  if (!arn) return;
  if (!["sqs", "sns"].includes(parseArn(arn)?.service ?? "")) {
    throw invalidParameter(
      `Invalid dead letter queue ARN: The service specified by the TargetArn is not supported for dead letter configuration.`,
    );
  }
  if (arn.endsWith(".fifo"))
    throw invalidParameter("Invalid dead letter queue ARN: FIFO queues and topics are not supported.");
}

export function defaultSettings(
  name: string,
  input: Pick<Settings, "Runtime" | "Role"> & Pick<SettingsInput, "DurableConfig">,
): Settings {
  const { Runtime, Role } = input;
  const DurableConfig = durableSettings(undefined, input.DurableConfig);
  return {
    Runtime,
    Role,
    Handler: "",
    Description: "",
    Timeout: Math.min(DurableConfig?.ExecutionTimeout ?? 3, LONGEST_SYNC_SECONDS),
    MemorySize: 128,
    TracingConfig: { Mode: "PassThrough" },
    Architectures: ["x86_64"],
    EphemeralStorage: { Size: 512 },
    SnapStart: { ApplyOn: "None", OptimizationStatus: "Off" },
    LoggingConfig: loggingConfig(name, {}, DurableConfig !== undefined),
    DurableConfig,
  };
}

/** What the input leaves out stays as it was. An empty value clears a setting. */
export function applySettings(name: string, current: Settings, input: SettingsInput): Settings {
  if (input.DurableConfig && !current.DurableConfig) {
    throw invalidParameter(
      "You cannot add a durable configuration to a function that was originally created with no durable configuration",
    );
  }
  const next: Settings = {
    ...current,
    DurableConfig: durableSettings(current.DurableConfig, input.DurableConfig),
    Runtime: input.Runtime ?? current.Runtime,
    Role: input.Role ?? current.Role,
    Handler: input.Handler ?? current.Handler,
    Description: input.Description ?? current.Description,
    Timeout: input.Timeout ?? current.Timeout,
    MemorySize: input.MemorySize ?? current.MemorySize,
    EphemeralStorage: input.EphemeralStorage ?? current.EphemeralStorage,
    KMSKeyArn: (input.KMSKeyArn ?? current.KMSKeyArn) || undefined,
  };
  if (input.Environment) next.Environment = input.Environment.Variables && { Variables: input.Environment.Variables };
  if (input.DeadLetterConfig)
    next.DeadLetterConfig = input.DeadLetterConfig.TargetArn ? input.DeadLetterConfig : undefined;
  if (input.TracingConfig?.Mode) next.TracingConfig = input.TracingConfig;
  if (input.SnapStart?.ApplyOn) next.SnapStart = { ApplyOn: input.SnapStart.ApplyOn, OptimizationStatus: "Off" };
  if (input.LoggingConfig)
    next.LoggingConfig = loggingConfig(name, input.LoggingConfig, next.DurableConfig !== undefined);
  if (input.FileSystemConfigs)
    next.FileSystemConfigs = input.FileSystemConfigs.length > 0 ? input.FileSystemConfigs : undefined;
  if (input.VpcConfig) next.VpcConfig = { ...NO_VPC, ...input.VpcConfig };
  checkDurableFunction(next);
  return next;
}

function loggingConfig(name: string, given: LoggingConfig, isDurable: boolean): Settings["LoggingConfig"] {
  const LogGroup = given.LogGroup ?? `/aws/lambda/${name}`;
  const { LogFormat = isDurable ? "JSON" : "Text" } = given;
  if (LogFormat !== "JSON" && (given.ApplicationLogLevel || given.SystemLogLevel)) {
    throw invalidParameter(
      "LogLevel is not supported when LogFormat is set to 'Text'. Remove LogLevel from your request or change the LogFormat to 'JSON' and try again.",
    );
  }
  if (LogFormat !== "JSON") return { LogFormat, LogGroup };
  const { ApplicationLogLevel = "INFO", SystemLogLevel = "INFO" } = given;
  return { LogFormat: "JSON", ApplicationLogLevel, SystemLogLevel, LogGroup };
}
