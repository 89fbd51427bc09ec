// These IDs begin with the real time, so that new rows go to the end of their indexes instead of all over them.
import { newUuid } from "../../../core/values/uuids.ts";

/** The name of an execution that was given none: a UUID that begins with the seconds, and then the milliseconds. */
export function newName(): string {
  const nowMs = Date.now();
  const seconds = Math.floor(nowMs / 1000).toString(16);
  return `${seconds.slice(-8)}-${(nowMs % 1000).toString(16).padStart(3, "0")}${newUuid().slice(12)}`;
}

/** Starts within one millisecond keep their order. */
export function newExecutionId(): string {
  const micros = Math.round((performance.timeOrigin + performance.now()) * 1000);
  return micros.toString(36) + newUuid().slice(-10);
}

/** Names one attempt of one task. Whoever holds it can answer the task, so it cannot be guessed. */
export function newToken(): string {
  return `AQC${newName()}${newUuid()}`.replaceAll("-", "");
}

export function isToken(text: string): boolean {
  return /^AQC[\da-f]{64}$/.test(text);
}
