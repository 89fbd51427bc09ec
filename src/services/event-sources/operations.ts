import { randomUUID } from "node:crypto";
import type * as Sdk from "@aws-sdk/client-lambda";
import { checkConstraints } from "../../core/aws/constraints.ts";
import { decodeToken, toPage } from "../../core/aws/paging.ts";
import { deleteTags } from "../../core/aws/tags.ts";
import type { Implementation, OperationName } from "../../core/calls/api.ts";
import { asRole, type Call } from "../../core/calls/call.ts";
import { dispatch } from "../../core/calls/dispatcher.ts";
import type { Tx } from "../../core/database/types.ts";
import { asUnserved } from "../../core/errors.ts";
import { setLevels } from "../../core/meter/levels.ts";
import { LEVEL } from "../../core/meter/usage.ts";
import type { Core } from "../../core/service.ts";
import type { Pollers } from "../../polling/pollers.ts";
import { isFifo } from "../../polling/queue/messages.ts";
import { deleteProgress } from "../../polling/stream/checkpoints.ts";
import { checkAccess, checkDestination, checkSource, type Lookup, requireFunction, streamStart } from "./endpoints.ts";
import { invalidValue } from "./errors.ts";
import { deleteMapping, type Mapping, mappingArn, requireMapping, saveMapping, selectMappings } from "./mappings.ts";
import { applyRequest, checkRequestShape, DEFAULT_SETTINGS, type SettingsRequest, sourceKindOf } from "./settings.ts";

const PAGE_SIZE = 100;

interface Context {
  core: Core;
  pollers: Pollers;
}

type Serves<Name extends OperationName<"lambda">> = Implementation<"lambda", Name, Context>;

type Reply = Promise<Sdk.EventSourceMappingConfiguration>;

export const createEventSourceMapping: Serves<"CreateEventSourceMapping"> = async (context, input, call) => {
  const { core } = context;
  const { EventSourceArn: sourceArn = "" } = input;
  checkRequestShape(input);
  if (input.SelfManagedEventSource)
    throw asUnserved(invalidValue("Millrace does not support Apache Kafka as an event source."));
  const kind = sourceKindOf(sourceArn);
  const settings = applyRequest(sourceArn, DEFAULT_SETTINGS[kind], input);
  return change(context, call, async (lookup) => {
    const { tx } = lookup;
    const target = await requireFunction(lookup, input.FunctionName);
    await checkSource(lookup, sourceArn, target);
    const mapping: Mapping = {
      uuid: randomUUID(),
      region: call.region,
      sourceArn,
      functionArn: target.arn,
      enabled: input.Enabled ?? true,
      modifiedMs: core.clock.nowMs(),
      revision: 1,
      settings,
      start: kind === "stream" ? await streamStart(lookup, sourceArn, input) : undefined,
      lastResult: undefined,
    };
    await checkAccess(lookup, sourceArn, asRole(target.roleArn, mappingArn(mapping), call.trace, tx));
    await store(context, lookup, mapping, input);
    const tagging = { Resource: mappingArn(mapping), Tags: input.Tags ?? {} };
    if (Object.keys(tagging.Tags).length > 0) await dispatch(core, "lambda", "TagResource", tagging, { ...call, tx });
    return view(mapping, "Creating");
  });
};

export const updateEventSourceMapping: Serves<"UpdateEventSourceMapping"> = async (context, input, call) => {
  checkRequestShape(input);
  return change(context, call, async (lookup) => {
    const before = await requireMapping(context.core.db, input.UUID, { ...call, tx: lookup.tx });
    const mapping: Mapping = {
      ...before,
      enabled: input.Enabled ?? before.enabled,
      modifiedMs: context.core.clock.nowMs(),
      revision: before.revision + 1,
      settings: applyRequest(before.sourceArn, before.settings, input),
    };
    if (input.FunctionName !== undefined) {
      const target = await requireFunction(lookup, input.FunctionName);
      await checkSource(lookup, mapping.sourceArn, target);
      await checkAccess(lookup, mapping.sourceArn, asRole(target.roleArn, mappingArn(mapping), call.trace, lookup.tx));
      mapping.functionArn = target.arn;
    }
    await store(context, lookup, mapping, input);
    if (mapping.enabled === before.enabled) return view(mapping, "Updating");
    return view(mapping, mapping.enabled ? "Enabling" : "Disabling");
  });
};

export const deleteEventSourceMapping: Serves<"DeleteEventSourceMapping"> = (context, { UUID }, call) => {
  return change(context, call, async ({ tx }) => {
    const mapping = await requireMapping(context.core.db, UUID, { ...call, tx });
    tx.useReserve();
    await deleteMapping(tx, UUID);
    await deleteProgress(tx, UUID);
    await deleteTags(tx, mappingArn(mapping));
    await announce(context, tx, { ...mapping, enabled: false });
    return view(mapping, "Deleting");
  });
};

export const getEventSourceMapping: Serves<"GetEventSourceMapping"> = async ({ core }, { UUID }, call) => {
  // TagResource asks inside its transaction, and the mapping must then outlast it.
  return view(await requireMapping(core.db, UUID, call));
};

export const listEventSourceMappings: Serves<"ListEventSourceMappings"> = async ({ core }, input, { region, tx }) => {
  const { EventSourceArn: sourceArn, FunctionName: functionName, Marker, MaxItems } = input;
  checkConstraints([["maxItems", MaxItems, { min: 1, max: 10_000 }]]);
  const [afterUuid] = decodeToken<[string]>(Marker, [""], () => invalidValue("Invalid Marker."));
  const size = Math.min(MaxItems ?? PAGE_SIZE, PAGE_SIZE);
  const found = await selectMappings(tx ?? core.db, { region, sourceArn, functionName }, afterUuid, size + 1);
  const { items, nextToken } = toPage(found, size, ({ uuid }) => [uuid]);
  return { EventSourceMappings: items.map((mapping) => view(mapping)), NextMarker: nextToken };
};

function change({ core, pollers }: Context, call: Call, body: (lookup: Lookup) => Reply): Reply {
  return pollers.change(call.tx, (tx) => body({ core, region: call.region, tx }));
}

async function store(context: Context, lookup: Lookup, mapping: Mapping, input: SettingsRequest): Promise<void> {
  const { tx } = lookup;
  const destination = input.DestinationConfig?.OnFailure?.Destination;
  if (destination) await checkDestination(lookup, destination);
  await saveMapping(tx, mapping);
  await announce(context, tx, mapping);
}

/** Tells the pollers of a change, and the cost report too: on AWS a queue's mapping polls all day, and pays for it. */
async function announce({ core, pollers }: Context, tx: Tx, mapping: Mapping): Promise<void> {
  pollers.announce(tx, mapping.uuid);
  if (mapping.start) return;
  const level = isFifo(mapping.sourceArn) ? LEVEL.sqsFifoMappings : LEVEL.sqsMappings;
  await setLevels(tx, mappingArn(mapping), core.clock.nowMs(), mapping.enabled ? { [level]: 1 } : {});
}

function view(mapping: Mapping, state = mapping.enabled ? "Enabled" : "Disabled"): Sdk.EventSourceMappingConfiguration {
  const { settings, start } = mapping;
  return {
    ...settings,
    UUID: mapping.uuid,
    EventSourceMappingArn: mappingArn(mapping),
    EventSourceArn: mapping.sourceArn,
    FunctionArn: mapping.functionArn,
    LastModified: new Date(mapping.modifiedMs),
    State: state,
    StateTransitionReason: start ? "User action" : "USER_INITIATED",
    LastProcessingResult: start && (mapping.lastResult ?? "No records processed"),
    StartingPositionTimestamp:
      start && settings.StartingPosition === "AT_TIMESTAMP" ? new Date(start.after.atMs) : undefined,
  };
}
