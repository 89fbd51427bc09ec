import { wildcardTest } from "../../../core/aws/wildcard.ts";
import type { Fields } from "./fields.ts";
import { isNumeric, type Json } from "./json.ts";
import type { Path } from "./path-syntax.ts";
import { order, requireMatch, select } from "./paths.ts";
import type { PathQuery, Query } from "./scope.ts";
import { parseTimestamp } from "./timestamps.ts";
import { constant, readExpression, readPath } from "./values.ts";

/** Each turns a value into something that `order` can compare, or gives undefined for a value of another type. */
const TYPES = {
  String: (value: Json) => (typeof value === "string" ? value : undefined),
  Numeric: (value: Json) => (isNumeric(value) ? value : undefined),
  Boolean: (value: Json) => (typeof value === "boolean" ? Number(value) : undefined),
  Timestamp: parseTimestamp,
} satisfies Record<string, (value: Json) => Json | undefined>;

const RELATIONS = {
  Equals: (sign: number) => sign === 0,
  LessThan: (sign: number) => sign < 0,
  GreaterThan: (sign: number) => sign > 0,
  LessThanEquals: (sign: number) => sign <= 0,
  GreaterThanEquals: (sign: number) => sign >= 0,
};

type Test = PathQuery<boolean>;
type Operator = (fields: Fields, key: string, variable: Path) => Test | undefined;

function required(path: Path): PathQuery {
  const miss = `Invalid path '${path.text}': The choice state's condition path references an invalid value.`;
  return requireMatch(path, () => miss);
}

function comparison(type: keyof typeof TYPES, relation: (sign: number) => boolean, byPath: boolean): Operator {
  const convert = TYPES[type];
  return (fields, key, variable) => {
    const path = byPath ? readPath(fields, key) : undefined;
    const literal = fields.raw(key) ?? null;
    if (!byPath && convert(literal) === undefined) {
      if (type === "Timestamp") return fields.report("String does not match RFC3339 timestamp", key);
      return fields.wrongType(key, type === "Numeric" ? "INTEGER, FLOAT" : type.toUpperCase());
    }
    const [readLeft, readRight] = [required(variable), path ? required(path) : () => literal];
    return (data, scope) =>
      relation(order(convert(readLeft(data, scope)) ?? null, convert(readRight(data, scope)) ?? null));
  };
}

function typeTest(convert: (value: Json) => Json | undefined): Operator {
  return (fields, key, variable) => {
    const [expected, read] = [fields.boolean(key), required(variable)];
    return (data, scope) => (convert(read(data, scope)) !== undefined) === expected;
  };
}

function isPresent(fields: Fields, key: string, variable: Path): Test {
  const expected = fields.boolean(key);
  return (data, scope) => (select(variable, data, scope) !== undefined) === expected;
}

function stringMatches(fields: Fields, key: string, variable: Path): Test {
  const pieces = [""];
  for (const [token] of (fields.string(key) ?? "").matchAll(/\\[*\\]|./gs)) {
    if (token === "*") pieces.push("");
    else pieces[pieces.length - 1] += token.slice(-1);
  }
  const matches = wildcardTest(pieces);
  const read = required(variable);
  return (data, scope) => {
    const value = read(data, scope);
    if (typeof value !== "string") return false;
    if (pieces.length > 1) scope.spend(value.length >> 6);
    return matches(value);
  };
}

function listOperators(): ReadonlyMap<string, Operator> {
  const operators = new Map<string, Operator>([
    ["IsPresent", isPresent],
    ["IsNull", typeTest((value) => (value === null ? value : undefined))],
    ["StringMatches", stringMatches],
  ]);
  for (const type of ["String", "Numeric", "Boolean", "Timestamp"] as const) {
    operators.set(`Is${type}`, typeTest(TYPES[type]));
    for (const [name, relation] of Object.entries(RELATIONS)) {
      if (type === "Boolean" && name !== "Equals") continue;
      operators.set(`${type}${name}`, comparison(type, relation, false));
      operators.set(`${type}${name}Path`, comparison(type, relation, true));
    }
  }
  return operators;
}

const OPERATORS = listOperators();

function readRule(fields: Fields): Test | undefined {
  const keys = Object.keys(fields.values).filter((key) => OPERATORS.has(key) || ["And", "Or", "Not"].includes(key));
  const [key] = keys;
  if (key === undefined || keys.length > 1) {
    fields.reportMissing("A Choice Rule must have exactly one of And, Or, Not or a comparison operator");
    return undefined;
  }
  if (key === "Not") {
    const test = fields.object(key, readRule);
    return test && ((data, scope) => !test(data, scope));
  }
  if (key === "And" || key === "Or") {
    const tests = fields.objects(key, readRule);
    const method = key === "And" ? "every" : "some";
    return (data, scope) => tests[method]((test) => test(data, scope));
  }
  fields.require("Variable");
  fields.raw(key);
  const variable = readPath(fields, "Variable");
  return variable && OPERATORS.get(key)?.(fields, key, variable);
}

/** The condition of one entry of `Choices`. */
export function readCondition(fields: Fields): Query<boolean> | undefined {
  if (fields.language === "JSONPath") {
    fields.allows("Condition", "JSONata");
    return readRule(fields);
  }
  fields.require("Condition");
  const expression = readExpression(fields, "Condition", "boolean", (value) => typeof value === "boolean");
  return expression ?? constant(fields.boolean("Condition"));
}
