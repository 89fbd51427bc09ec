// The items of a Map state, and what an ItemSelector makes of them.
import { tooLarge } from "../language/errors.ts";
import { fits, isObject, type Json, type JsonObject } from "../language/json.ts";
import type { MapState } from "../language/model.ts";
import { BaseScope } from "./scopes.ts";

/** `Map.Item` of the context object, less its index. */
export type MapItem = {
  /** Only for the member of an object. */
  Key?: string;
  Value: Json;
  Source: string;
};

export function stateItem(Value: Json): MapItem {
  return { Value, Source: "STATE_DATA" };
}

/** The items of an array or an object in the state's own data. */
export function stateItems(given: Json[] | JsonObject): MapItem[] {
  if (Array.isArray(given)) return given.map(stateItem);
  return Object.entries(given).map(([Key, Value]) => ({ Key, ...stateItem(Value) }));
}

/** The item as a child gets it when there is no ItemSelector. */
export function plainInput({ Key, Value }: MapItem): Json {
  return Key === undefined ? Value : { Key, Value };
}

/** The input for one item. `input` and `scope` are the Map state's. */
export async function selectItem(
  state: MapState,
  input: Json,
  scope: BaseScope,
  Index: number,
  item: MapItem,
): Promise<Json> {
  const selected = state.itemSelector
    ? await state.itemSelector(input, new ItemScope(scope, { Index, ...item }))
    : plainInput(item);
  if (!fits(selected)) throw tooLarge(state.name);
  return selected;
}

/** The scope of an ItemSelector: its Map state's, with `Map.Item` added to the context. */
class ItemScope extends BaseScope {
  constructor(
    readonly outer: BaseScope,
    readonly item: JsonObject,
  ) {
    super(outer.evaluator);
  }

  context(): Json {
    const context = this.outer.context();
    return { ...(isObject(context) && context), Map: { Item: this.item } };
  }

  variable(name: string): Json | undefined {
    return this.outer.variable(name);
  }
}
