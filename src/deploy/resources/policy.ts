import { listOf, textOf } from "../values.ts";
import { removedItems } from "./changes.ts";
import { type Context, physical, type ResourceType } from "./type.ts";

/** Sets the policy of a queue or a topic or, given none, takes it away. */
export type SetPolicy = (owner: string, policy: unknown, context: Context) => Promise<unknown>;

/** A type that gives one policy to each queue or topic that its property `owners` names. */
export function policyType(owners: string, setPolicy: SetPolicy): ResourceType {
  const setAll = async (all: unknown, policy: unknown, context: Context): Promise<void> => {
    for (const owner of listOf(all)) await setPolicy(textOf(owner), policy, context);
  };
  // A queue's URL changes with the server's port, and its name does not.
  const nameOf = (owner: unknown): unknown => textOf(owner).split("/").at(-1);
  return {
    properties: `PolicyDocument! ${owners}!`,
    attributes: "Id",
    name: { property: "Id", maxLength: 128 },
    leaf: true,
    // One statement may name something that is skipped, while the others are needed.
    standalone: true,
    dispensable: owners,
    create: async ({ Id }) => physical(textOf(Id), { Id: textOf(Id) }),
    update: ({ properties }, previous, context) =>
      setAll(removedItems(previous[owners], properties[owners], nameOf), undefined, context),
    configure: ({ properties }, _previous, context) => setAll(properties[owners], properties.PolicyDocument, context),
    delete: ({ properties }, context) => setAll(properties[owners], undefined, context),
  };
}
