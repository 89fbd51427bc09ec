import { randomUUID } from "node:crypto";
import type * as Events from "@aws-sdk/client-eventbridge";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { asUnserved } from "../../../core/errors.ts";
import type { Core } from "../../../core/service.ts";
import { AUTHORIZATION_TYPES, credentialsFrom, withoutSecretValues } from "../connections/credentials.ts";
import {
  AUTHORIZE,
  type Connection,
  connectionArn,
  connections,
  deleteCredentials,
  readCredentials,
  writeCredentials,
} from "../connections/store.ts";
import type { Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { DESCRIPTION_LIMITS, NAME_LIMITS, pageRequest, resourceNamed } from "../requests.ts";

export const createConnection: Serves<"CreateConnection"> = ({ core }, input, call) => {
  checkRequest(input);
  const nowMs = core.clock.nowMs();
  const connection: Connection = {
    region: call.region,
    name: input.Name,
    id: randomUUID(),
    type: input.AuthorizationType,
    state: "DEAUTHORIZED",
    description: input.Description,
    kmsKey: input.KmsKeyIdentifier,
    createdMs: nowMs,
    modifiedMs: nowMs,
    authorizedMs: nowMs,
  };
  return core.db.transact(async (tx) => {
    await connections.create(tx, connection);
    return describe(await saveWithCredentials(core, tx, connection, input.AuthParameters));
  }, call.tx);
};

export const updateConnection: Serves<"UpdateConnection"> = ({ core }, input, call) => {
  checkRequest(input);
  return changeConnection(core, "update", input, call, async (before, tx) => {
    const { AuthorizationType: type = before.type, AuthParameters } = input;
    const { Description: description = before.description, KmsKeyIdentifier: kmsKey = before.kmsKey } = input;
    const connection = { ...before, type, description, kmsKey: kmsKey || undefined };
    if (AuthParameters || type !== before.type)
      return describe(await saveWithCredentials(core, tx, connection, AuthParameters));
    await connections.save(tx, connection);
    return describe(connection);
  });
};

export const deauthorizeConnection: Serves<"DeauthorizeConnection"> = ({ core }, input, call) => {
  return changeConnection(core, "deauthorize", input, call, async (connection, tx) => {
    await deleteCredentials(core, tx, connection);
    await connections.save(tx, {
      ...connection,
      state: "DEAUTHORIZED",
      reason: undefined,
      secret: undefined,
      shown: undefined,
    });
    return { ...describe(connection), ConnectionState: "DEAUTHORIZING" };
  });
};

export const deleteConnection: Serves<"DeleteConnection"> = ({ core }, input, call) => {
  return changeConnection(core, "delete", input, call, async (connection, tx) => {
    await deleteCredentials(core, tx, connection);
    await connections.remove(tx, connection);
    return { ...describe(connection), ConnectionState: "DELETING" };
  });
};

export const describeConnection: Serves<"DescribeConnection"> = async ({ core }, { Name }, call) => {
  const id = resourceNamed("name", Name, call);
  return describe(await connections.require(call.tx ?? core.db, id, noConnection("describe", Name)));
};

export const listConnections: Serves<"ListConnections"> = async ({ core }, input, call) => {
  const wants = ({ state }: Connection): boolean => (input.ConnectionState ?? state) === state;
  const { items, nextToken } = await connections.page(call.tx ?? core.db, pageRequest(input, call), wants);
  return { Connections: items.map(describe), NextToken: nextToken };
};

function checkRequest(input: Input<Events.UpdateConnectionRequest>): void {
  checkConstraints([
    ["name", input.Name, NAME_LIMITS],
    ["description", input.Description, DESCRIPTION_LIMITS],
    ["authorizationType", input.AuthorizationType, { oneOf: AUTHORIZATION_TYPES }],
    ["kmsKeyIdentifier", input.KmsKeyIdentifier, { max: 2048 }],
  ]);
  if (input.InvocationConnectivityParameters ?? input.AuthParameters?.ConnectivityParameters)
    throw asUnserved(
      invalid("Millrace does not support private APIs (ConnectivityParameters). Give the endpoint's own address."),
    );
}

function noConnection(verb: string, name: string): string {
  return `Failed to ${verb} the connection(s). Connection '${name}' does not exist.`;
}

function changeConnection<Result>(
  { db, clock }: Core,
  verb: string,
  { Name }: { Name: string },
  call: Call,
  change: (connection: Connection, tx: Tx) => Promise<Result>,
): Promise<Result> {
  return db.transact(async (tx) => {
    const connection = await connections.requireLocked(tx, resourceNamed("name", Name, call), noConnection(verb, Name));
    return change({ ...connection, modifiedMs: clock.nowMs() }, tx);
  }, call.tx);
}

async function saveWithCredentials(
  core: Core,
  tx: Tx,
  before: Connection,
  given: Events.UpdateConnectionAuthRequestParameters = {},
): Promise<Connection> {
  const { region, name, type, modifiedMs } = before;
  const earlier = await readCredentials(core, before, tx);
  const credentials = credentialsFrom(core, type, given, earlier);
  const needsToken = type === "OAUTH_CLIENT_CREDENTIALS";
  const connection: Connection = {
    ...before,
    state: needsToken ? "AUTHORIZING" : "AUTHORIZED",
    reason: undefined,
    secret: await writeCredentials(core, tx, before, credentials, earlier && before.secret?.arn),
    shown: withoutSecretValues(credentials),
    authorizedMs: modifiedMs,
  };
  await connections.save(tx, connection);
  if (needsToken) await core.jobs.enqueue(tx, AUTHORIZE, [{ dueMs: modifiedMs, payload: { region, name } }]);
  return connection;
}

function describe(connection: Connection): Events.DescribeConnectionResponse {
  return {
    ConnectionArn: connectionArn(connection),
    Name: connection.name,
    Description: connection.description,
    ConnectionState: connection.state,
    StateReason: connection.reason,
    AuthorizationType: connection.type,
    SecretArn: connection.secret?.arn,
    KmsKeyIdentifier: connection.kmsKey,
    AuthParameters: connection.shown,
    CreationTime: new Date(connection.createdMs),
    LastModifiedTime: new Date(connection.modifiedMs),
    LastAuthorizedTime: new Date(connection.authorizedMs),
  };
}
