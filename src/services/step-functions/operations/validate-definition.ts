import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Serves } from "../context.ts";
import { validate } from "../machines/definitions.ts";
import { DEFINITION, TYPE } from "../requests/checks.ts";

export const validateStateMachineDefinition: Serves<"ValidateStateMachineDefinition"> = async (context, input) => {
  const { definition, type = "STANDARD", severity = "ERROR", maxResults } = input;
  checkConstraints([
    ["definition", definition, DEFINITION],
    ["type", type, TYPE],
    ["severity", severity, { oneOf: ["ERROR", "WARNING"] }],
    ["maxResults", maxResults, { min: 0, max: 100 }],
  ]);
  const { workflow, diagnostics } = await validate(context, definition, type);
  const wanted = [...new Set(["ERROR", severity])].flatMap((level) =>
    diagnostics.filter((one) => one.severity === level),
  );
  const size = maxResults || 100;
  return { result: workflow ? "OK" : "FAIL", diagnostics: wanted.slice(0, size), truncated: wanted.length > size };
};
