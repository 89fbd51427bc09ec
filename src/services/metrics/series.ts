import type { Metric } from "@aws-sdk/client-cloudwatch";
import { dimensionsKey, type Series } from "../../core/meter/points.ts";
import { ALL_UNITS } from "../../core/meter/units.ts";
import { invalidValue, missingParameter } from "./errors.ts";

const MAX_DIMENSIONS = 30;

/** Checks a metric's names. `path` is what comes before them in the request. */
export function seriesFrom(region: string, { Namespace, MetricName, Dimensions = [] }: Metric, path = ""): Series {
  const namespace = checkNamespace(Namespace);
  const name = checkText(`${path}MetricName`, MetricName, 255);
  checkSize(`${path}Dimensions`, Dimensions, MAX_DIMENSIONS);
  const pairs = Dimensions.map(({ Name, Value }, index): [string, string] => [
    checkText(`${path}Dimensions.member.${index + 1}.Name`, Name, 255),
    checkText(`${path}Dimensions.member.${index + 1}.Value`, Value, 1024),
  ]);
  if (new Map(pairs).size < pairs.length) throw invalidValue("No metric may specify the same dimension name twice.");
  return { region, namespace, name, dimensions: dimensionsKey(Object.fromEntries(pairs)) };
}

export function dimensionsOf({ dimensions }: Pick<Series, "dimensions">): [name: string, value: string][] {
  return Object.entries(JSON.parse(dimensions) as Record<string, string>);
}

export function checkSize(path: string, items: readonly unknown[], max: number): void {
  if (items.length > max) throw invalidValue(`The collection ${path} must not have a size greater than ${max}.`);
}

export function checkUnit(path: string, unit: string | undefined): void {
  if (unit !== undefined && !ALL_UNITS.includes(unit)) {
    throw invalidValue(`The parameter ${path} must be a value in the set [ ${ALL_UNITS.join(", ")} ].`);
  }
}

export function checkNamespace(text: string | undefined): string {
  const namespace = checkText("Namespace", text, 255);
  if (namespace.startsWith(":")) throw invalidValue(`The value ${namespace} for parameter Namespace is invalid.`);
  return namespace;
}

export function checkText(path: string, text: string | undefined, maxChars: number): string {
  if (!text?.trim()) throw missingParameter(path);
  if (text.length > maxChars)
    throw invalidValue(`The parameter ${path} must be shorter than ${maxChars + 1} characters.`);
  return text;
}
