// Reads log groups as one stream, for `millrace logs`.
import { setTimeout as sleep } from "node:timers/promises";
import { MillraceError } from "../core/errors.ts";
import { unlessMissing } from "../deploy/cloud.ts";
import { dig, textOf } from "../deploy/values.ts";
import { readStacks } from "./engine-client.ts";
import { matchByLogicalId } from "./lookup.ts";
import type { RemoteCloud } from "./remote-cloud.ts";

const POLL_MS = 300;
/** Lines are stored in batches, so one can turn up behind a later one. */
const OVERLAP_MS = 5000;

export interface LogLine {
  timestamp: number;
  logGroup: string;
  logStream: string;
  message: string;
}

export interface TailOptions {
  /** Logical IDs, or names of functions or log groups. None means every group. */
  names: readonly string[];
  sinceMs: number;
  filterPattern: string | undefined;
  follow: boolean;
}

export async function* tailLogs(cloud: RemoteCloud, options: TailOptions): AsyncGenerator<LogLine> {
  const named = [...new Set(await Promise.all(options.names.map((name) => groupOf(cloud, name))))];
  const readers = new Map<string, () => AsyncGenerator<LogLine>>();
  for (;;) {
    const groups = named.length > 0 ? named : await allGroups(cloud);
    for (const group of groups) {
      if (!readers.has(group)) readers.set(group, groupReader(cloud, group, options));
    }
    yield* merged([...readers.values()].map((newLines) => newLines()));
    if (!options.follow) return;
    await sleep(POLL_MS);
  }
}

/** Each call of the result gives the lines that are new since the last. */
function groupReader(cloud: RemoteCloud, logGroup: string, options: TailOptions): () => AsyncGenerator<LogLine> {
  /** The time of each line that the overlap will bring again, by its id. */
  const seen = new Map<string, number>();
  let startMs = options.sinceMs;

  return async function* () {
    const query = { logGroupName: logGroup, filterPattern: options.filterPattern, startTime: startMs };
    let nextToken: string | undefined;
    do {
      // A function's group appears with its first line.
      const page = await unlessMissing(cloud.call("logs", "FilterLogEvents", { ...query, nextToken }));
      for (const { eventId = "", timestamp = 0, logStreamName = "", message = "" } of page?.events ?? []) {
        if (seen.has(eventId)) continue;
        seen.set(eventId, timestamp);
        startMs = Math.max(startMs, timestamp - OVERLAP_MS);
        yield { timestamp, logGroup, logStream: logStreamName, message };
      }
      for (const [id, timestamp] of seen) if (timestamp < startMs) seen.delete(id);
      nextToken = page?.nextToken;
    } while (nextToken);
  };
}

/** Merges streams that are each in order of time. */
async function* merged(streams: AsyncGenerator<LogLine>[]): AsyncGenerator<LogLine> {
  const heads = new Map<AsyncGenerator<LogLine>, LogLine>();
  const advance = async (stream: AsyncGenerator<LogLine>): Promise<void> => {
    const { done, value } = await stream.next();
    if (done) heads.delete(stream);
    else heads.set(stream, value);
  };
  for (const stream of streams) await advance(stream);
  while (heads.size > 0) {
    const [stream, line] = [...heads].reduce((a, b) => (b[1].timestamp < a[1].timestamp ? b : a));
    yield line;
    await advance(stream);
  }
}

async function allGroups(cloud: RemoteCloud): Promise<string[]> {
  const names: string[] = [];
  let nextToken: string | undefined;
  do {
    const page = await cloud.call("logs", "DescribeLogGroups", { nextToken });
    names.push(...(page.logGroups ?? []).map(({ logGroupName = "" }) => logGroupName));
    nextToken = page.nextToken;
  } while (nextToken);
  return names;
}

async function groupOf(cloud: RemoteCloud, name: string): Promise<string> {
  const types = ["AWS::Lambda::Function", "AWS::StepFunctions::StateMachine", "AWS::Logs::LogGroup"];
  const record = matchByLogicalId(name, await readStacks(cloud.config), (type) => types.includes(type));
  if (record?.type === "AWS::Logs::LogGroup") return record.id;
  if (record?.type === "AWS::StepFunctions::StateMachine") {
    const destination = dig(record.properties, "LoggingConfiguration", "Destinations", "0");
    const arn = dig(destination, "CloudWatchLogsLogGroup", "LogGroupArn");
    if (arn === undefined) throw new MillraceError("NO_LOGS", `The state machine ${name} has logging turned off.`);
    return textOf(arn).split(":")[6] ?? "";
  }
  const FunctionName = record?.id ?? name;
  const found =
    /^[\w-]{1,64}$/.test(FunctionName) &&
    (await unlessMissing(cloud.call("lambda", "GetFunctionConfiguration", { FunctionName })));
  if (found) return found.LoggingConfig?.LogGroup ?? `/aws/lambda/${FunctionName}`;
  if ((await allGroups(cloud)).includes(name)) return name;
  throw new MillraceError("NO_LOGS", `There is no function or log group ${name} in ${cloud.region}.`);
}
