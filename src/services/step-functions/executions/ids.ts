// These IDs begin with the real time, so that new rows go to the end of their indexes instead of all over them.
import { newUuid } from "../../../core/values/uuids.ts";

/** The name of an execution that was given none. */
export function newName(): string {
  const seconds = Math.floor(Date.now() / 1000);
  return seconds.toString(16).slice(-8) + newUuid().slice(8);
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
