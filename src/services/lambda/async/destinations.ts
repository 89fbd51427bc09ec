// Where an asynchronous invocation's end is reported: destinations get a record, dead-letter targets the bare event.

import { randomUUID } from "node:crypto";
import type { Parcel, ParcelAttributes } from "../../../core/delivery/parcel.ts";
import { asJson } from "../../../core/values/json.ts";
import { errorFields } from "../execution/outcome.ts";
import type { Callee } from "../invocation/callees.ts";
import { type InvokeConfig, LATEST } from "../model.ts";
import { qualifiedArn } from "../names.ts";
import type { StoredEvent } from "../store/events.ts";

const MAX_ERROR_MESSAGE_LENGTH = 1024;

export interface Ending {
  condition: "Success" | "RetriesExhausted" | "EventAgeExceeded" | "ZeroReservedConcurrency";
  attempts: number;
  /** The event's own. */
  payload: Buffer;
  /** Undefined if the function never ran. */
  response: { statusCode: number; executedVersion?: string; functionError?: string; payload: string } | undefined;
}

export interface Report {
  arn: string;
  parcel: Parcel;
  /** Counts the reports that their target refused. */
  failureMetric: string;
}

export function invokeConfigOf({ fn }: Callee, event: StoredEvent): InvokeConfig | undefined {
  return fn.invokeConfigs.get(event.qualifier ?? LATEST);
}

export function reportsOf(callee: Callee, event: StoredEvent, ending: Ending, nowMs: number): Report[] {
  const succeeded = ending.condition === "Success";
  const config = invokeConfigOf(callee, event);
  const destination = succeeded ? config?.onSuccess : config?.onFailure;
  const deadLetterTarget = succeeded ? undefined : callee.version.settings.DeadLetterConfig?.TargetArn;
  const reports: Report[] = [];
  if (destination) {
    // Each record holds the one before, so functions that are each other's failure target stop at the size limit.
    const body = destinationRecord(event, ending, nowMs);
    const parcel = { body, ...addressOf(destination, event, succeeded, nowMs) };
    reports.push({ arn: destination, parcel, failureMetric: "DestinationDeliveryFailures" });
  }
  if (deadLetterTarget) {
    const parcel = { body: ending.payload.toString(), attributes: attributesOf(event, ending) };
    reports.push({ arn: deadLetterTarget, parcel, failureMetric: "DeadLetterErrors" });
  }
  return reports;
}

/** A bucket takes the key, and a bus the settings. */
function addressOf(destination: string, event: StoredEvent, succeeded: boolean, nowMs: number): Partial<Parcel> {
  const time = new Date(nowMs).toISOString().slice(0, 19);
  const day = time.slice(0, 10).replaceAll("-", "/");
  return {
    key: `aws/lambda/async/${event.name}/${day}/${time.replaceAll(":", ".")}-${randomUUID()}`,
    settings: {
      Source: "lambda",
      DetailType: `Lambda Function Invocation Result - ${succeeded ? "Success" : "Failure"}`,
      Resources: [destination, qualifiedArn(event)],
    },
  };
}

/** The payloads go in as they are, so that numbers keep their digits. */
function destinationRecord(event: StoredEvent, ending: Ending, nowMs: number): string {
  const { condition, attempts, response } = ending;
  const head = JSON.stringify({
    version: "1.0",
    timestamp: new Date(nowMs).toISOString(),
    requestContext: {
      requestId: event.request_id,
      functionArn: qualifiedArn(event),
      condition,
      approximateInvokeCount: attempts,
    },
  });
  const request = `${head.slice(0, -1)},"requestPayload":${ending.payload}`;
  if (!response) return `${request}}`;
  const { payload, ...responseContext } = response;
  return `${request},"responseContext":${JSON.stringify(responseContext)},"responsePayload":${asJson(payload)}}`;
}

function attributesOf(event: StoredEvent, { response }: Ending): ParcelAttributes {
  const message = response
    ? (errorFields(Buffer.from(response.payload)).errorMessage ?? response.payload)
    : "Rate Exceeded.";
  return deadLetterAttributes(event.request_id, response?.statusCode ?? 429, message);
}

export function deadLetterAttributes(requestId: string, statusCode: number, message: string): ParcelAttributes {
  // Queues refuse control characters and halves of surrogate pairs, which must not cost the event its place.
  const safeMessage = message
    .slice(0, MAX_ERROR_MESSAGE_LENGTH)
    .replace(/[^\P{Cc}\t\n\r]|\p{Cs}|[\uFFFE\uFFFF]/gu, " ");
  return {
    RequestID: { DataType: "String", StringValue: requestId },
    ErrorCode: { DataType: "Number", StringValue: String(statusCode) },
    ErrorMessage: { DataType: "String", StringValue: safeMessage || "Unknown error" },
  };
}
