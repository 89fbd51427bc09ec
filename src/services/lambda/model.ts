import type { Cors, FunctionConfiguration, LoggingConfig, Runtime } from "@aws-sdk/client-lambda";
import type { DurableSettings } from "./port.ts";

export const LATEST = "$LATEST";

/** A stored zip. */
export interface PackageInfo {
  /** SHA-256, in base64. */
  digest: string;
  zippedBytes: number;
  unzippedBytes: number;
}

type Optional = "Environment" | "DeadLetterConfig" | "VpcConfig" | "KMSKeyArn" | "FileSystemConfigs";

/** What CreateFunction and UpdateFunctionConfiguration set, under AWS's names since it is answered as it is. */
export interface Settings
  extends Pick<FunctionConfiguration, Optional | "TracingConfig" | "SnapStart" | "Architectures"> {
  Runtime: Runtime;
  Role: string;
  Handler: string;
  Description: string;
  Timeout: number;
  MemorySize: number;
  EphemeralStorage: { Size: number };
  LoggingConfig: LoggingConfig & { LogGroup: string };
  DurableConfig?: DurableSettings | undefined;
}

export interface FunctionVersion {
  version: string;
  settings: Settings;
  code: PackageInfo;
  layers: { arn: string; code: PackageInfo }[];
  modifiedMs: number;
  revisionId: string;
  /** New with each update. Unlike the revision id, tags and permissions leave it alone, so they cause no cold start. */
  deploymentId: string;
}

export interface Alias {
  version: string;
  /** A second version, and the share of invocations that it gets. */
  routing?: { version: string; weight: number } | undefined;
  description: string;
  revisionId: string;
}

export interface InvokeConfig {
  maxRetries: number | undefined;
  maxAgeSeconds: number | undefined;
  onSuccess: string | undefined;
  onFailure: string | undefined;
  modifiedMs: number;
}

export interface UrlConfig {
  id: string;
  authType: "NONE" | "AWS_IAM";
  invokeMode: "BUFFERED" | "RESPONSE_STREAM";
  cors: Cors | undefined;
  createdMs: number;
  modifiedMs: number;
}

export interface ProvisionedConfig {
  count: number;
  modifiedMs: number;
  /** New with each change, so that an earlier failure is not held against it. */
  revisionId: string;
}

export interface Policy {
  statements: { Sid: string }[];
  revisionId: string;
}

export interface RuntimeManagement {
  updateOn: "Auto" | "Manual" | "FunctionUpdate";
  runtimeVersionArn: string | undefined;
}

/** Everything about a function but its published versions. Its maps go by qualifier, `$LATEST` standing for none. */
export interface LambdaFunction {
  region: string;
  name: string;
  latest: FunctionVersion;
  lastVersionNumber: number;
  /** Tells whether anything has changed since the last version was published. */
  lastPublishedDigest: string | undefined;
  reserved: number | undefined;
  /** While `reserved` is 0: the reservation that this replaced, so that a throttle can be undone. */
  reservedBeforeThrottle?: number | undefined;
  allowsRecursion: boolean;
  aliases: Map<string, Alias>;
  invokeConfigs: Map<string, InvokeConfig>;
  urls: Map<string, UrlConfig>;
  provisioned: Map<string, ProvisionedConfig>;
  policies: Map<string, Policy>;
  runtimeManagement: Map<string, RuntimeManagement>;
}

export const QUALIFIED_PARTS = [
  "aliases",
  "invokeConfigs",
  "urls",
  "provisioned",
  "policies",
  "runtimeManagement",
] as const;

export interface LayerVersion {
  name: string;
  version: number;
  code: PackageInfo;
  description: string;
  license: string | undefined;
  runtimes: Runtime[] | undefined;
  architectures: Settings["Architectures"];
  createdMs: number;
  policy: Policy | undefined;
}

/** Removes all that hangs on an alias or a version. */
export function dropQualifier(fn: LambdaFunction, qualifier: string): void {
  for (const part of QUALIFIED_PARTS) fn[part].delete(qualifier);
}

export function versionsOfAlias({ version, routing }: Alias): string[] {
  return routing ? [version, routing.version] : [version];
}

/** The environments that a provisioned concurrency config asks for. A weighted alias splits them as it splits calls. */
export function provisionedByVersion(fn: LambdaFunction, qualifier: string): [version: string, count: number][] {
  const count = fn.provisioned.get(qualifier)?.count ?? 0;
  const { version = qualifier, routing } = fn.aliases.get(qualifier) ?? {};
  if (!routing) return [[version, count]];
  const routed = Math.round(count * routing.weight);
  return [
    [version, count - routed],
    [routing.version, routed],
  ];
}
