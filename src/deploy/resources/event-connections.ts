import { dig, listOf, mapValues, type Properties, recordOf, textOf } from "../values.ts";
import { withResets } from "./changes.ts";
import { type Context, type Physical, physical, type ResourceType, type ResourceTypes, Skip } from "./type.ts";

function described({ Name }: Properties, Arn = "", more: Physical["attributes"] = {}): Physical {
  return physical(textOf(Name), { Arn, ArnForPolicy: Arn.replace(/\/[^/]+$/, ""), ...more });
}

/** Unlike in the API, a value in a template is secret unless it says otherwise. An empty block clears an earlier one. */
function httpParameters(given: unknown): Properties {
  return mapValues(recordOf(given), (list) => listOf(list).map((one) => ({ IsValueSecret: true, ...recordOf(one) })));
}

function connectionInput(properties: Properties): Properties {
  const given = recordOf(properties.AuthParameters);
  const oauth = given.OAuthParameters === undefined ? undefined : recordOf(given.OAuthParameters);
  const AuthParameters = {
    ...given,
    InvocationHttpParameters: httpParameters(given.InvocationHttpParameters),
    OAuthParameters: oauth && { ...oauth, OAuthHttpParameters: httpParameters(oauth.OAuthHttpParameters) },
  };
  return { ...properties, AuthParameters };
}

async function readConnection({ properties }: { properties: Properties }, { cloud }: Context): Promise<Physical> {
  const { ConnectionArn, SecretArn } = await cloud.call("events", "DescribeConnection", properties);
  return described(properties, ConnectionArn, { SecretArn });
}

const connection: ResourceType = {
  properties: "AuthParameters! AuthorizationType! Description InvocationConnectivityParameters KmsKeyIdentifier Name",
  attributes: "Arn ArnForPolicy SecretArn",
  name: { property: "Name", maxLength: 64 },
  dispensable: "KmsKeyIdentifier",
  prepare(properties) {
    if (properties.InvocationConnectivityParameters ?? dig(properties.AuthParameters, "ConnectivityParameters"))
      throw new Skip("Millrace does not serve connections to private APIs.");
    return properties;
  },
  async create(properties, context) {
    await context.cloud.call("events", "CreateConnection", connectionInput(properties));
    return readConnection({ properties }, context);
  },
  read: readConnection,
  update: ({ properties }, previous, { cloud }) =>
    cloud.call(
      "events",
      "UpdateConnection",
      connectionInput(withResets(properties, previous, { Description: "", KmsKeyIdentifier: "" })),
    ),
  delete: ({ id: Name }, { cloud }) => cloud.call("events", "DeleteConnection", { Name }),
};

const DESTINATION_DEFAULTS = { Description: "", InvocationRateLimitPerSecond: 300 };

const destination: ResourceType = {
  properties: "ConnectionArn! Description HttpMethod! InvocationEndpoint! InvocationRateLimitPerSecond Name",
  attributes: "Arn ArnForPolicy",
  name: { property: "Name", maxLength: 64 },
  create: async (properties, { cloud }) =>
    described(properties, (await cloud.call("events", "CreateApiDestination", properties)).ApiDestinationArn),
  read: async ({ properties }, { cloud }) =>
    described(properties, (await cloud.call("events", "DescribeApiDestination", properties)).ApiDestinationArn),
  update: ({ properties }, previous, { cloud }) =>
    cloud.call("events", "UpdateApiDestination", withResets(properties, previous, DESTINATION_DEFAULTS)),
  delete: ({ id: Name }, { cloud }) => cloud.call("events", "DeleteApiDestination", { Name }),
};

export const CONNECTION_TYPES: ResourceTypes = {
  "AWS::Events::ApiDestination": destination,
  "AWS::Events::Connection": connection,
};
