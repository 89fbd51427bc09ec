import { validationError } from "../errors.ts";
import type { Span } from "../read-periods.ts";
import { FUNCTIONS } from "./functions.ts";
import { type Expression, parseExpression } from "./parse.ts";
import { asSeries, type Budget, MathError, type Scope, type TimeSeries, type Value } from "./values.ts";

const MAX_DEPTH = 1100;

export interface ExpressionQuery {
  id: string;
  text: string;
  span: Span;
}

/** The metric math of one request. Each expression is computed once, when it is first needed. */
export class Evaluation {
  readonly #metrics: ReadonlyMap<string, TimeSeries>;
  readonly #expressions: Map<string, ExpressionQuery>;
  readonly #budget: Budget;
  readonly #values: Map<string, Value>;
  readonly #begun = new Set<string>();

  constructor(metrics: ReadonlyMap<string, TimeSeries>, expressions: readonly ExpressionQuery[], budget: Budget) {
    this.#metrics = metrics;
    this.#expressions = new Map(expressions.map((query) => [query.id, query]));
    this.#budget = budget;
    this.#values = new Map(metrics);
  }

  async results(id: string, label: string | undefined): Promise<TimeSeries[]> {
    try {
      const value = await this.#valueOf(id, 0);
      if (typeof value !== "object") throw new MathError("The result must be a time series or an array of them");
      const results = Array.isArray(value)
        ? value.map((series) => ({ ...series, label: label ? `${label} ${series.label}` : series.label }))
        : [{ ...value, label: label ?? (this.#metrics.has(id) ? value.label : id) }];
      for (const { points } of results) this.#budget.spend(points.size + 1);
      return results;
    } catch (error) {
      throw error instanceof MathError ? validationError(`Error in expression '${id}': ${error.message}`) : error;
    }
  }

  async #valueOf(id: string, depth: number): Promise<Value> {
    const known = this.#values.get(id);
    if (known !== undefined) return known;
    const query = this.#expressions.get(id);
    if (!query) throw new MathError(`Unrecognized metric id '${id}'`);
    if (this.#begun.has(id)) throw new MathError("Circular dependency between expressions");
    this.#begun.add(id);
    const scope = { budget: this.#budget, span: query.span, metrics: this.#metrics };
    const value = await this.#compute(parseExpression(query.text), scope, depth);
    this.#values.set(id, value);
    return value;
  }

  async #compute(expression: Expression, scope: Scope, depth: number): Promise<Value> {
    if (this.#budget.isDue) await this.#budget.pause();
    if (depth > MAX_DEPTH) throw new MathError("The expressions are nested too deeply");
    if (expression.kind === "constant") return expression.value;
    if (expression.kind === "reference") return this.#valueOf(expression.id, depth + 1);
    const values: Value[] = [];
    for (const part of expression.kind === "array" ? expression.items : expression.args) {
      const value = await this.#compute(part, scope, depth + 1);
      if (Array.isArray(value)) this.#budget.spend(value.length);
      values.push(value);
    }
    if (expression.kind === "array") return values.flat().map(asSeries);
    const run = FUNCTIONS.get(expression.name);
    if (!run) throw new MathError(`Millrace does not support the function ${expression.name}`);
    return run(values, scope);
  }
}
