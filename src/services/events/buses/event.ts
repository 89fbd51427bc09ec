import { ACCOUNT_ID } from "../../../core/aws/arn.ts";
import type { JsonObject } from "../../../core/values/json.ts";
import { withoutSpaces } from "../../../core/values/raw-json.ts";
import { KIB } from "../../../core/values/sizes.ts";
import { newUuid } from "../../../core/values/uuids.ts";

export interface Envelope extends JsonObject {
  id: string;
  "detail-type": string;
  source: string;
  time: string;
}

/** Rules match `fields`. Targets get `text`, in which numbers keep their digits. */
export interface BusEvent {
  text: string;
  fields: Envelope;
}

interface EventParts {
  region: string;
  source: string;
  detailType: string;
  resources: string[];
  /** In whole seconds. */
  time: string;
  detail: object;
  /** The detail as its sender wrote it. */
  detailText?: string;
}

export function newEvent({ region, source, detailType, resources, time, detail, detailText }: EventParts): BusEvent {
  const fields: Envelope = {
    version: "0",
    id: newUuid(),
    "detail-type": detailType,
    source,
    account: ACCOUNT_ID,
    time,
    region,
    resources,
  };
  const json = detailText === undefined ? JSON.stringify(detail) : withoutSpaces(detailText);
  const text = `${JSON.stringify(fields).slice(0, -1)},"detail":${json}}`;
  // A service's object may hold dates and undefined members, which rules must see as its targets will.
  fields.detail = detailText === undefined ? JSON.parse(json) : detail;
  return { text, fields };
}

export function parseEvent(text: string): BusEvent {
  return { text, fields: JSON.parse(text) };
}

/** AWS bills each started 64 KB as one event. */
export function billedChunks(text: string | Buffer): number {
  return Math.max(1, Math.ceil(Buffer.byteLength(text) / (64 * KIB)));
}
