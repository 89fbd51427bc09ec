import type * as Ssm from "@aws-sdk/client-ssm";
import { RE2JS } from "re2js";
import type { Input } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { LEVEL } from "../../../core/meter/usage.ts";
import { parseJson } from "../../../core/values/json.ts";
import { announceChange, type Serves } from "../context.ts";
import { invalid, parameterArn, writableName } from "../names.ts";
import { addVersion, findParameter, labelsOn, lockParameter, MAX_VERSIONS, type Version } from "../parameters.ts";
import { DEFAULT_KEY, encryptValue } from "../secure-strings.ts";
import { addTagsToResource } from "./tags.ts";

const STANDARD_BYTES = 4096;
const ADVANCED_BYTES = 8192;
/** Counted repeats are spelled out, and each character of a value may cost every step. */
const MAX_PATTERN_STEPS = 2500;

type Request = Input<Ssm.PutParameterRequest>;

export const putParameter: Serves<"PutParameter"> = async (core, input, call) => {
  const name = writableName(input.Name, call.region);
  checkRequest(input);
  for (;;) {
    // KMS may be another server, so the value is encrypted before the transaction.
    const earlier = (await findParameter(call.tx ?? core.db, name))?.latest;
    const latest = nextVersion(input, earlier, call.principal, core.clock.nowMs());
    if (latest.KeyId) latest.Value = await encryptValue(core, name, latest, call);
    const isStored = await core.db.transact(async (tx) => {
      await lockParameter(tx, name);
      const parameter = await findParameter(tx, name);
      if (parameter?.latest.Version !== earlier?.Version) return false;
      const oldest = latest.Version - MAX_VERSIONS;
      if (parameter && labelsOn(parameter, oldest).length > 0) throw oldestIsLabelled(latest.Name, oldest);
      const stored = { ...name, latest, labels: parameter?.labels ?? new Map() };
      await addVersion(tx, stored);
      await announceChange(core, tx, stored, { operation: parameter ? "Update" : "Create" }, call);
      if (latest.Tier === "Advanced")
        await setLevels(tx, parameterArn(name), latest.modifiedMs, { [LEVEL.advancedParameters]: 1 });
      const { Tags = [] } = input;
      if (Tags.length > 0)
        await addTagsToResource(core, { ResourceType: "Parameter", ResourceId: name.path, Tags }, { ...call, tx });
      return true;
    }, call.tx);
    if (isStored) return { Version: latest.Version, Tier: latest.Tier };
  }
};

function checkRequest({ Value, Overwrite, Tags = [], Policies = "[]", DataType = "text" }: Request): void {
  if (Overwrite && Tags.length > 0) {
    throw invalid(
      "Invalid request: tags and overwrite can't be used together. To create a parameter with tags, please remove overwrite flag. To update tags for an existing parameter, please use AddTagsToResource or RemoveTagsFromResource.",
    );
  }
  if (!/^\[(?:\{\})?\]$/.test(JSON.stringify(parseJson(Policies || "[]")))) {
    throw new AwsError("UnsupportedOperation", "Millrace does not support parameter policies.");
  }
  if (!["text", "aws:ec2:image", "aws:ssm:integration"].includes(DataType)) {
    throw invalid(`The following data type is not supported: ${DataType} (Data type names are all lowercase.)`);
  }
  if (Buffer.byteLength(Value) > ADVANCED_BYTES) {
    throw invalid(`Advanced-tier parameters support a maximum parameter value of ${ADVANCED_BYTES} characters.`);
  }
}

function nextVersion(input: Request, earlier: Version | undefined, principal: string, nowMs: number): Version {
  if (earlier && !input.Overwrite) {
    const message =
      "The parameter already exists. To overwrite this value, set the overwrite option in the request to true.";
    throw new AwsError("ParameterAlreadyExists", message);
  }
  const { Value, Type = earlier?.Type, KeyId, AllowedPattern = earlier?.AllowedPattern } = input;
  if (!Type) throw invalid("A parameter type is required when you create a parameter.");
  const isSecure = Type === "SecureString";
  if (KeyId && !isSecure) throw invalid("KeyId is required for SecureString type parameter only.");
  if (!isSecure && /\{\{[^{}]*\}\}/.test(Value)) {
    throw invalid(`Parameter value can't nest another parameter. Do not use "{{}}" in the value.`);
  }
  if (AllowedPattern) checkPattern(AllowedPattern, Value);
  return {
    Name: earlier?.Name ?? input.Name.trim(),
    Type,
    Value,
    Version: (earlier?.Version ?? 0) + 1,
    Tier: tierOf(input, earlier),
    DataType: input.DataType ?? earlier?.DataType ?? "text",
    Description: (input.Description ?? earlier?.Description) || undefined,
    AllowedPattern: AllowedPattern || undefined,
    KeyId: isSecure ? (KeyId ?? DEFAULT_KEY) : undefined,
    LastModifiedUser: principal,
    modifiedMs: nowMs,
  };
}

function tierOf({ Tier, Value }: Request, earlier: Version | undefined): Ssm.ParameterTier {
  if (Tier === "Standard" && earlier?.Tier === "Advanced") {
    throw invalid(
      "This parameter uses the advanced-parameter tier. You can't downgrade a parameter from the advanced-parameter tier to the standard-parameter tier.",
    );
  }
  if (Tier === "Advanced" || earlier?.Tier === "Advanced") return "Advanced";
  if (Buffer.byteLength(Value) <= STANDARD_BYTES) return "Standard";
  if (Tier === "Intelligent-Tiering") return "Advanced";
  throw invalid(
    `Standard tier parameters support a maximum parameter value of ${STANDARD_BYTES} characters. To create a larger parameter value, upgrade the parameter to use the advanced-parameter tier.`,
  );
}

/** RE2 takes time in proportion to the value, whatever the pattern. */
function checkPattern(pattern: string, value: string): void {
  let expression: RE2JS;
  try {
    expression = RE2JS.compile(pattern);
  } catch {
    const message = `${pattern} is not a regular expression, or has a look-around or a back reference, which Millrace lacks.`;
    throw new AwsError("InvalidAllowedPatternException", message);
  }
  if (expression.programSize() > MAX_PATTERN_STEPS)
    throw new AwsError("InvalidAllowedPatternException", `${pattern} repeats its parts too often for Millrace.`);
  if (expression.matches(value)) return;
  throw new AwsError(
    "ParameterPatternMismatchException",
    `Parameter value, cannot be validated against allowedPattern: ${pattern}`,
  );
}

function oldestIsLabelled(name: string, oldest: number): AwsError {
  return new AwsError(
    "ParameterMaxVersionLimitExceeded",
    `You attempted to create a new version of ${name} by calling the PutParameter API with the overwrite flag. Version ${oldest}, the oldest version, can't be deleted because it has a label associated with it. Move the label to another version of the parameter, and try again.`,
  );
}
