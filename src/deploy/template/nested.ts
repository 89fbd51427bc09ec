// A nested stack becomes part of its parent. Its resources get its logical ID as a prefix.
import { resolve } from "node:path";
import { dig, listOf, mapValues, type Properties, recordOf, textOf } from "../values.ts";
import { evaluate, getAtt, isPending, ref, type Scope } from "./intrinsics.ts";
import { fault, located } from "./location.ts";
import { orderResources } from "./order.ts";
import type { Resource, Stack } from "./stack.ts";

/** Marks a reference to a parameter whose value is pending in the parent. No logical ID can start so. */
export const FROM_PARENT = "^";

const LOCATION_PROPERTY: Record<string, string> = {
  "AWS::CloudFormation::Stack": "TemplateURL",
  "AWS::Serverless::Application": "Location",
};

export type Contents = Pick<Stack, "resources" | "outputs">;

export type LoadChild = (file: string, logicalId: string, parameters: Properties) => Contents;

export function inlineNestedStacks(parent: Contents, loadChild: LoadChild): Contents {
  const children = new Map<string, Contents>();
  const scope: Scope = {
    ref: (name) => (children.has(name) ? name : undefined),
    attribute: (name, attribute) => {
      const output = children.get(name)?.outputs.find((candidate) => attribute === `Outputs.${candidate.name}`);
      if (children.has(name) && !output) throw fault(`The nested stack ${name} has no ${attribute}.`);
      return output?.value;
    },
  };

  // In order, because one nested stack's outputs may be another's parameters.
  const resources = orderResources(parent.resources).flatMap((written) => {
    const resource = {
      ...written,
      properties: recordOf(evaluate(written.properties, scope)),
      dependsOn: written.dependsOn.flatMap(
        (name) => children.get(name)?.resources.map(({ logicalId }) => logicalId) ?? name,
      ),
    };
    const property = LOCATION_PROPERTY[resource.type];
    if (!property) return resource;
    const location = resource.properties[property];
    if (typeof location !== "string" || /^(?:https?|s3):\/\//.test(location)) {
      return { ...resource, skipReason: "Its template is not a local file." };
    }
    const child = located(resource.location, () => childOf(resource, resolve(resource.folder, location), loadChild));
    children.set(resource.logicalId, child);
    return child.resources;
  });

  const exported = [...children].flatMap(([logicalId, { outputs }]) =>
    outputs
      .filter(({ exportName }) => exportName !== undefined)
      .map((output) => ({ ...output, name: logicalId + output.name })),
  );
  const outputs = parent.outputs.map((output) => ({ ...output, value: evaluate(output.value, scope) }));
  return { resources, outputs: [...outputs, ...exported] };
}

function childOf({ logicalId, properties, dependsOn }: Resource, file: string, loadChild: LoadChild): Contents {
  const given = recordOf(properties.Parameters);
  const parameters = mapValues(given, (value, name) =>
    isPending(value) ? ref(FROM_PARENT + name) : listOf(value).map(textOf).join(","),
  );
  const { resources, outputs } = loadChild(file, logicalId, parameters);
  const scope: Scope = {
    ref: (name) => (name.startsWith(FROM_PARENT) ? dig(given, name.slice(1)) : ref(logicalId + name)),
    attribute: (name, attribute) => getAtt(logicalId + name, attribute),
  };
  return {
    resources: resources.map((resource) => ({
      ...resource,
      logicalId: logicalId + resource.logicalId,
      properties: recordOf(evaluate(resource.properties, scope)),
      dependsOn: [
        ...dependsOn,
        ...resource.dependsOn.filter((name) => !name.startsWith(FROM_PARENT)).map((name) => logicalId + name),
      ],
    })),
    outputs: outputs.map((output) => ({ ...output, value: evaluate(output.value, scope) })),
  };
}
