import { fault } from "../template/location.ts";
import { differs, type Properties, textOf, without } from "../values.ts";
import { withResets } from "./changes.ts";
import { givenParameter } from "./ssm-given.ts";
import { type Context, NotFound, type Physical, physical, type ResourceType, type ResourceTypes } from "./type.ts";

const parameter: ResourceType = {
  properties: "AllowedPattern DataType Description Name Policies Tags Tier Type! Value!",
  attributes: "Arn Type Value",
  name: { property: "Name", maxLength: 900 },
  replacedBy: "",
  standalone: true,
  prepare(properties) {
    if (properties.Type === "SecureString")
      throw fault("Type must be String or StringList. A template cannot make a SecureString.");
    return properties;
  },
  async create(properties, context) {
    await put(properties, false, context);
    return read(properties, context);
  },
  async read({ id, properties }, context) {
    // A value from --ssm stands in for the template's, and is no rival for the name.
    if (!id && (await isGiven(properties, context))) throw new NotFound();
    return read(properties, context);
  },
  async update({ properties }, previous, context) {
    if (!differs(without(properties, "Tags"), without(previous, "Tags"))) return;
    await put(withResets(properties, previous, { AllowedPattern: "", Description: "" }), true, context);
  },
  tagged: ({ id }) => ["ssm", id],
  delete: ({ id: Name }, { cloud }) => cloud.call("ssm", "DeleteParameter", { Name }),
};

async function isGiven({ Name }: Properties, { cloud }: Context): Promise<boolean> {
  return (await givenParameter(cloud, textOf(Name))) !== undefined;
}

async function put(properties: Properties, Overwrite: boolean, context: Context): Promise<void> {
  if (await isGiven(properties, context)) return context.warn("It keeps the value that was given with --ssm.");
  await context.cloud.call("ssm", "PutParameter", { ...without(properties, "Tags"), Overwrite });
}

async function read({ Name }: Properties, { cloud }: Context): Promise<Physical> {
  const { ARN: Arn, Type, Value } = (await cloud.call("ssm", "GetParameter", { Name })).Parameter ?? {};
  return physical(textOf(Name), { Arn, Type, Value });
}

export const SSM_TYPES: ResourceTypes = { "AWS::SSM::Parameter": parameter };
