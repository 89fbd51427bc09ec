// The trials run on a copy, so the function, its callers and its metrics are untouched even if this process is killed.
import { randomBytes } from "node:crypto";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { type FunctionConfiguration, Lambda, LambdaServiceException } from "@aws-sdk/client-lambda";
import { codeOf, MillraceError } from "../core/errors.ts";
import { functionNameOf } from "../project/lookup.ts";
import type { ClientConfig } from "../server/client-settings.ts";
import { unreachable } from "../wire/call-server.ts";

/** The copy may run longer than the function's own timeout, which is one of the things being measured. */
const LEAST_TIMEOUT_SECONDS = 60;
const REPORT = /\tDuration: ([\d.]+) ms\tBilled Duration: (\d+) ms\t[^\t]+\tMax Memory Used: (\d+) MB/g;

export interface Plan {
  name: string;
  payload: string;
  memorySizesMb: readonly number[];
  runs: number;
}

export interface TrialCall {
  durationMs: number;
  billedMs: number;
  memoryUsedMb: number;
}

export interface SizeTrial {
  memoryMb: number;
  /** The first is the cold start. */
  runs: TrialCall[];
  failure?: string;
}

export interface Trials {
  original: FunctionConfiguration;
  sizes: SizeTrial[];
}

export async function runTrials(config: ClientConfig, plan: Plan): Promise<Trials> {
  const FunctionName = await functionNameOf(config, plan.name);
  // A retried invocation would run the user's code once more than they asked.
  const lambda = new Lambda({ ...config, maxAttempts: 1 });
  const interrupt = new AbortController();
  // The invocation under way is not cut off, as its log lines would bring the copy's log group back.
  const stop = (): void => {
    process.stderr.write("Stopping after this invocation. Press Ctrl-C again to stop now and leave the copy.\n");
    interrupt.abort();
  };
  process.once("SIGINT", stop).once("SIGTERM", stop);
  let copy: string | undefined;
  try {
    const { Configuration: original = {}, Code } = await lambda.getFunction({ FunctionName });
    copy = await createCopy(lambda, original, await download(config, Code?.Location ?? ""));
    const sizes: SizeTrial[] = [];
    for (const memoryMb of plan.memorySizesMb)
      sizes.push(await trySize(lambda, copy, memoryMb, plan, interrupt.signal));
    return { original, sizes };
  } catch (error) {
    if (interrupt.signal.aborted) throw new MillraceError("INTERRUPTED", "Interrupted. The function is as it was.");
    if (error instanceof LambdaServiceException) throw new MillraceError(error.name, error.message, { cause: error });
    throw codeOf(error)?.startsWith("E") ? unreachable(config.endpoint, error) : error;
  } finally {
    if (copy) await deleteCopy(config, lambda, copy);
    process.off("SIGINT", stop).off("SIGTERM", stop);
    lambda.destroy();
  }
}

async function download({ endpoint }: ClientConfig, location: string): Promise<Uint8Array> {
  const { pathname, search } = new URL(location);
  const response = await fetch(new URL(pathname + search, endpoint));
  if (!response.ok)
    throw new MillraceError("NO_CODE", `Cannot download the function's code: status ${response.status}.`);
  return new Uint8Array(await response.arrayBuffer());
}

async function createCopy(lambda: Lambda, original: FunctionConfiguration, zip: Uint8Array): Promise<string> {
  const { FunctionName = "", Runtime, Handler, Role, Architectures, EphemeralStorage, Environment, Layers } = original;
  const copy = `${FunctionName.slice(0, 50)}-tune-${randomBytes(4).toString("hex")}`;
  await lambda.createFunction({
    FunctionName: copy,
    Description: `A copy of ${FunctionName} for millrace tune. It is safe to delete.`,
    Runtime,
    Handler,
    Role,
    Architectures,
    EphemeralStorage,
    Code: { ZipFile: zip },
    Environment: { Variables: Environment?.Variables },
    Layers: Layers?.map(({ Arn = "" }) => Arn),
    Timeout: Math.max(original.Timeout ?? 0, LEAST_TIMEOUT_SECONDS),
  });
  return copy;
}

async function trySize(
  lambda: Lambda,
  FunctionName: string,
  memoryMb: number,
  plan: Plan,
  interrupted: AbortSignal,
): Promise<SizeTrial> {
  if (process.stderr.isTTY) process.stderr.write(`Trying ${memoryMb} MB...\n`);
  await lambda.updateFunctionConfiguration({ FunctionName, MemorySize: memoryMb });
  const runs: TrialCall[] = [];
  while (runs.length <= plan.runs) {
    interrupted.throwIfAborted();
    const reply = await lambda.invoke({ FunctionName, Payload: plan.payload, LogType: "Tail" });
    if (reply.FunctionError) return { memoryMb, runs, failure: failureIn(reply.Payload?.transformToString() ?? "") };
    const tail = Buffer.from(reply.LogResult ?? "", "base64").toString();
    const [, duration, billed, memory] = [...tail.matchAll(REPORT)].at(-1) ?? [];
    runs.push({ durationMs: Number(duration), billedMs: Number(billed), memoryUsedMb: Number(memory) });
  }
  return { memoryMb, runs };
}

function failureIn(payload: string): string {
  const field = (name: string): string | undefined =>
    new RegExp(`"${name}": ?"((?:[^"\\\\]|\\\\.){0,200})`).exec(payload)?.[1];
  return [field("errorType"), field("errorMessage")].filter(Boolean).join(": ") || payload.slice(0, 200);
}

async function deleteCopy(config: ClientConfig, lambda: Lambda, copy: string): Promise<void> {
  const logs = new CloudWatchLogs(config);
  await lambda.deleteFunction({ FunctionName: copy }).catch(() => {
    process.stderr.write(`millrace: Could not delete the copy ${copy}. Delete it yourself.\n`);
  });
  // There is no group if the copy never ran.
  await logs.deleteLogGroup({ logGroupName: `/aws/lambda/${copy}` }).catch(() => {});
  logs.destroy();
}
