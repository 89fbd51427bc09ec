// What an update has to send, given the properties that a resource had and those that it is to have.
import { listOf, type Properties, recordOf, textOf } from "../values.ts";

/** An update leaves alone what it does not name. So a property that left the template is sent with its default. */
export function withResets(properties: Properties, previous: Properties, defaults: Properties): Properties {
  const resets = Object.entries(defaults).filter(([name]) => properties[name] == null && previous[name] != null);
  return { ...properties, ...Object.fromEntries(resets) };
}

/** The items of `previous` that have no successor with the same key. */
export function removedItems(previous: unknown, wanted: unknown, keyOf: (item: unknown) => unknown): unknown[] {
  const kept = new Set(listOf(wanted).map((item) => textOf(keyOf(item))));
  return listOf(previous).filter((item) => !kept.has(textOf(keyOf(item))));
}

export function removedKeys(previous: unknown, wanted: unknown): string[] {
  return Object.keys(recordOf(previous)).filter((key) => !Object.hasOwn(recordOf(wanted), key));
}
