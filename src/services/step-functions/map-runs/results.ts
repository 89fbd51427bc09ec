// The result of a Map Run: its children's outputs in order, or the place in S3 where they were written.

import { dispatch } from "../../../core/calls/dispatcher.ts";
import { AwsError } from "../../../core/errors.ts";
import { Pacer } from "../../../core/time/slices.ts";
import type { Context } from "../context.ts";
import { executionCaller } from "../executions/tracing.ts";
import { describeChild } from "../integrations/children.ts";
import { discardsResult, MAX_RESULTS_SIZE } from "../interpreter/fork-ends.ts";
import type { Result } from "../interpreter/frame.ts";
import { BareError, tooLarge } from "../language/errors.ts";
import {
  estimateSize,
  type Json,
  type JsonObject,
  MAX_PAYLOAD_BYTES,
  member,
  parseJson,
  toJson,
  toText,
} from "../language/json.ts";
import type { ResultWriter } from "../language/model.ts";
import type { Revision } from "../machines/revisions.ts";
import { listChildren } from "../store/execution-lists.ts";
import type { Execution } from "../store/execution-rows.ts";
import { getMapRun, inputsFrom, total } from "../store/map-runs.ts";
import type { Pass } from "./pass.ts";

const CHILDREN_PER_READ = 25;
const MAX_FILE_LENGTH = 16 * 1024 * 1024;

/** A large output is not stored, as that would hold the thread. The parent's turn gathers it again. */
export type Ending = Result & { written?: boolean; isLarge?: boolean };

type Group = "FAILED" | "PENDING" | "SUCCEEDED";

function describe(child: Execution): JsonObject {
  const redrivable = child.status !== "SUCCEEDED";
  return {
    ...describeChild(child, false),
    RedriveCount: child.redriveCount,
    RedriveStatus: redrivable ? "REDRIVABLE_BY_MAP_RUN" : "NOT_REDRIVABLE",
    ...(!redrivable && { RedriveStatusReason: "Execution is SUCCEEDED and cannot be redriven" }),
    StartDate: new Date(child.startMs).toISOString(),
    StopDate: new Date(child.sortMs).toISOString(),
  };
}

async function* entries(
  { context, mapRun }: Pick<Pass, "context" | "mapRun">,
  transformation: ResultWriter["transformation"],
): AsyncGenerator<[Group, Json]> {
  const { db } = context;
  const pacer = new Pacer();
  for (let from = 0; from < total(mapRun.children); from += CHILDREN_PER_READ) {
    for (const child of await listChildren(db, mapRun.id, from, CHILDREN_PER_READ)) {
      if (pacer.isDue) await pacer.pause();
      if (child.outcome?.status !== "SUCCEEDED") yield ["FAILED", describe(child)];
      else if (transformation === "NONE") yield ["SUCCEEDED", describe(child)];
      else {
        const output = parseJson(child.outcome.output);
        for (const item of transformation === "FLATTEN" && Array.isArray(output) ? output : [output])
          yield ["SUCCEEDED", item];
      }
    }
    const pending = mapRun.children.PENDING ? await inputsFrom(db, mapRun.id, from, CHILDREN_PER_READ) : [];
    for (const { position, input } of pending) {
      if (position < from + CHILDREN_PER_READ)
        yield ["PENDING", { Input: input, InputDetails: { Included: true }, Status: "PENDING" }];
    }
    if (pacer.isDue) await pacer.pause();
  }
}

export async function collectResults(pass: Pass): Promise<Ending> {
  const { mapRun, state, distribution } = pass;
  const { failure, destination } = mapRun;
  const { writer } = distribution;
  if (writer && destination !== undefined) {
    const output = await writeResults(pass, writer, destination);
    return failure ? { failure, written: true } : { output, written: true };
  }
  if (failure) return { failure };
  if (discardsResult(state)) return { output: [] };
  return gather(pass, writer);
}

/** The output of a Map Run whose ending was large. */
export async function gatherAgain(context: Context, revision: Revision, id: string): Promise<Result> {
  const mapRun = await getMapRun(context.db, id);
  const state = mapRun && revision.workflow.states.get(mapRun.state);
  if (!mapRun || state?.type !== "Map") throw new Error(`The Map Run ${id} is missing`);
  return gather({ context, mapRun }, state.distribution?.writer);
}

async function gather(pass: Pick<Pass, "context" | "mapRun">, writer: ResultWriter | undefined): Promise<Ending> {
  const asLines = writer?.outputType === "JSONL";
  const outputs: Json[] = [];
  let size = 0;
  for await (const [, entry] of entries(pass, writer?.transformation ?? "COMPACT")) {
    size += estimateSize(entry, MAX_RESULTS_SIZE);
    if (size > MAX_RESULTS_SIZE) throw tooLarge(pass.mapRun.state);
    outputs.push(asLines ? toJson(entry) : entry);
  }
  return { output: asLines ? outputs.join("\n") : outputs, isLarge: size > MAX_PAYLOAD_BYTES };
}

async function writeResults(pass: Pass, writer: ResultWriter, destination: Json): Promise<Json> {
  const { transformation, outputType } = writer;
  const { context, mapRun, revision } = pass;
  const Bucket = toText(member(destination, "Bucket") ?? "");
  const prefix = toText(member(destination, "Prefix") ?? "").replace(/\/$/, "");
  const folder = [prefix, mapRun.id, mapRun.redriveCount > 0 && `Redrive-${mapRun.redriveCount}`]
    .filter(Boolean)
    .join("/");
  const files: Record<Group, Json[]> = { FAILED: [], PENDING: [], SUCCEEDED: [] };
  const open = new Map<Group, { lines: string[]; length: number }>();

  async function put(name: string, text: string): Promise<{ Key: string; Size: number }> {
    const Body = Buffer.from(text);
    const Key = `${folder}/${name}`;
    try {
      const object = { Bucket, Key, Body, ContentType: "application/json" };
      await dispatch(context, "s3", "PutObject", object, executionCaller(revision, mapRun.trace));
    } catch (error) {
      throw error instanceof AwsError ? new BareError("States.ResultWriterFailed", error.message) : error;
    }
    return { Key, Size: Body.length };
  }

  async function flush(group: Group, lines: string[]): Promise<void> {
    open.delete(group);
    const body = outputType === "JSONL" ? `${lines.join("\n")}\n` : `[${lines.join(",")}]`;
    files[group].push(await put(`${group}_${files[group].length}.${outputType.toLowerCase()}`, body));
  }

  for await (const [group, entry] of entries(pass, transformation)) {
    const file = open.get(group) ?? { lines: [], length: 0 };
    const line = toJson(entry);
    open.set(group, file);
    file.lines.push(line);
    file.length += line.length;
    if (file.length > MAX_FILE_LENGTH) await flush(group, file.lines);
  }
  for (const [group, { lines }] of open) await flush(group, lines);
  const manifest = toJson({ DestinationBucket: Bucket, MapRunArn: mapRun.arn, ResultFiles: files });
  const { Key } = await put("manifest.json", manifest);
  return { MapRunArn: mapRun.arn, ResultWriterDetails: { Bucket, Key } };
}
