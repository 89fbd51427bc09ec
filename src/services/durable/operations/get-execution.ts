import type { Event } from "@aws-sdk/client-lambda";
import { encodeToken } from "../../../core/aws/paging.ts";
import { headerOf, traceIdOf } from "../../../core/trace/trace.ts";
import type { Serves } from "../context.ts";
import { isOpen } from "../model.ts";
import { pageRequest, requireExecution } from "../requests.ts";
import { readEnding, readHistory, readHistoryBackwards, readInput } from "../store/history.ts";
import { decodeRecord } from "../store/records.ts";
import { dropData, summaryOf } from "../views.ts";

export const getDurableExecution: Serves<"GetDurableExecution"> = async (
  context,
  { DurableExecutionArn, IncludeExecutionData = true },
  call,
) => {
  const reader = call.tx ?? context.core.db;
  const execution = await requireExecution(context, DurableExecutionArn, call);
  const { version, settings, trace, pause, timeoutMs } = execution;
  const ending = IncludeExecutionData ? await readEnding(reader, execution) : undefined;
  return {
    ...summaryOf(execution),
    Version: version,
    DurableConfig: settings,
    TraceHeader: { XAmznTraceId: headerOf(trace) ?? `Root=${traceIdOf(trace)}` },
    ExpectedExecutionTimeoutTimestamp: isOpen(execution) ? new Date(timeoutMs) : undefined,
    PauseDetails: pause && {
      PauseRequestTimestamp: new Date(pause.requestedMs),
      ExecutionTimeoutPaused: pause.stopsTimeout,
      Reason: IncludeExecutionData ? pause.reason : undefined,
    },
    ExecutionDataIncluded: IncludeExecutionData,
    InputPayload: IncludeExecutionData ? await readInput(reader, execution) : undefined,
    Result: ending?.result,
    Error: ending?.error,
  };
};

export const getDurableExecutionHistory: Serves<"GetDurableExecutionHistory"> = async (context, input, call) => {
  const { size, after } = pageRequest<[number]>(input, [input.ReverseOrder ? Number.MAX_SAFE_INTEGER : 0]);
  const { id } = await requireExecution(context, input.DurableExecutionArn, call);
  const read = input.ReverseOrder ? readHistoryBackwards : readHistory;
  const { records, nextAfter } = await read(call.tx ?? context.core.db, id, after[0], size);
  const Events = records.map((record) => decodeRecord<Event>(record));
  if (input.IncludeExecutionData === false) Events.forEach(dropData);
  return { Events, NextMarker: nextAfter === undefined ? undefined : encodeToken([nextAfter]) };
};
