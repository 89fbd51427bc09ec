import type { DescribePipeResponse } from "@aws-sdk/client-pipes";
import { isObject } from "../../core/values/json.ts";
import { mapValues, type Properties, pick, recordOf } from "../values.ts";
import { withResets } from "./changes.ts";
import { type Physical, physical, type ResourceType, type ResourceTypes } from "./type.ts";

const DEFAULTS = {
  Description: "",
  DesiredState: "RUNNING",
  Enrichment: "",
  KmsKeyIdentifier: "",
  LogConfiguration: { Level: "OFF" },
};

function described(pipe: DescribePipeResponse): Physical {
  const { Name, Arn, CurrentState, StateReason, CreationTime, LastModifiedTime } = pipe;
  const times = { CreationTime: CreationTime?.toISOString(), LastModifiedTime: LastModifiedTime?.toISOString() };
  return physical(Name, { Arn, CurrentState, StateReason, ...times });
}

/** An update keeps each block of parameters that it does not name, so one that left the template is sent empty. */
function blocksFor(wanted: unknown, previous: unknown): Properties {
  const emptied = mapValues(recordOf(previous), (block) => (isObject(block) ? {} : ""));
  return mapValues({ ...emptied, ...recordOf(wanted) }, (block) => {
    if (!isObject(block)) return block;
    const { StartingPosition: _position, StartingPositionTimestamp: _time, ...changeable } = block;
    return changeable;
  });
}

const pipe: ResourceType = {
  properties: `${Object.keys(DEFAULTS).join(" ")} EnrichmentParameters Name RoleArn! Source! SourceParameters Tags Target!
    TargetParameters`,
  attributes: "Arn CreationTime CurrentState LastModifiedTime StateReason",
  name: { property: "Name", maxLength: 64 },
  replacedBy: "Source Start",
  dispensable: "LogConfiguration",
  leaf: true,
  hasPlace: () => true,
  paused: { DesiredState: "STOPPED" },
  prepare(properties) {
    const blocks = Object.values(recordOf(properties.SourceParameters));
    // Not one of AWS's properties. A change of where a stream is first read replaces the pipe.
    const starts = blocks.map((block) => pick(recordOf(block), "StartingPosition StartingPositionTimestamp"));
    return { ...properties, Start: Object.assign({}, ...starts) };
  },
  async create({ Tags: _tags, ...properties }, { cloud }) {
    await cloud.call("pipes", "CreatePipe", properties);
    return described(await cloud.call("pipes", "DescribePipe", properties));
  },
  read: ({ properties }, { cloud }) => cloud.call("pipes", "DescribePipe", properties).then(described),
  update({ properties }, previous, { cloud }) {
    const parameters = ["SourceParameters", "EnrichmentParameters", "TargetParameters"].map((name) => [
      name,
      blocksFor(properties[name], previous[name]),
    ]);
    return cloud.call("pipes", "UpdatePipe", {
      ...withResets(properties, previous, DEFAULTS),
      ...Object.fromEntries(parameters),
    });
  },
  tagged: ({ attributes }) => ["pipes", attributes.Arn],
  delete: ({ id: Name }, { cloud }) => cloud.call("pipes", "DeletePipe", { Name }),
};

export const PIPES_TYPES: ResourceTypes = { "AWS::Pipes::Pipe": pipe };
