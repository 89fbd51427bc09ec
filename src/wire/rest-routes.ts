import type { Model, OperationModel } from "./model.ts";
import type { WireRequest } from "./protocol.ts";
import { malformed } from "./refusals.ts";

interface RestRoute {
  operation: OperationModel;
  method: string;
  pattern: RegExp;
  /** What follows the last label. Most routes are ruled out by it, for less than a try of the pattern. */
  ending: string;
  labels: string[];
  /** Query parameters that are part of the route, such as `List=ALL`. */
  literals: [string, string][];
}

export interface RestMatch {
  operation: OperationModel;
  labels: Map<string, string>;
}

const routesByModel = new WeakMap<Model, RestRoute[]>();

export function matchRestRoute(model: Model, { method, path, query }: WireRequest): RestMatch | undefined {
  const routes = routesByModel.get(model) ?? compileRoutes(model);
  const bare = path.endsWith("/") ? path.slice(0, -1) : path;
  for (const route of routes) {
    const values = route.method === method && bare.endsWith(route.ending) ? route.pattern.exec(path) : null;
    if (!values || !route.literals.every(([name, value]) => new URLSearchParams(query).get(name) === value)) continue;
    // Decoded only now: an ARN in a label has its slashes encoded.
    const labels = new Map(route.labels.map((label, index) => [label, decodeLabel(values[index + 1] ?? "")]));
    return { operation: route.operation, labels };
  }
  return undefined;
}

function compileRoutes(model: Model): RestRoute[] {
  const routes = [...model.operations.values()].map((operation): RestRoute => {
    const [method = "", uri = ""] = operation.http ?? [];
    const [path = "", query] = uri.split("?");
    const labels: string[] = [];
    const source = path.replace(/\/$/, "").replace(/\{(\w+)(\+?)\}/g, (_, label: string, greedy: string) => {
      labels.push(label);
      return greedy ? "(.+)" : "([^/]+)";
    });
    return {
      operation,
      method,
      labels,
      pattern: new RegExp(`^${source}/?$`),
      ending: path.slice(path.lastIndexOf("}") + 1).replace(/\/$/, ""),
      literals: [...new URLSearchParams(query)],
    };
  });
  // The more specific of two routes that both match comes first.
  routes.sort((a, b) => b.literals.length - a.literals.length || a.labels.length - b.labels.length);
  routesByModel.set(model, routes);
  return routes;
}

function decodeLabel(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw malformed("The request's path is not validly percent-encoded.");
  }
}
