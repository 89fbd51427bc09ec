import { listOf, textOf } from "../values.ts";
import { callOf } from "./intrinsics.ts";
import { type Location, locate, TemplateError } from "./location.ts";
import type { Resource } from "./stack.ts";

export interface Reference {
  logicalId: string;
  attribute: string | undefined;
  location: Location | undefined;
}

/** Every `Ref` and `Fn::GetAtt` that is still pending in a value. */
export function* referencesIn(node: unknown, around?: Location): Generator<Reference> {
  if (typeof node !== "object" || node === null) return;
  const [name, argument] = callOf(node) ?? [];
  // A call that stands inside another has that one's line, which is closer than that of a map further out.
  const location = locate(node) ?? around;
  if (name === "Ref" || name === "Fn::GetAtt") {
    const [logicalId = "", attribute] = listOf(argument).map(textOf);
    yield { logicalId, attribute, location };
  } else {
    for (const member of Object.values(node)) yield* referencesIn(member, location);
  }
}

/** Sorts items so that each follows what it needs. Otherwise they keep their order. */
export function dependencyOrder<T extends Pick<Resource, "dependsOn" | "location">>(items: Map<string, T>): T[] {
  const ordered = new Map<string, T>();
  const visit = (name: string, path: readonly string[]): void => {
    const item = items.get(name);
    if (item === undefined || ordered.has(name)) return;
    if (path.includes(name)) {
      const circle = [...path.slice(path.indexOf(name)), name].join(" > ");
      throw new TemplateError(item.location, `These depend on each other in a circle: ${circle}.`);
    }
    for (const needed of item.dependsOn) visit(needed, [...path, name]);
    ordered.set(name, item);
  };
  for (const name of items.keys()) visit(name, []);
  return [...ordered.values()];
}

export function orderResources(resources: readonly Resource[]): Resource[] {
  const byId = new Map<string, Resource>();
  for (const resource of resources) {
    if (byId.has(resource.logicalId)) {
      throw new TemplateError(resource.location, `Two resources have the logical ID ${resource.logicalId}.`);
    }
    const referred = [...referencesIn(resource.properties)].map(({ logicalId }) => logicalId);
    byId.set(resource.logicalId, { ...resource, dependsOn: [...new Set([...resource.dependsOn, ...referred])] });
  }
  return withDeploymentsLast(dependencyOrder(byId));
}

/** An API's deployment freezes what is there. AWS works in parallel, so templates get by without naming all of that. */
function withDeploymentsLast(ordered: Resource[]): Resource[] {
  const late = new Set<string>();
  for (const { logicalId, type, dependsOn } of ordered) {
    if (/^AWS::ApiGateway(?:V2)?::Deployment$/.test(type) || dependsOn.some((name) => late.has(name)))
      late.add(logicalId);
  }
  return ordered.toSorted((a, b) => Number(late.has(a.logicalId)) - Number(late.has(b.logicalId)));
}
