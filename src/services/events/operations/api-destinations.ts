import { randomUUID } from "node:crypto";
import type * as Events from "@aws-sdk/client-eventbridge";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Reader } from "../../../core/database/types.ts";
import type { Core } from "../../../core/service.ts";
import { checkEndpoint } from "../connections/addresses.ts";
import { findConnectionAt } from "../connections/store.ts";
import type { Serves } from "../context.ts";
import { type Destination, destinationArn, destinations } from "../destinations/store.ts";
import { notFound } from "../errors.ts";
import { DESCRIPTION_LIMITS, pageRequest, resourceNamed } from "../requests.ts";

const METHODS = ["POST", "GET", "HEAD", "OPTIONS", "PUT", "PATCH", "DELETE"];
const DEFAULT_CALLS_PER_SECOND = 300;

export const createApiDestination: Serves<"CreateApiDestination"> = ({ core }, input, call) => {
  const nowMs = core.clock.nowMs();
  const destination: Destination = {
    ...resourceNamed("name", input.Name, call),
    id: randomUUID(),
    connectionArn: input.ConnectionArn,
    endpoint: input.InvocationEndpoint,
    method: input.HttpMethod,
    callsPerSecond: input.InvocationRateLimitPerSecond ?? DEFAULT_CALLS_PER_SECOND,
    description: input.Description,
    createdMs: nowMs,
    modifiedMs: nowMs,
  };
  return core.db.transact(async (tx) => {
    await checkDestination(core, tx, destination);
    await destinations.create(tx, destination);
    return describe(tx, destination);
  }, call.tx);
};

export const updateApiDestination: Serves<"UpdateApiDestination"> = ({ core }, input, call) => {
  const id = resourceNamed("name", input.Name, call);
  return core.db.transact(async (tx) => {
    const before = await destinations.requireLocked(tx, id, noDestination("update", id.name));
    const destination: Destination = {
      ...before,
      connectionArn: input.ConnectionArn ?? before.connectionArn,
      endpoint: input.InvocationEndpoint ?? before.endpoint,
      method: input.HttpMethod ?? before.method,
      callsPerSecond: input.InvocationRateLimitPerSecond ?? before.callsPerSecond,
      description: input.Description ?? before.description,
      modifiedMs: core.clock.nowMs(),
    };
    await checkDestination(core, tx, destination);
    await destinations.save(tx, destination);
    return describe(tx, destination);
  }, call.tx);
};

export const describeApiDestination: Serves<"DescribeApiDestination"> = async ({ core }, { Name }, call) => {
  const [reader, id] = [call.tx ?? core.db, resourceNamed("name", Name, call)];
  return describe(reader, await destinations.require(reader, id, noDestination("describe", Name)));
};

export const listApiDestinations: Serves<"ListApiDestinations"> = async ({ core }, input, call) => {
  const reader = call.tx ?? core.db;
  const wants = ({ connectionArn }: Destination): boolean => (input.ConnectionArn ?? connectionArn) === connectionArn;
  const { items, nextToken } = await destinations.page(reader, pageRequest(input, call), wants);
  const ApiDestinations: Events.ApiDestination[] = [];
  for (const destination of items) ApiDestinations.push(await describe(reader, destination));
  return { ApiDestinations, NextToken: nextToken };
};

export const deleteApiDestination: Serves<"DeleteApiDestination"> = ({ core }, { Name }, call) => {
  const id = resourceNamed("name", Name, call);
  return core.db.transact(async (tx) => {
    await destinations.remove(tx, await destinations.requireLocked(tx, id, noDestination("delete", Name)));
  }, call.tx);
};

function noDestination(verb: string, name: string): string {
  return `Failed to ${verb} the api-destination(s). An api-destination '${name}' does not exist.`;
}

async function checkDestination(core: Core, reader: Reader, destination: Destination): Promise<void> {
  const { connectionArn, endpoint, method, callsPerSecond, description, region } = destination;
  checkConstraints([
    ["description", description, DESCRIPTION_LIMITS],
    ["httpMethod", method, { oneOf: METHODS }],
    ["invocationRateLimitPerSecond", callsPerSecond, { min: 1 }],
  ]);
  checkEndpoint(core, "InvocationEndpoint", endpoint);
  if ((await findConnectionAt(reader, connectionArn))?.region !== region)
    throw notFound(`Connection '${connectionArn}' does not exist.`);
}

async function describe(reader: Reader, destination: Destination): Promise<Events.DescribeApiDestinationResponse> {
  const connection = await findConnectionAt(reader, destination.connectionArn);
  return {
    ApiDestinationArn: destinationArn(destination),
    Name: destination.name,
    Description: destination.description,
    ApiDestinationState: connection && connection.state !== "DEAUTHORIZED" ? "ACTIVE" : "INACTIVE",
    ConnectionArn: destination.connectionArn,
    InvocationEndpoint: destination.endpoint,
    HttpMethod: destination.method,
    InvocationRateLimitPerSecond: destination.callsPerSecond,
    CreationTime: new Date(destination.createdMs),
    LastModifiedTime: new Date(destination.modifiedMs),
  };
}
