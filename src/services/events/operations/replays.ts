import type * as Events from "@aws-sdk/client-eventbridge";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { AwsError } from "../../../core/errors.ts";
import { dateOf } from "../../../core/time/dates.ts";
import { beginReplay, isUnderWay, type Replay, replayArn, replays } from "../archives/replay.ts";
import { archiveArn, archives } from "../archives/store.ts";
import { busArn, buses } from "../buses/store.ts";
import type { Serves } from "../context.ts";
import { invalidParameter } from "../errors.ts";
import { busAt, DESCRIPTION_LIMITS, pageRequest, resourceAt, resourceNamed } from "../requests.ts";
import { findRule, ruleArn } from "../rules/store.ts";

export const startReplay: Serves<"StartReplay"> = ({ core }, input, call) => {
  const { Destination, Description: description } = input;
  const id = resourceNamed("replayName", input.ReplayName, call);
  checkConstraints([["description", description, DESCRIPTION_LIMITS]]);
  const [fromMs, toMs] = [input.EventStartTime.getTime(), input.EventEndTime.getTime()];
  if (!(fromMs < toMs)) throw invalidParameter("EventEndTime", "EventStartTime must be before EventEndTime.");
  const source = resourceAt(input.EventSourceArn, "archive", "EventSourceArn");
  const ruleArns = Destination.FilterArns?.length ? [...new Set(Destination.FilterArns)] : undefined;
  return core.db.transact(async (tx) => {
    const bus = await buses.require(tx, busAt(Destination.Arn, "Destination.Arn", call));
    const archive = source.region === id.region ? await archives.find(tx, source) : undefined;
    if (!archive) throw invalidParameter("EventSourceArn", `Archive ${source.name} does not exist.`);
    if (archive.bus !== bus.name) throw invalidParameter("Destination.Arn", "Cross event bus replay is not permitted.");
    for (const arn of ruleArns ?? []) {
      const rule = { ...resourceNamed("filterArns", arn.slice(arn.lastIndexOf("/") + 1), call), bus: bus.name };
      if (ruleArn(rule) !== arn || !(await findRule(tx, rule)))
        throw invalidParameter("Destination.FilterArns", `${arn} is not a rule of the event bus ${bus.name}.`);
    }
    const replay: Replay = {
      ...id,
      archive: archive.name,
      archiveId: archive.id,
      bus: bus.name,
      ruleArns,
      description,
      fromMs,
      toMs,
      state: "STARTING",
      startedMs: core.clock.nowMs(),
    };
    await beginReplay(core, tx, replay);
    return describe(replay);
  }, call.tx);
};

export const cancelReplay: Serves<"CancelReplay"> = ({ core }, { ReplayName }, call) => {
  return core.db.transact(async (tx) => {
    const replay = await replays.requireLocked(tx, resourceNamed("replayName", ReplayName, call));
    if (!isUnderWay(replay))
      throw new AwsError("IllegalStatusException", `Replay ${ReplayName} is not in a valid state for this operation.`);
    await replays.save(tx, { ...replay, state: "CANCELLED", endedMs: core.clock.nowMs() });
    return { ReplayArn: replayArn(replay), State: "CANCELLING" };
  }, call.tx);
};

export const describeReplay: Serves<"DescribeReplay"> = async ({ core }, { ReplayName }, call) => {
  return describe(await replays.require(call.tx ?? core.db, resourceNamed("replayName", ReplayName, call)));
};

export const listReplays: Serves<"ListReplays"> = async ({ core }, input, call) => {
  const { State, EventSourceArn } = input;
  const source = EventSourceArn === undefined ? undefined : resourceAt(EventSourceArn, "archive", "EventSourceArn");
  const wants = ({ state, archive }: Replay): boolean =>
    (State ?? state) === state && (source?.name ?? archive) === archive;
  const { items, nextToken } = await replays.page(call.tx ?? core.db, pageRequest(input, call), wants);
  return { Replays: items.map(describe), NextToken: nextToken };
};

function describe(replay: Replay): Events.DescribeReplayResponse {
  const { region } = replay;
  return {
    ReplayName: replay.name,
    ReplayArn: replayArn(replay),
    Description: replay.description,
    State: replay.state,
    StateReason: replay.reason,
    EventSourceArn: archiveArn({ region, name: replay.archive }),
    Destination: { Arn: busArn({ region, name: replay.bus }), FilterArns: replay.ruleArns },
    EventStartTime: new Date(replay.fromMs),
    EventEndTime: new Date(replay.toMs),
    EventLastReplayedTime: dateOf(replay.lastEventMs),
    ReplayStartTime: new Date(replay.startedMs),
    ReplayEndTime: dateOf(replay.endedMs),
  };
}
