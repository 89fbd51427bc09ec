import type * as Ssm from "@aws-sdk/client-ssm";
import { regionOfArn } from "../../../core/aws/arn.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import { dispatch } from "../../../core/calls/dispatcher.ts";
import { AwsError, orRefusal } from "../../../core/errors.ts";
import type { Core } from "../../../core/service.ts";
import { sortedBy } from "../../../core/values/lists.ts";
import type { Serves } from "../context.ts";
import { checkedName, invalid, splitName } from "../names.ts";
import { findVersion, noSuchVersion, requireParameter } from "../parameters.ts";
import { valueView } from "../views.ts";

const SECRETS = "/aws/reference/secretsmanager/";

export const getParameter: Serves<"GetParameter"> = async (core, input, call) => {
  return { Parameter: await readParameter(core, input, call) };
};

async function readParameter(
  core: Core,
  { Name, WithDecryption }: Input<Ssm.GetParameterRequest>,
  call: Call,
): Promise<Ssm.Parameter> {
  const { name, selector } = splitName(Name);
  const Selector = selector && `:${selector}`;
  if (name.startsWith(SECRETS)) {
    if (!WithDecryption) throw invalid("WithDecryption flag must be True for retrieving a Secret Manager secret.");
    return { ...(await secretAsParameter(core, name, selector, call)), Selector };
  }
  if ((regionOfArn(Name) || call.region) !== call.region) throw invalid(`Incorrect region in: ${Name}`);
  const reader = call.tx ?? core.db;
  const parameter = await requireParameter(reader, checkedName(name, call.region));
  const version =
    selector === undefined
      ? parameter.latest
      : await findVersion(
          reader,
          parameter,
          /^\d+$/.test(selector) ? Number(selector) : parameter.labels.get(selector),
        );
  if (!version) {
    throw noSuchVersion(name, selector);
  }
  return { ...(await valueView(core, parameter, version, WithDecryption, call)), Selector };
}

export const getParameters: Serves<"GetParameters"> = async (core, { Names, WithDecryption }, call) => {
  const Parameters: Ssm.Parameter[] = [];
  const InvalidParameters: string[] = [];
  for (const Name of sortedBy(new Set(Names), (name) => name)) {
    const reply = await orRefusal(readParameter(core, { Name, WithDecryption }, call));
    if (!(reply instanceof AwsError)) Parameters.push(reply);
    else if (reply.name.endsWith("NotFound")) InvalidParameters.push(Name);
    else throw reply;
  }
  return { Parameters, InvalidParameters };
};

async function secretAsParameter(
  core: Core,
  Name: string,
  selector: string | undefined,
  call: Call,
): Promise<Ssm.Parameter> {
  const version = /^[\da-f-]{32,}$/i.test(selector ?? "") ? { VersionId: selector } : { VersionStage: selector };
  const request = { SecretId: Name.slice(SECRETS.length), ...version };
  const secret = await orRefusal(dispatch(core, "secrets-manager", "GetSecretValue", request, call));
  if (secret instanceof AwsError) {
    if (secret.name !== "ResourceNotFoundException") throw secret;
    throw new AwsError(
      "ParameterNotFound",
      `An error occurred (ParameterNotFound) when referencing Secrets Manager: Secret ${Name.slice(1)} not found.`,
    );
  }
  const { ARN, Name: name, VersionId: versionId, SecretString, VersionStages: versionStages, CreatedDate } = secret;
  const source = { ARN, name, versionId, secretString: SecretString, versionStages, createdDate: CreatedDate };
  return {
    Name,
    ARN,
    Type: "SecureString",
    Value: SecretString,
    Version: 0,
    LastModifiedDate: CreatedDate,
    SourceResult: JSON.stringify(source),
  };
}
