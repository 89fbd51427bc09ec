// Turns a Distributed Map's items into the inputs of its children: MaxItems, then ItemSelector, then ItemBatcher.
import { type MapItem, selectItem } from "../interpreter/items.ts";
import type { BaseScope } from "../interpreter/scopes.ts";
import { MAX_ITEMS } from "../language/compile-map.ts";
import { tooLarge } from "../language/errors.ts";
import { fits, type Json, MAX_PAYLOAD_BYTES, toJson } from "../language/json.ts";
import type { MapState } from "../language/model.ts";

type Stream<Item> = Iterable<Item> | AsyncIterable<Item>;
type Batch = { input: string; itemCount: number };

export async function* selectItems(
  state: MapState,
  items: Stream<MapItem>,
  input: Json,
  scope: BaseScope,
): AsyncGenerator<Json> {
  const maxItems = (await state.distribution?.reader?.maxItems?.(input, scope)) || MAX_ITEMS;
  let index = 0;
  for await (const item of items) {
    yield await selectItem(state, input, scope, index, item);
    if (++index === maxItems) return;
  }
}

export async function* batchItems(
  state: MapState,
  items: Stream<Json>,
  input: Json,
  scope: BaseScope,
): AsyncGenerator<Batch> {
  const batcher = state.distribution?.batcher;
  if (!batcher) {
    for await (const item of items) yield { input: toJson(item), itemCount: 1 };
    return;
  }
  const maxItems = (await batcher.maxItems?.(input, scope)) ?? MAX_ITEMS;
  const maxBytes = (await batcher.maxBytes?.(input, scope)) ?? MAX_PAYLOAD_BYTES;
  const batchInput = await batcher.batchInput?.(input, scope);
  if (batchInput !== undefined && !fits(batchInput)) throw tooLarge(state.name);
  const opening = batchInput === undefined ? '{"Items":[' : `{"BatchInput":${toJson(batchInput)},"Items":[`;
  // The closing brackets, less the comma that the first item does not have.
  const emptyBytes = Buffer.byteLength(opening) + 1;
  let batch: string[] = [];
  let bytes = emptyBytes;
  const close = (): Batch => ({ input: `${opening}${batch.join(",")}]}`, itemCount: batch.length });
  for await (const item of items) {
    const text = toJson(item);
    const itemBytes = Buffer.byteLength(text) + 1;
    if (emptyBytes + itemBytes > maxBytes) throw tooLarge(state.name);
    if (batch.length === maxItems || bytes + itemBytes > maxBytes) {
      yield close();
      batch = [];
      bytes = emptyBytes;
    }
    batch.push(text);
    bytes += itemBytes;
  }
  if (batch.length > 0) yield close();
}
