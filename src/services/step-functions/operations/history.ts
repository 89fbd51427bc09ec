import type * as Api from "@aws-sdk/client-sfn";
import { encodeToken } from "../../../core/aws/paging.ts";
import type { Serves } from "../context.ts";
import { toApiEvent } from "../executions/events.ts";
import { readPaging } from "../requests/checks.ts";
import { requireExecution } from "../requests/lookups.ts";
import { readHistory } from "../store/history.ts";

/** A page ends early rather than hold a thousand full payloads. */
const MAX_PAGE_LENGTH = 4 * 1024 * 1024;

export const getExecutionHistory: Serves<"GetExecutionHistory"> = async ({ db }, input, { region, tx }) => {
  const { reverseOrder = false, includeExecutionData = true } = input;
  const { id, eventCount } = await requireExecution(tx ?? db, input.executionArn, region);
  const { size, key } = readPaging<[number]>(input, [reverseOrder ? eventCount : 1]);
  const events: Api.HistoryEvent[] = [];
  let length = 0;
  for await (const event of readHistory(tx ?? db, id, key[0], reverseOrder)) {
    if (events.length === size || length > MAX_PAGE_LENGTH) return { events, nextToken: encodeToken([event.id]) };
    events.push(toApiEvent(event, includeExecutionData));
    if (includeExecutionData) length += JSON.stringify(event).length;
  }
  return { events };
};
