import type * as Events from "@aws-sdk/client-eventbridge";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { pageAfter } from "../../../core/aws/paging.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import { asUnserved } from "../../../core/errors.ts";
import { type Bus, busArn, buses, DEFAULT_BUS, newBus } from "../buses/store.ts";
import type { Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { addTags, BUS_LIMITS, busNamed, DESCRIPTION_LIMITS, pageRequest, resourceNamed } from "../requests.ts";
import { rulesOn } from "../rules/store.ts";

export const createEventBus: Serves<"CreateEventBus"> = async ({ core }, input, call) => {
  const id = resourceNamed("name", input.Name, call, BUS_LIMITS);
  if (input.EventSourceName)
    throw asUnserved(invalid("Millrace does not support partner event sources (EventSourceName)."));
  if (id.name.includes("/")) throw invalid("Event bus name must not contain '/'.");
  const bus = { ...newBus(id, core.clock.nowMs()), settings: settingsIn(input) };
  await core.db.transact(async (tx) => {
    await buses.create(tx, bus);
    if (input.Tags) await addTags(tx, busArn(id), input.Tags);
  }, call.tx);
  return { EventBusArn: busArn(id), ...bus.settings };
};

export const updateEventBus: Serves<"UpdateEventBus"> = ({ core }, input, call) => {
  const [id, settings] = [busNamed(input.Name, call), settingsIn(input)];
  return core.db.transact(async (tx) => {
    await buses.save(tx, { ...(await buses.requireLocked(tx, id)), settings, modifiedMs: core.clock.nowMs() });
    return { Arn: busArn(id), Name: id.name, ...settings };
  }, call.tx);
};

export const describeEventBus: Serves<"DescribeEventBus"> = async ({ core }, { Name }, call) => {
  const bus = await buses.require(call.tx ?? core.db, busNamed(Name, call));
  return { ...describe(bus), ...bus.settings };
};

export const listEventBuses: Serves<"ListEventBuses"> = async ({ core }, input, call) => {
  const [reader, request] = [call.tx ?? core.db, pageRequest(input, call, BUS_LIMITS)];
  const isCustom = ({ name }: Bus): boolean => name !== DEFAULT_BUS;
  const { items: found } = await buses.page(reader, { ...request, size: request.size + 1 }, isCustom);
  if (DEFAULT_BUS.startsWith(request.prefix)) found.push(await buses.require(reader, busNamed(undefined, call)));
  const { items, nextToken } = pageAfter(found, request.after, request.size, ({ name }) => name);
  return { EventBuses: items.map(describe), NextToken: nextToken };
};

export const deleteEventBus: Serves<"DeleteEventBus"> = async ({ core, policies }, { Name }, call) => {
  const id = resourceNamed("name", Name, call, BUS_LIMITS);
  if (Name === DEFAULT_BUS) throw invalid("Cannot delete event bus default.");
  await core.db.transact(async (tx) => {
    await buses.lock(tx, id);
    if ((await rulesOn(tx, id)).length > 0) throw invalid("EventBus can't be deleted since it has rules.");
    await buses.remove(tx, id);
    policies.invalidate(tx, busArn(id));
    await deleteTags(tx, busArn(id));
  }, call.tx);
};

function settingsIn(input: Events.UpdateEventBusRequest): Bus["settings"] {
  const { Description, KmsKeyIdentifier, DeadLetterConfig, LogConfig } = input;
  checkConstraints([
    ["description", Description, DESCRIPTION_LIMITS],
    ["kmsKeyIdentifier", KmsKeyIdentifier, { max: 2048 }],
    ["deadLetterConfig.arn", DeadLetterConfig?.Arn, { min: 1, max: 1600 }],
  ]);
  return { Description, KmsKeyIdentifier, DeadLetterConfig, LogConfig };
}

function describe(bus: Bus): Events.EventBus {
  return {
    Name: bus.name,
    Arn: busArn(bus),
    Description: bus.settings.Description,
    Policy: bus.policy && JSON.stringify(bus.policy),
    CreationTime: new Date(bus.createdMs),
    LastModifiedTime: new Date(bus.modifiedMs),
  };
}
