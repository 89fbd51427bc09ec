import { randomUUID } from "node:crypto";
import type * as Pipes from "@aws-sdk/client-pipes";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { decodeToken, pageAfter } from "../../../core/aws/paging.ts";
import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { deleteProgress } from "../../../polling/stream/checkpoints.ts";
import type { PipesContext, Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { sourceParametersOf } from "../kinds.ts";
import { countPipes, findPipe, type Pipe, pipeArn, pipesOf, removePipe, requirePipe, savePipe } from "../pipes.ts";
import { applyUpdate, checkSettings, checkWorkflows, locateSource } from "../settings.ts";
import { tagResource } from "./tags.ts";

const MAX_PIPES = 1000;
const DESIRED_STATE = { oneOf: ["RUNNING", "STOPPED"] };

type Reply = Promise<Pipes.CreatePipeResponse>;

export const createPipe: Serves<"CreatePipe"> = async (context, input, call) => {
  const { core, pollers } = context;
  const { Name: name, DesiredState, Tags = {}, ...given } = input;
  const { region } = call;
  const settings = { ...given, Enrichment: given.Enrichment || undefined };
  checkConstraints([["desiredState", DesiredState, DESIRED_STATE]]);
  checkSettings(settings, region);
  const pipe = await pollers.change(call.tx, async (tx) => {
    await tx.lock(`pipes ${region}`);
    if (await findPipe(tx, { region, name })) throw new AwsError("ConflictException", `Pipe ${name} already exists.`);
    if ((await countPipes(tx, region)) >= MAX_PIPES) {
      throw new AwsError("ServiceQuotaExceededException", `A region can have ${MAX_PIPES} pipes.`);
    }
    await checkWorkflows(core, tx, settings);
    const start = await locateSource(core, tx, settings);
    const times = { createdMs: core.clock.nowMs(), modifiedMs: core.clock.nowMs() };
    const made = {
      id: randomUUID(),
      region,
      name,
      running: DesiredState !== "STOPPED",
      revision: 1,
      settings,
      start,
      ...times,
    };
    await savePipe(tx, made);
    await tagResource(context, { resourceArn: pipeArn(made), tags: Tags }, { ...call, tx });
    pollers.announce(tx, made.id);
    return made;
  });
  return { ...summaryOf(pipe), CurrentState: "CREATING" };
};

export const updatePipe: Serves<"UpdatePipe"> = async (context, input, call) => {
  const { Name, DesiredState, ...request } = input;
  checkConstraints([["desiredState", DesiredState, DESIRED_STATE]]);
  return changePipe(context, Name, call, "UPDATING", async (before, tx) => {
    const settings = applyUpdate(before.settings, request);
    checkSettings(settings, call.region);
    await checkWorkflows(context.core, tx, settings);
    return { settings, running: DesiredState ? DesiredState === "RUNNING" : before.running };
  });
};

export const startPipe: Serves<"StartPipe"> = (context, { Name }, call) => {
  return changePipe(context, Name, call, "STARTING", async () => ({ running: true }));
};

export const stopPipe: Serves<"StopPipe"> = (context, { Name }, call) => {
  return changePipe(context, Name, call, "STOPPING", async () => ({ running: false }));
};

export const deletePipe: Serves<"DeletePipe"> = ({ pollers }, { Name: name }, call) => {
  return pollers.change(call.tx, async (tx) => {
    const pipe = await requirePipe(tx, { region: call.region, name }, "FOR UPDATE");
    await removePipe(tx, pipe.id);
    await deleteProgress(tx, pipe.id);
    await deleteTags(tx, pipeArn(pipe));
    pollers.announce(tx, pipe.id);
    return { ...summaryOf(pipe), DesiredState: "DELETED", CurrentState: "DELETING" };
  });
};

export const describePipe: Serves<"DescribePipe"> = async ({ core }, { Name: name }, { region, tx }) => {
  const pipe = await requirePipe(tx ?? core.db, { region, name });
  const source = sourceParametersOf(pipe.settings);
  if (source.StartingPosition === "AT_TIMESTAMP")
    source.StartingPositionTimestamp = new Date(pipe.start?.after.atMs ?? 0);
  return {
    ...(pipe.settings as Pipes.DescribePipeResponse),
    ...summaryOf(pipe),
    Tags: Object.fromEntries(await listTags(tx ?? core.db, pipeArn(pipe))),
  };
};

export const listPipes: Serves<"ListPipes"> = async ({ core }, input, { region, tx }) => {
  const { NamePrefix = "", SourcePrefix = "", TargetPrefix = "", DesiredState, CurrentState, Limit = 100 } = input;
  checkConstraints([
    ["limit", Limit, { min: 1, max: 100 }],
    ["desiredState", DesiredState, DESIRED_STATE],
  ]);
  const [after] = decodeToken<[string]>(input.NextToken, [""], () => invalid("Invalid NextToken."));
  const matching = (await pipesOf(tx ?? core.db, region)).filter(
    (pipe) =>
      pipe.name.startsWith(NamePrefix) &&
      pipe.settings.Source.startsWith(SourcePrefix) &&
      pipe.settings.Target.startsWith(TargetPrefix) &&
      [DesiredState, CurrentState].every((state) => !state || state === stateOf(pipe)),
  );
  const { items, nextToken } = pageAfter(matching, after, Limit, ({ name }) => name);
  return { Pipes: items.map(summaryOf), NextToken: nextToken };
};

function changePipe(
  { core, pollers }: PipesContext,
  name: string,
  call: Call,
  CurrentState: Pipes.PipeState,
  changes: (before: Pipe, tx: Tx) => Promise<Partial<Pipe>>,
): Reply {
  return pollers.change(call.tx, async (tx) => {
    const before = await requirePipe(tx, { region: call.region, name }, "FOR UPDATE");
    const pipe = {
      ...before,
      ...(await changes(before, tx)),
      revision: before.revision + 1,
      modifiedMs: core.clock.nowMs(),
    };
    await savePipe(tx, pipe);
    pollers.announce(tx, pipe.id);
    return { ...summaryOf(pipe), CurrentState };
  });
}

function stateOf({ running }: Pipe): Pipes.RequestedPipeState {
  return running ? "RUNNING" : "STOPPED";
}

function summaryOf(pipe: Pipe): Pipes.Pipe {
  const { Source, Enrichment, Target } = pipe.settings;
  return {
    Name: pipe.name,
    Arn: pipeArn(pipe),
    DesiredState: stateOf(pipe),
    CurrentState: stateOf(pipe),
    StateReason: (pipe.running && pipe.problem) || "USER_INITIATED",
    CreationTime: new Date(pipe.createdMs),
    LastModifiedTime: new Date(pipe.modifiedMs),
    Source,
    Enrichment,
    Target,
  };
}
