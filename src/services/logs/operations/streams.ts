import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import { AwsError } from "../../../core/errors.ts";
import { schedulePurge } from "../cleanup.ts";
import { caughtUp, changeGroup, type Serves } from "../context.ts";
import { checkParameters, invalidParameter, invalidToken } from "../errors.ts";
import { checkNames, chosenGroupName, endOfPrefix, groupArn, STREAM_NAME } from "../names.ts";
import { requireGroup } from "../store/groups.ts";
import { deleteStream, insertStream, listStreams, requireStreamId } from "../store/streams.ts";

export const createLogStream: Serves<"CreateLogStream"> = async (context, { logGroupName, logStreamName }, call) => {
  checkNames(logGroupName, logStreamName);
  await changeGroup(context, call, logGroupName, async (tx, group) => {
    if (!(await insertStream(tx, group.id, logStreamName, context.clock.nowMs()))) {
      throw new AwsError("ResourceAlreadyExistsException", "The specified log stream already exists");
    }
  });
};

export const deleteLogStream: Serves<"DeleteLogStream"> = async (context, { logGroupName, logStreamName }, call) => {
  checkNames(logGroupName, logStreamName);
  await changeGroup(context, call, logGroupName, async (tx, group) => {
    const streamId = await requireStreamId(tx, group.id, logStreamName);
    await deleteStream(tx, streamId);
    await schedulePurge(context, tx, { groupId: group.id, streamId });
  });
};

export const describeLogStreams: Serves<"DescribeLogStreams"> = async (context, input, call) => {
  const { limit = 50, descending = false, logStreamNamePrefix: prefix = "" } = input;
  checkParameters(
    ["limit", limit, { min: 1, max: 50 }],
    ["logStreamNamePrefix", input.logStreamNamePrefix, STREAM_NAME],
    ["orderBy", input.orderBy, { oneOf: ["LogStreamName", "LastEventTime"] }],
  );
  const byLastEvent = input.orderBy === "LastEventTime";
  if (byLastEvent && prefix) throw invalidParameter("Cannot order by LastEventTime with a logStreamNamePrefix.");
  const start: [number, string] = descending ? [Number.MAX_SAFE_INTEGER, endOfPrefix(prefix)] : [-1, ""];
  const after = decodeToken(input.nextToken, start, invalidToken);
  const reader = await caughtUp(context, call);
  const group = await requireGroup(reader, call.region, chosenGroupName(input, call.region));
  const listing = { groupId: group.id, prefix, byLastEvent, descending, after, limit: limit + 1 };
  const rows = await listStreams(reader, listing);
  const { items, nextToken } = toPage(rows, limit, (row) => [row.last_event_ms, row.name]);
  const logStreams = items.map((row) => ({
    logStreamName: row.name,
    creationTime: row.created_ms,
    ...(row.ingested_ms > 0 && {
      firstEventTimestamp: row.first_event_ms,
      lastEventTimestamp: row.last_event_ms,
      lastIngestionTime: row.ingested_ms,
      uploadSequenceToken: String(row.ingested_ms),
    }),
    arn: `${groupArn(group)}:log-stream:${row.name}`,
    // AWS has reported 0 for streams since 2019.
    storedBytes: 0,
  }));
  return { logStreams, nextToken };
};
