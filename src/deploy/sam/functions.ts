import { isObject } from "../../core/values/json.ts";
import { concat, getAtt, ref } from "../template/intrinsics.ts";
import { locate, TemplateError } from "../template/location.ts";
import type { Resource } from "../template/stack.ts";
import { dig, mapValues, type Properties, pick, recordOf, textOf } from "../values.ts";
import { shiftsTraffic } from "./checks.ts";
import { expandEvents } from "./events.ts";
import { type Expansion, tagList } from "./expansion.ts";
import { addPolicies } from "./policies.ts";
import { allowSending, attachPolicy, setBoundary } from "./roles.ts";

const PASSED_THROUGH = `Architectures CodeSigningConfigArn DurableConfig Environment
  EphemeralStorage FileSystemConfigs FunctionName Handler KmsKeyArn Layers LoggingConfig MemorySize PackageType
  RecursiveLoop ReservedConcurrentExecutions Runtime RuntimeManagementConfig SnapStart TenancyConfig Timeout VpcConfig`;

const DESTINATION_TYPES = ["EventBridge", "Lambda", "S3Bucket", "SNS", "SQS"];

export function expandFunction(source: Resource, expansion: Expansion): void {
  const { properties, logicalId } = source;
  const { InlineCode, CodeUri = ".", DeadLetterQueue, Tracing, CapacityProviderConfig: capacity } = properties;
  const { Description, AutoPublishAlias } = properties;
  const codeHash = AutoPublishAlias && properties.AutoPublishCodeSha256;
  const Tags = tagList({ "lambda:createdBy": "SAM", ...recordOf(properties.Tags) });
  expansion.replace(source, "AWS::Lambda::Function", {
    ...pick(properties, PASSED_THROUGH),
    Description: codeHash ? concat(...(Description ? [Description, " "] : []), codeHash) : Description,
    Code: InlineCode === undefined ? CodeUri : { ZipFile: InlineCode },
    Role: properties.Role ?? expansion.addRole(source, "lambda.amazonaws.com", Tags),
    DeadLetterConfig: DeadLetterQueue && { TargetArn: dig(DeadLetterQueue, "TargetArn") },
    TracingConfig: Tracing === undefined || Tracing === "Disabled" ? undefined : { Mode: Tracing },
    CapacityProviderConfig: capacity && {
      LambdaManagedInstancesCapacityProviderConfig: { CapacityProviderArn: dig(capacity, "Arn") },
    },
    Tags,
  });
  addRolePolicies(source, expansion);
  const alias = expandAlias(source, expansion);
  const afterAlias = { dependsOn: alias ? [alias] : [] };
  if (isObject(properties.EventInvokeConfig)) {
    const config = {
      ...properties.EventInvokeConfig,
      FunctionName: ref(logicalId),
      Qualifier: properties.AutoPublishAlias ?? "$LATEST",
      DestinationConfig: mapValues(recordOf(properties.EventInvokeConfig.DestinationConfig), (destination, outcome) => {
        const arn = destinationOf(source, outcome, destination, expansion);
        const name = `${logicalId}EventInvokeConfig${outcome}`;
        allowSending(source, { type: dig(destination, "Type"), arn, name }, expansion);
        return { Destination: arn };
      }),
    };
    expansion.add(source, "EventInvokeConfig", "AWS::Lambda::EventInvokeConfig", config, afterAlias);
  }
  if (isObject(properties.FunctionUrlConfig)) {
    const target = { TargetFunctionArn: ref(logicalId), Qualifier: properties.AutoPublishAlias };
    expansion.add(source, "Url", "AWS::Lambda::Url", { ...properties.FunctionUrlConfig, ...target }, afterAlias);
    if (properties.FunctionUrlConfig.AuthType === "NONE") openUrl(source, ref(alias ?? logicalId), expansion);
  }
  expandEvents(source, alias ? ref(alias) : getAtt(logicalId, "Arn"), expansion);
}

function addRolePolicies(source: Resource, expansion: Expansion): void {
  const { DurableConfig, Tracing = "Disabled", VpcConfig, DeadLetterQueue, PermissionsBoundary } = source.properties;
  attachPolicy(
    source,
    DurableConfig ? "AWSLambdaBasicDurableExecutionRolePolicy" : "AWSLambdaBasicExecutionRole",
    expansion,
  );
  if (Tracing !== "Disabled") attachPolicy(source, "AWSXrayWriteOnlyAccess", expansion);
  if (VpcConfig) attachPolicy(source, "AWSLambdaVPCAccessExecutionRole", expansion);
  const { Type: type, TargetArn: arn } = recordOf(DeadLetterQueue);
  allowSending(source, { type, arn, name: "DeadLetterQueue" }, expansion);
  addPolicies(source, expansion);
  setBoundary(source, PermissionsBoundary, expansion);
}

function openUrl(source: Resource, FunctionName: unknown, expansion: Expansion): void {
  const add = (suffix: string, permission: Properties): string =>
    expansion.add(source, suffix, "AWS::Lambda::Permission", { FunctionName, Principal: "*", ...permission });
  add("UrlPublicPermissions", { Action: "lambda:InvokeFunctionUrl", FunctionUrlAuthType: "NONE" });
  add("URLInvokeAllowPublicAccess", { Action: "lambda:InvokeFunction", InvokedViaFunctionUrl: true });
}

/** Gives the alias's logical ID, if the function has one. */
function expandAlias(source: Resource, expansion: Expansion): string | undefined {
  const { properties, logicalId } = source;
  const { AutoPublishAlias: Name, ProvisionedConcurrencyConfig, VersionDescription: Description } = properties;
  if (Name === undefined) {
    if (ProvisionedConcurrencyConfig === undefined) return undefined;
    const at = locate(properties, "ProvisionedConcurrencyConfig") ?? source.location;
    throw new TemplateError(at, `${logicalId} needs an AutoPublishAlias to have provisioned concurrency.`);
  }
  const FunctionName = ref(logicalId);
  // On AWS each version has a logical ID of its own, so its DeletionPolicy decides whether it outlives its successor.
  const retained = { retainOnReplace: (source.deletionPolicy ?? properties.VersionDeletionPolicy) !== "Delete" };
  const version = expansion.add(source, "Version", "AWS::Lambda::Version", { FunctionName, Description }, retained);
  const suffix = `Alias${textOf(Name).replaceAll("-", "D").replaceAll("_", "U")}`;
  const alias = expansion.add(source, suffix, "AWS::Lambda::Alias", {
    Name,
    FunctionName,
    FunctionVersion: getAtt(version, "Version"),
    ProvisionedConcurrencyConfig,
  });
  if (shiftsTraffic(properties)) {
    const skipped = { skipReason: "Millrace shifts all traffic to a new version at once." };
    const shared = { ...source, logicalId: "Serverless" };
    expansion.addOnce(shared, "DeploymentApplication", "AWS::CodeDeploy::Application", skipped);
    expansion.addOnce(source, "DeploymentGroup", "AWS::CodeDeploy::DeploymentGroup", skipped);
  }
  expansion.shorthands.set(`${logicalId}.Version`, version).set(`${logicalId}.Alias`, alias);
  return alias;
}

/** SAM makes the queue or topic of a destination that names none. */
function destinationOf(source: Resource, outcome: string, destination: unknown, expansion: Expansion): unknown {
  const { Type: type, Destination } = recordOf(destination);
  const refuse = (lack: string): TemplateError =>
    new TemplateError(locate(destination) ?? source.location, `${outcome} needs ${lack}.`);
  if (!DESTINATION_TYPES.includes(textOf(type))) throw refuse(`a Type, one of: ${DESTINATION_TYPES.join(", ")}`);
  if (Destination != null) return Destination;
  if (type !== "SQS" && type !== "SNS") throw refuse("a Destination");
  const kind = type === "SQS" ? "Queue" : "Topic";
  const logicalId = expansion.add(source, `EventInvokeConfig${outcome}${kind}`, `AWS::${type}::${kind}`, {});
  expansion.shorthands.set(`${source.logicalId}.Destination${kind}`, logicalId);
  return type === "SQS" ? getAtt(logicalId, "Arn") : ref(logicalId);
}

export function expandLayer(source: Resource, expansion: Expansion): void {
  const { properties } = source;
  const layer = {
    ...pick(properties, "CompatibleArchitectures CompatibleRuntimes Description LicenseInfo"),
    LayerName: properties.LayerName ?? source.logicalId,
    Content: properties.ContentUri,
  };
  const kept = textOf(properties.RetentionPolicy ?? source.deletionPolicy).toLowerCase() !== "delete";
  expansion.replace(source, "AWS::Lambda::LayerVersion", layer, { retainOnDelete: kept, retainOnReplace: kept });
}
