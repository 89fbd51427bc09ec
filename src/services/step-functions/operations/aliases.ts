import type * as Api from "@aws-sdk/client-sfn";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { sum } from "../../../core/values/lists.ts";
import type { Serves } from "../context.ts";
import { isVersion, machineArn, readArn } from "../requests/arns.ts";
import { DESCRIPTION, readPaging } from "../requests/checks.ts";
import { invalid } from "../requests/errors.ts";
import { requireMachine } from "../requests/lookups.ts";
import * as store from "../store/machines.ts";

const MAX_ALIASES = 100;
// biome-ignore lint/complexity/noUselessEscapeInRegex: the error message quotes AWS's spelling of the pattern
const NAME = /^(?=.*[a-zA-Z_\-\.])[a-zA-Z0-9_\-\.]+$/;

type RoutingInput = Input<Api.RoutingConfigurationListItem>[];

function notFound(): AwsError {
  return new AwsError("ResourceNotFound", "Request references a resource that does not exist.");
}

function readAliasArn(arn: string, region: string): { machineName: string; name: string } {
  const { name: machineName, rest } = readArn(arn, "stateMachineAliasArn", region, "stateMachine");
  const [name] = rest;
  if (name === undefined || rest.length > 1 || isVersion(name))
    throw invalid("The ARN must be that of a state machine alias.");
  return { machineName, name };
}

function readRouting(routing: RoutingInput, region: string): { machineName: string; routes: store.Alias["routes"] } {
  const shown = routing.map(
    (one) => `RoutingConfigurationListItem(stateMachineVersionArn=${one.stateMachineVersionArn}, weight=${one.weight})`,
  );
  checkConstraints([["routingConfiguration", shown, { min: 1, max: 2 }]]);
  checkConstraints(
    routing.map(({ weight }, at) => [`routingConfiguration.${at + 1}.member.weight`, weight, { min: 0, max: 100 }]),
  );
  const arns = routing.map(({ stateMachineVersionArn }) => stateMachineVersionArn);
  const versions = arns.map((arn) => readArn(arn, "stateMachineVersionArn", region, "stateMachine"));
  const weights = routing.map(({ weight }) => weight);
  const refuse = (rule: string): AwsError =>
    invalid(`Routing configuration must contain ${rule}. Received: [${arns.join(", ")}]`);
  if (!versions.every(({ rest }) => rest.length === 1 && isVersion(rest[0])))
    throw refuse("state machine version ARNs");
  if (new Set(arns).size < arns.length) throw refuse("distinct state machine version ARNs");
  if (new Set(versions.map(({ name }) => name)).size > 1) throw refuse("versions of the same state machine");
  if (sum(weights) !== 100) {
    throw invalid(`Sum of routing configuration weights must equal 100. Received: [${weights.join(", ")}]`);
  }
  return {
    machineName: versions[0]?.name ?? "",
    routes: weights.map((weight, at) => ({ version: Number(versions[at]?.rest[0]), weight })),
  };
}

async function save(tx: Tx, machineId: string, alias: store.Alias): Promise<void> {
  for (const { version } of alias.routes) if (!(await store.findVersion(tx, machineId, version))) throw notFound();
  await store.putAlias(tx, machineId, alias);
}

export const createStateMachineAlias: Serves<"CreateStateMachineAlias"> = ({ db, clock }, input, call) => {
  const { name, description } = input;
  checkConstraints([
    ["name", name, { min: 1, max: 80, pattern: NAME }],
    ["description", description, DESCRIPTION],
  ]);
  const { machineName, routes } = readRouting(input.routingConfiguration, call.region);
  return db.transact(async (tx) => {
    const machine = await store.lockMachine(tx, call.region, machineName);
    if (!machine) throw notFound();
    const aliases = await store.listAliases(tx, machine.id);
    let alias = aliases.find((one) => one.name === name);
    if (!alias) {
      if (aliases.length >= MAX_ALIASES)
        throw new AwsError("ServiceQuotaExceededException", `A state machine can have at most ${MAX_ALIASES} aliases.`);
      alias = { name, description, routes, createdMs: clock.nowMs(), updatedMs: clock.nowMs() };
      await save(tx, machine.id, alias);
    } else if (alias.description !== description || JSON.stringify(alias.routes) !== JSON.stringify(routes)) {
      throw new AwsError(
        "ConflictException",
        "Failed to create alias because an alias with the same name and a different routing configuration already exists.",
      );
    }
    return {
      stateMachineAliasArn: machineArn(call.region, machineName, name),
      creationDate: new Date(alias.createdMs),
    };
  }, call.tx);
};

export const updateStateMachineAlias: Serves<"UpdateStateMachineAlias"> = ({ db, clock, routings }, input, call) => {
  const { stateMachineAliasArn, description, routingConfiguration } = input;
  const { machineName, name } = readAliasArn(stateMachineAliasArn, call.region);
  checkConstraints([["description", description, DESCRIPTION]]);
  const routing = routingConfiguration && readRouting(routingConfiguration, call.region);
  if (!routing && description === undefined)
    throw invalid("Either the description or the routing configuration must be specified.");
  if (routing && routing.machineName !== machineName)
    throw invalid("Routing configuration must contain versions of the alias's state machine.");
  return db.transact(async (tx) => {
    const machine = await store.lockMachine(tx, call.region, machineName);
    const alias = machine && (await store.findAlias(tx, machine.id, name));
    if (!machine || !alias) throw notFound();
    const updatedMs = clock.nowMs();
    await save(tx, machine.id, {
      ...alias,
      description: description ?? alias.description,
      routes: routing?.routes ?? alias.routes,
      updatedMs,
    });
    routings.invalidate(tx, stateMachineAliasArn);
    return { updateDate: new Date(updatedMs) };
  }, call.tx);
};

export const describeStateMachineAlias: Serves<"DescribeStateMachineAlias"> = async ({ db }, input, { region, tx }) => {
  const { stateMachineAliasArn } = input;
  const { machineName, name } = readAliasArn(stateMachineAliasArn, region);
  const machine = await store.findMachine(tx ?? db, region, machineName);
  const alias = machine && (await store.findAlias(tx ?? db, machine.id, name));
  if (!alias) throw notFound();
  return {
    stateMachineAliasArn,
    name,
    description: alias.description,
    routingConfiguration: alias.routes.map(({ version, weight }) => ({
      stateMachineVersionArn: machineArn(region, machineName, version),
      weight,
    })),
    creationDate: new Date(alias.createdMs),
    updateDate: new Date(alias.updatedMs),
  };
};

export const deleteStateMachineAlias: Serves<"DeleteStateMachineAlias"> = async ({ db, routings }, input, call) => {
  const { stateMachineAliasArn } = input;
  const { machineName, name } = readAliasArn(stateMachineAliasArn, call.region);
  await db.transact(async (tx) => {
    const machine = await store.lockMachine(tx, call.region, machineName);
    if (machine) await store.deleteAlias(tx, machine.id, name);
    routings.invalidate(tx, stateMachineAliasArn);
  }, call.tx);
};

export const listStateMachineAliases: Serves<"ListStateMachineAliases"> = async ({ db }, input, { region, tx }) => {
  const { size, key } = readPaging<[number, string]>(input, [0, ""]);
  const { machine, qualifier } = await requireMachine(tx ?? db, input.stateMachineArn, region);
  const aliases = (await store.listAliases(tx ?? db, machine.id))
    .filter(({ createdMs, name }) => createdMs > key[0] || (createdMs === key[0] && name > key[1]))
    .filter(({ routes }) => qualifier === undefined || routes.some(({ version }) => String(version) === qualifier));
  const { items, nextToken } = toPage(aliases, size, ({ createdMs, name }) => [createdMs, name]);
  const stateMachineAliases = items.map(({ name, createdMs }) => ({
    stateMachineAliasArn: machineArn(region, machine.name, name),
    creationDate: new Date(createdMs),
  }));
  return { stateMachineAliases, nextToken };
};
