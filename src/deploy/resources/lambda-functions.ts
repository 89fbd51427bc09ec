import { formatArn } from "../../core/aws/arn.ts";
import { unlessMissing } from "../cloud.ts";
import { fault } from "../template/location.ts";
import { differs, dig, mapOf, type Properties, pick, recordOf, textOf } from "../values.ts";
import { readById } from "./by-id.ts";
import { withResets } from "./changes.ts";
import { codeInBucket, layersOf, prepareFunction, storedZip } from "./lambda-code.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes, type Update } from "./type.ts";

const DEFAULTS = {
  DeadLetterConfig: { TargetArn: "" },
  Description: "",
  Environment: { Variables: {} },
  EphemeralStorage: { Size: 512 },
  KmsKeyArn: "",
  LoggingConfig: { LogFormat: "Text" },
  MemorySize: 128,
  SnapStart: { ApplyOn: "None" },
  Timeout: 3,
  TracingConfig: { Mode: "PassThrough" },
};
const SETTINGS = `${Object.keys(DEFAULTS).join(" ")} DurableConfig FunctionName Handler Role Runtime`;
/** These have no meaning on one machine, and the resources that they name are skipped. */
const WITHOUT_EFFECT = `AcceleratorConfig CodeSigningConfigArn FileSystemConfigs FunctionScalingConfig ImageConfig
  PublishToLatestPublished RuntimeConfig RuntimeManagementConfig VpcConfig`;
/** These change what a function is. They are sent along, for Lambda to refuse. */
const KINDS = "CapacityProviderConfig TenancyConfig";

function defaultsOf({ DurableConfig }: Properties): Properties {
  if (!DurableConfig) return DEFAULTS;
  const Timeout = Math.min(Number(dig(DurableConfig, "ExecutionTimeout")), 900);
  return { ...DEFAULTS, LoggingConfig: { LogFormat: "JSON" }, Timeout };
}

function describedFunction({ FunctionName }: Properties, { cloud }: Context): Physical {
  return physical(textOf(FunctionName), { Arn: formatArn("lambda", cloud.region, `function:${FunctionName}`) });
}

const updateFunction: Update = async ({ id: FunctionName, properties }, previous, context) => {
  const changed = (names: string): boolean => differs(pick(properties, names), pick(previous, names));
  const kind = KINDS.split(" ").find(changed);
  if (kind) throw fault(`Its ${kind} cannot change once it is deployed.`);
  if (changed(`${SETTINGS} Layers Dependencies`)) {
    const settings = pick(withResets(properties, previous, defaultsOf(properties)), SETTINGS);
    await context.cloud.call("lambda", "UpdateFunctionConfiguration", {
      ...settings,
      // Lambda would keep the members that are left out.
      DurableConfig: settings.DurableConfig && {
        RetentionPeriodInDays: 14,
        KMSKeyArn: "",
        ...recordOf(settings.DurableConfig),
      },
      Layers: await layersOf(properties, context),
    });
  }
  if (changed("Code Architectures")) {
    // The code that is about to be overwritten is stored, so that a failed deployment can put it back.
    const link = async (): Promise<string> =>
      textOf((await context.cloud.call("lambda", "GetFunction", { FunctionName })).Code?.Location);
    if (previous.Code !== undefined) await context.archives.keep(textOf(previous.Code), link);
    const { Architectures = ["x86_64"] } = properties;
    const code = await storedZip(properties.Code, context);
    await context.cloud.call("lambda", "UpdateFunctionCode", { FunctionName, Architectures, ...code });
  }
};

const configureFunction: Update = async ({ id: FunctionName, properties }, previous, { cloud }) => {
  const { ReservedConcurrentExecutions } = properties;
  if (differs(ReservedConcurrentExecutions, previous.ReservedConcurrentExecutions)) {
    const operation = ReservedConcurrentExecutions == null ? "DeleteFunctionConcurrency" : "PutFunctionConcurrency";
    await cloud.call("lambda", operation, { FunctionName, ReservedConcurrentExecutions });
  }
  if (differs(properties.RecursiveLoop, previous.RecursiveLoop)) {
    const RecursiveLoop = properties.RecursiveLoop ?? "Terminate";
    await cloud.call("lambda", "PutFunctionRecursionConfig", { FunctionName, RecursiveLoop });
  }
};

const lambdaFunction: ResourceType = {
  properties: `${SETTINGS} ${WITHOUT_EFFECT} ${KINDS} Architectures Code! Layers PackageType RecursiveLoop
    ReservedConcurrentExecutions Role! Tags`,
  attributes: "Arn",
  name: { property: "FunctionName", maxLength: 64 },
  replacedByPresence: "DurableConfig",
  holds: "durable executions",
  isHolding: ({ properties }) => properties.DurableConfig != null,
  keepsWorking: true,
  standalone: true,
  prepare: prepareFunction,
  async create(properties, context) {
    await context.cloud.call("lambda", "CreateFunction", {
      Handler: "bootstrap",
      ...pick(properties, `${SETTINGS} ${KINDS} Architectures`),
      Layers: await layersOf(properties, context),
      Code: await storedZip(properties.Code, context),
    });
    return describedFunction(properties, context);
  },
  async read({ properties }, context) {
    await context.cloud.call("lambda", "GetFunctionConfiguration", pick(properties, "FunctionName"));
    return describedFunction(properties, context);
  },
  update: updateFunction,
  configure: configureFunction,
  tagged: ({ attributes }) => ["lambda", attributes.Arn],
  delete: ({ id: FunctionName }, { cloud }) => cloud.call("lambda", "DeleteFunction", { FunctionName }),
};

/** `id` is the ARN of a version or an alias. */
const provision: Update = async ({ id, properties }, previous, { cloud }) => {
  const [wanted, had] = [properties.ProvisionedConcurrencyConfig, previous.ProvisionedConcurrencyConfig];
  if (!differs(wanted, had)) return;
  const [FunctionName, Qualifier] = id.split(":").slice(-2);
  if (Number(dig(wanted, "ProvisionedConcurrentExecutions") ?? 0) === 0) {
    await unlessMissing(cloud.call("lambda", "DeleteProvisionedConcurrencyConfig", { FunctionName, Qualifier }));
  } else {
    await cloud.call("lambda", "PutProvisionedConcurrencyConfig", { ...recordOf(wanted), FunctionName, Qualifier });
  }
};

const version: ResourceType = {
  properties:
    "CodeSha256 Description FunctionName! FunctionScalingConfig ProvisionedConcurrencyConfig Revision RuntimePolicy",
  attributes: "FunctionArn Version",
  replacedBy: "CodeSha256 Description FunctionName Revision",
  holds: "durable executions",
  // Its own properties do not tell, and its function may be another stack's.
  async isHolding({ id: FunctionName }, { cloud }) {
    const found = await unlessMissing(cloud.call("lambda", "GetFunctionConfiguration", { FunctionName }));
    return found?.DurableConfig != null;
  },
  keepsWorking: true,
  async create(properties, { cloud }) {
    // CodeSha256 is left out: it is the digest of a zip that another tool made.
    const input = pick(properties, "Description FunctionName");
    const { FunctionArn, Version } = await cloud.call("lambda", "PublishVersion", input);
    return physical(FunctionArn, { FunctionArn, Version });
  },
  read: readById("lambda", "GetFunctionConfiguration", "FunctionName"),
  configure: provision,
  delete: ({ id }, { cloud }) => cloud.call("lambda", "DeleteFunction", { FunctionName: id }),
};

function aliasInput(properties: Properties): Properties {
  const weights = dig(properties, "RoutingConfig", "AdditionalVersionWeights");
  const AdditionalVersionWeights = mapOf(weights, "FunctionVersion", "FunctionWeight");
  return { Description: "", ...properties, RoutingConfig: { AdditionalVersionWeights } };
}

const alias: ResourceType = {
  properties: "Description FunctionName! FunctionVersion! Name! ProvisionedConcurrencyConfig RoutingConfig",
  attributes: "AliasArn",
  name: { property: "Name", maxLength: 128 },
  replacedBy: "FunctionName",
  async create(properties, { cloud }) {
    const { AliasArn } = await cloud.call("lambda", "CreateAlias", aliasInput(properties));
    return physical(AliasArn, { AliasArn });
  },
  async read({ properties }, { cloud }) {
    const { AliasArn } = await cloud.call("lambda", "GetAlias", properties);
    return physical(AliasArn, { AliasArn });
  },
  update: ({ properties }, _previous, { cloud }) => cloud.call("lambda", "UpdateAlias", aliasInput(properties)),
  configure: provision,
  delete: ({ properties }, { cloud }) => cloud.call("lambda", "DeleteAlias", properties),
};

export function layerVersionOf(arn: unknown): Properties {
  const [LayerName, VersionNumber] = textOf(arn).split(":").slice(-2);
  return { LayerName, VersionNumber };
}

const layerVersion: ResourceType = {
  properties: "CompatibleArchitectures CompatibleRuntimes Content! Description LayerName LicenseInfo",
  attributes: "LayerVersionArn",
  async prepare(properties, context) {
    const Content = context.resource.packed?.code ?? (await codeInBucket(properties.Content, context));
    return { LayerName: context.resource.logicalId, ...properties, Content };
  },
  async create(properties, context) {
    const Content = await storedZip(properties.Content, context);
    const { LayerVersionArn } = await context.cloud.call("lambda", "PublishLayerVersion", { ...properties, Content });
    return physical(LayerVersionArn, { LayerVersionArn });
  },
  async read(deployed, { cloud }) {
    await cloud.call("lambda", "GetLayerVersion", layerVersionOf(deployed.id));
    return deployed;
  },
  delete: ({ id }, { cloud }) => cloud.call("lambda", "DeleteLayerVersion", layerVersionOf(id)),
};

export const FUNCTION_TYPES: ResourceTypes = {
  "AWS::Lambda::Function": lambdaFunction,
  "AWS::Lambda::Version": version,
  "AWS::Lambda::Alias": alias,
  "AWS::Lambda::LayerVersion": layerVersion,
};
