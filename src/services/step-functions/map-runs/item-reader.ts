// Reads a Distributed Map's items from S3.
import type { Caller } from "../../../core/calls/call.ts";
import { dispatch } from "../../../core/calls/dispatcher.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Context } from "../context.ts";
import type { MapItem } from "../interpreter/items.ts";
import { BareError } from "../language/errors.ts";
import { type Json, type JsonObject, member, parseUntrusted, toText } from "../language/json.ts";
import type { ItemReader } from "../language/model.ts";
import { decompress } from "./formats/compression.ts";
import { parseItems } from "./formats/index.ts";
import { lines, readWhole } from "./formats/text.ts";

interface Place {
  context: Context;
  caller: Caller;
  Bucket: string;
}

interface File extends Place {
  Key: string;
  VersionId?: string;
}

export function readerFailed(error: unknown): BareError {
  return new BareError("States.ItemReaderFailed", messageOf(error));
}

export function objectUrl(bucket: string, key = ""): string {
  return key ? `s3://${bucket}/${key}` : `s3://${bucket}`;
}

export async function* readItems(
  context: Context,
  caller: Caller,
  reader: ItemReader,
  parameters: Json,
): AsyncGenerator<MapItem> {
  const text = (name: string): string => toText(member(parameters, name) ?? "");
  const place = { context, caller, Bucket: text("Bucket") };
  try {
    if (reader.action === "getObject") {
      return yield* readObject(reader, { ...place, Key: text("Key"), VersionId: text("VersionId") || undefined });
    }
    for await (const object of listObjects(place, text("Prefix"))) {
      if (!reader.flatten) yield { Value: object, Source: objectUrl(place.Bucket) };
      // The empty objects that stand for folders are not files of any format.
      else if (!object.Key.endsWith("/")) yield* readObject(reader, { ...place, Key: object.Key });
    }
  } catch (error) {
    // A read that the server's stop cut short is made again.
    context.stopping.throwIfAborted();
    throw readerFailed(error);
  }
}

async function* listObjects(place: Place, Prefix: string): AsyncGenerator<JsonObject & { Key: string }> {
  const { context, caller, Bucket } = place;
  let ContinuationToken: string | undefined;
  do {
    const page = await dispatch(context, "s3", "ListObjectsV2", { Bucket, Prefix, ContinuationToken }, caller);
    for (const { ETag = "", Key = "", LastModified, Size = 0, StorageClass = "STANDARD" } of page.Contents ?? []) {
      yield { Etag: ETag, Key, LastModified: Math.floor((LastModified?.getTime() ?? 0) / 1000), Size, StorageClass };
    }
    ContinuationToken = page.NextContinuationToken;
  } while (ContinuationToken);
}

async function* download({ context, caller, Bucket, Key, VersionId }: File): AsyncGenerator<string> {
  const { Body } = await dispatch(context, "s3", "GetObject", { Bucket, Key, VersionId }, caller);
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of decompress(Key, Body as AsyncIterable<Uint8Array>))
    yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

function readObject(reader: ItemReader, file: File): AsyncGenerator<MapItem> {
  if (reader.listsUrls) return readAthenaManifest(reader, file);
  return reader.inputType === "MANIFEST" ? readInventory(reader, file) : readFile(reader, file);
}

function readFile(reader: ItemReader, file: File): AsyncGenerator<MapItem> {
  return parseItems(reader, objectUrl(file.Bucket, file.Key), download(file));
}

/** A manifest is read whole, since its connection would time out while its files are read. */
async function* readAthenaManifest(reader: ItemReader, manifest: File): AsyncGenerator<MapItem> {
  for await (const url of lines([await readWhole(download(manifest))])) {
    const [, Bucket, Key] = /^s3:\/\/([^/]+)\/(.+)$/.exec(url) ?? [];
    if (!Bucket || !Key) throw new Error("Each line of the manifest must be an s3:// URL.");
    yield* readFile(reader, { ...manifest, Bucket, Key, VersionId: undefined });
  }
}

/** The manifest of an S3 inventory lists CSV files, and their columns. */
async function* readInventory(reader: ItemReader, manifest: File): AsyncGenerator<MapItem> {
  const inventory = parseUntrusted(await readWhole(download(manifest)));
  const files = member(inventory, "files");
  if (!Array.isArray(files) || member(inventory, "fileFormat") !== "CSV")
    throw new Error("The manifest does not list CSV files.");
  const csvHeaders = toText(member(inventory, "fileSchema") ?? "")
    .split(",")
    .map((name) => name.trim());
  for (const file of files) {
    const Key = toText(member(file, "key") ?? "");
    yield* readFile({ ...reader, inputType: "CSV", csvHeaders }, { ...manifest, Key, VersionId: undefined });
  }
}
