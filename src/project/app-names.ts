// Lets tests name an app's resources by their logical IDs, and catches a misspelt name before it silently does nothing.
import { parseArn } from "../core/aws/arn.ts";
import type { ChaosRule, ChaosSettings } from "../core/chaos.ts";
import { MillraceError } from "../core/errors.ts";
import type { Engine } from "../deploy/engine/contract.ts";
import { withName } from "../deploy/engine/names.ts";
import { RESOURCE_TYPES } from "../deploy/resources/index.ts";
import type { Stack } from "../deploy/template/stack.ts";
import type { Properties } from "../deploy/values.ts";
import { matchByLogicalId, withoutCdkHash } from "./lookup.ts";

const FUNCTION = "AWS::Lambda::Function";

interface Named {
  logicalId: string;
  type: string;
  /** Unknown before the deployment, if it comes from another resource. */
  name: string | undefined;
}

export class AppNames {
  readonly #stacks: { name: string; region: string; resources: Named[] }[];

  constructor(stacks: readonly Stack[]) {
    this.#stacks = stacks.map(({ name, region, resources }) => ({
      name,
      region,
      resources: resources.map(({ logicalId, type, properties }) => ({
        logicalId,
        type,
        name: nameOf(type, properties, name, logicalId),
      })),
    }));
  }

  /** Takes the names that a deployment gave. */
  async learn(engine: Engine): Promise<void> {
    for (const { name, region, resources } of this.#stacks) {
      const deployed = (await engine.list({ region })).find((state) => state.name === name);
      for (const resource of resources) {
        const record = deployed?.resources.find(({ logicalId }) => logicalId === resource.logicalId);
        if (record) resource.name = nameOf(record.type, record.properties, name, record.logicalId);
      }
    }
  }

  /** A function's name, from its logical ID. An ARN, or a name that is unlike any in the app, is given back. */
  functionName(given: string): string {
    return this.#resolve(given, (type) => type === FUNCTION, "function");
  }

  /** The same settings, with names in place of logical IDs. What is malformed is left for the server to refuse. */
  chaos(settings: ChaosSettings | undefined): ChaosSettings | undefined {
    if (!Array.isArray(settings?.rules)) return settings;
    const names = this.#stacks.flatMap(({ resources }) => resources.map(({ name }) => name));
    const resolve = (rule: ChaosRule): ChaosRule =>
      typeof rule?.resource === "string" && !names.includes(rule.resource)
        ? { ...rule, resource: this.#resolve(rule.resource, () => true, "resource") }
        : rule;
    return { ...settings, rules: settings.rules.map(resolve) };
  }

  #resolve(given: string, fits: (type: string) => boolean, kind: string): string {
    if (parseArn(given)) return given;
    const found = matchByLogicalId(given, this.#stacks, fits);
    if (found && !RESOURCE_TYPES.get(found.type)?.name) {
      throw new MillraceError(
        "UNKNOWN_NAME",
        `${given} is an ${found.type}. Name the function, queue or other resource that it belongs to.`,
      );
    }
    if (found) return found.name ?? given;
    const spellings = this.#stacks.flatMap((stack) =>
      stack.resources.flatMap(({ logicalId, type, name = logicalId }) => {
        const short = withoutCdkHash(logicalId);
        return fits(type) ? [short, logicalId, `${stack.name}.${short}`, name] : [];
      }),
    );
    const near = spellings.includes(given) ? undefined : spellings.find((spelling) => isNear(given, spelling));
    if (near === undefined) return given;
    throw new MillraceError(
      "UNKNOWN_NAME",
      `The template has no ${kind} ${given}. Did you mean ${near}? To name one from outside the template, give its ARN.`,
    );
  }
}

function nameOf(typeName: string, properties: Properties, stackName: string, logicalId: string): string | undefined {
  const type = RESOURCE_TYPES.get(typeName);
  const name = type?.name && withName(type, properties, stackName, logicalId)[type.name.property];
  return typeof name === "string" ? name : undefined;
}

/** Whether one slip of the fingers, or two in a long name, would explain the difference. Case does not count. */
function isNear(given: string, known: string): boolean {
  return isWithin(given.length < 8 ? 1 : 2, given.toLowerCase(), known.toLowerCase());
}

/** A slip is a letter that is added, left out, changed, or swapped with the next. */
function isWithin(slips: number, a: string, b: string): boolean {
  if (a === b) return true;
  if (slips === 0) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const restIsWithin = (skipA: number, skipB: number): boolean =>
    isWithin(slips - 1, a.slice(at + skipA), b.slice(at + skipB));
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at];
  return restIsWithin(1, 0) || restIsWithin(0, 1) || restIsWithin(1, 1) || (isSwap && restIsWithin(2, 2));
}
