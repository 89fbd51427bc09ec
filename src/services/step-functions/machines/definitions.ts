// The full check of a definition that a request brings. One that is stored has passed it, and is only compiled.
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Context } from "../context.ts";
import { sdkParameters } from "../integrations/services.ts";
import { analyseAll } from "../jsonata/client.ts";
import type { CompileOptions } from "../language/compilation.ts";
import { type Compiled, compileDefinition, hasErrors } from "../language/compile.ts";
import type { WorkflowType } from "../language/model.ts";
import { DEFINITION } from "../requests/checks.ts";
import { invalidDefinition } from "../requests/errors.ts";
import type { VariableReferences } from "../store/machines.ts";

export async function validate(
  { jsonata, registry }: Context,
  definition: string,
  type: WorkflowType,
  isLoneState = false,
): Promise<Compiled> {
  const options: CompileOptions = { type, isLoneState, sdkParameters: (resource) => sdkParameters(registry, resource) };
  const compiled = await compileDefinition(definition, options);
  const analyses = await analyseAll(jsonata, compiled.expressions);
  for (const [at, { fields, key }] of compiled.expressions.entries()) {
    const { problem, variables = [] } = analyses[at] ?? {};
    if (problem) fields.report(problem.message, key, problem.code);
    for (const name of variables) fields.variablesRead.add(name);
  }
  return hasErrors(compiled) ? { ...compiled, workflow: undefined } : compiled;
}

/** Throws for a definition with an error. Resolves to the variables that its states read, if any does. */
export async function acceptDefinition(
  context: Context,
  definition: string,
  type: WorkflowType,
): Promise<VariableReferences | undefined> {
  checkConstraints([["definition", definition, DEFINITION]]);
  const { workflow, diagnostics } = await validate(context, definition, type);
  if (!workflow) throw invalidDefinition(diagnostics);
  const readers = [...workflow.states.values()].filter(({ variablesRead }) => variablesRead.size > 0);
  if (readers.length === 0) return undefined;
  return Object.fromEntries(readers.map(({ name, variablesRead }) => [name, [...variablesRead]]));
}
