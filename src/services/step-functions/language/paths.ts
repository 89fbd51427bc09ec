import { BareError, DATA_LIMIT_ERROR, runtimeError } from "./errors.ts";
import { equal, estimateSize, isNumeric, isObject, type Json, MAX_PAYLOAD_BYTES, member, toJson } from "./json.ts";
import type { Filter, Operand, Path, PathStep } from "./path-syntax.ts";
import { matches } from "./regex.ts";
import type { PathQuery, Scope } from "./scope.ts";

const MAX_MATCHES_SIZE = 16 * MAX_PAYLOAD_BYTES;

/** What the path selects, or undefined if a definite path finds nothing. */
export function select(path: Path, data: Json, scope: Scope, current: Json = null): Json | undefined {
  let node = rootOf(path, data, scope, current);
  if (node === undefined) return undefined;
  if (path.definite) {
    for (const step of path.steps) node = child(node, step);
    return node;
  }
  let nodes = [node];
  for (const step of path.steps) {
    nodes = nodes.flatMap((parent) => {
      const found = children(parent, step, data, scope);
      scope.spend(found.length + 1);
      return found;
    });
  }
  // A filter straight after `..` meets an object both by itself and as an item of its array.
  const repeats = path.steps.some(({ kind }, at) => kind === "filter" && path.steps[at - 1]?.kind === "descendants");
  return repeats ? [...new Set(nodes)] : nodes;
}

function rootOf({ root }: Path, data: Json, scope: Scope, current: Json): Json | undefined {
  if (root === "data") return data;
  if (root === "current") return current;
  return root === "context" ? scope.context() : scope.variable(root.variable);
}

function child(node: Json | undefined, step: PathStep): Json | undefined {
  if (step.kind === "key") return member(node, step.key);
  if (step.kind === "index") return Array.isArray(node) ? node.at(step.index) : undefined;
  if (step.kind !== "keys" || !isObject(node)) return undefined;
  return Object.fromEntries(step.keys.flatMap((key) => (Object.hasOwn(node, key) ? [[key, node[key] ?? null]] : [])));
}

function sizeOf(node: Json | undefined): number | undefined {
  if (Array.isArray(node) || typeof node === "string") return node.length;
  return isObject(node) ? Object.keys(node).length : undefined;
}

function valuesOf(node: Json): Json[] {
  return typeof node === "object" && node !== null ? Object.values(node) : [];
}

function children(node: Json, step: PathStep, data: Json, scope: Scope): Json[] {
  switch (step.kind) {
    case "wildcard":
      return valuesOf(node);
    case "descendants":
      return containers(node, [], scope);
    case "slice":
      return Array.isArray(node) ? node.slice(step.from, step.to) : [];
    case "indexes":
      scope.spend(step.indexes.length);
      return Array.isArray(node)
        ? step.indexes.map((index) => node.at(index)).filter((item) => item !== undefined)
        : [];
    case "filter": {
      const candidates = Array.isArray(node) ? node : isObject(node) ? [node] : [];
      return candidates.filter((candidate) => holds(step.filter, data, scope, candidate));
    }
    default: {
      if (step.kind === "keys") scope.spend(step.keys.length);
      const found = child(node, step);
      return found === undefined ? [] : [found];
    }
  }
}

function containers(node: Json, found: Json[], scope: Scope): Json[] {
  scope.spend(1);
  if (typeof node === "object" && node !== null) found.push(node);
  for (const value of valuesOf(node)) containers(value, found, scope);
  return found;
}

function holds(filter: Filter, data: Json, scope: Scope, current: Json): boolean {
  scope.spend(1);
  const read = (operand: Operand): Json | undefined =>
    "path" in operand ? select(operand.path, data, scope, current) : operand.literal;
  switch (filter.kind) {
    case "and":
      return filter.filters.every((part) => holds(part, data, scope, current));
    case "or":
      return filter.filters.some((part) => holds(part, data, scope, current));
    case "not":
      return !holds(filter.filter, data, scope, current);
    case "exists": {
      const found = read(filter.operand);
      return "path" in filter.operand && !filter.operand.path.definite ? Boolean(sizeOf(found)) : found !== undefined;
    }
    case "matches":
      return matches(filter.pattern, read(filter.operand), scope);
    case "compare": {
      const [left, right] = [read(filter.left), read(filter.right)];
      if (left === undefined || right === undefined) return filter.operator === "!=" || filter.operator === "nin";
      scope.spend(estimateSize([left, right], MAX_PAYLOAD_BYTES) >> 4);
      return COMPARISONS[filter.operator]?.(left, right, scope) ?? false;
    }
  }
}

/** Negative, zero or positive, or NaN for values that have no order between them. */
export function order(left: Json, right: Json): number {
  const comparable = (isNumeric(left) && isNumeric(right)) || (typeof left === "string" && typeof right === "string");
  if (!comparable) return Number.NaN;
  return left < right ? -1 : left > right ? 1 : 0;
}

function has(list: Json, wanted: Json, scope: Scope): boolean {
  scope.spend(sizeOf(list) ?? 0);
  return Array.isArray(list) && list.some((item) => equal(item, wanted));
}

const COMPARISONS: Record<string, (left: Json, right: Json, scope: Scope) => boolean> = {
  "==": equal,
  "!=": (left, right) => !equal(left, right),
  "<": (left, right) => order(left, right) < 0,
  "<=": (left, right) => order(left, right) <= 0,
  ">": (left, right) => order(left, right) > 0,
  ">=": (left, right) => order(left, right) >= 0,
  in: (left, right, scope) => has(right, left, scope),
  nin: (left, right, scope) => !has(right, left, scope),
  contains: (left, right, scope) =>
    typeof left === "string" && typeof right === "string" ? left.includes(right) : has(left, right, scope),
  size: (left, right) => sizeOf(left) === right,
  empty: (left, right) => (sizeOf(left) === 0) === right,
  subsetof: (left, right, scope) => Array.isArray(left) && left.every((item) => has(right, item, scope)),
  anyof: (left, right, scope) => Array.isArray(left) && left.some((item) => has(right, item, scope)),
  noneof: (left, right, scope) => Array.isArray(left) && !left.some((item) => has(right, item, scope)),
};

/** Fails the execution if the path finds nothing. AWS words that differently for each kind of field. */
export function requireMatch(path: Path, explain: PathQuery<string>): PathQuery {
  return (data, scope) => {
    const found = select(path, data, scope);
    if (found !== undefined) return found;
    throw runtimeError(explain(data, scope));
  };
}

/** For InputPath, OutputPath and the like, where a path that finds nothing fails the execution. */
export function requirePath(path: Path): PathQuery {
  const query = requireMatch(path, (data, scope) => `Invalid path '${path.text}' : ${describeMiss(path, data, scope)}`);
  return path.definite ? query : (data, scope) => checkSize(path, query(data, scope));
}

/** Matches can repeat and contain one another, so together they can be far larger than the data that they came from. */
function checkSize({ text }: Path, found: Json): Json {
  if (estimateSize(found, MAX_MATCHES_SIZE) <= MAX_MATCHES_SIZE) return found;
  throw new BareError(
    DATA_LIMIT_ERROR,
    `The path '${text}' selects data that exceeds the maximum number of bytes service limit.`,
  );
}

function describeMiss(path: Path, data: Json, scope: Scope): string {
  let node = rootOf(path, data, scope, null);
  if (node === undefined) return "The variable is not defined";
  let reached = "$";
  for (const step of path.steps) {
    reached += step.kind === "key" ? `['${step.key}']` : step.kind === "index" ? `[${step.index}]` : "";
    node = child(node, step);
    if (node === undefined && step !== path.steps.at(-1)) return `Missing property in path ${reached}`;
  }
  return `No results for path: ${reached}`;
}

/** For a path that gives the value of a named field. */
export function requireFieldPath(path: Path, field: string): PathQuery {
  return requireMatch(path, (data, scope) => {
    const input = toJson(path.root === "context" ? scope.context() : data);
    return `The JSONPath '${path.text}' specified for the field '${field}' could not be found in the input '${input}'`;
  });
}
