import { readCondition } from "./choice-rules.ts";
import type { Branch } from "./compilation.ts";
import {
  readAssign,
  readFilter,
  readNextOrEnd,
  readOutput,
  readPlainExit,
  readResultPath,
  readTarget,
  readWork,
} from "./compile-flow.ts";
import { readMap } from "./compile-map.ts";
import { readTask } from "./compile-task.ts";
import { LateError, QUERY_ERROR, runtimeError } from "./errors.ts";
import type { Fields } from "./fields.ts";
import { toText } from "./json.ts";
import type { ChoiceState, Common, State } from "./model.ts";
import { requireMatch, requirePath } from "./paths.ts";
import type { Query } from "./scope.ts";
import { readArguments, readPayloadTemplate } from "./templates.ts";
import { parseTimestamp } from "./timestamps.ts";
import {
  constant,
  isString,
  MAX_SECONDS,
  readDirectNumber,
  readExpression,
  readReferencePath,
  readText,
  toNumber,
} from "./values.ts";

const TYPES = ["Task", "Wait", "Pass", "Succeed", "Fail", "Choice", "Parallel", "Map"] as const;
const TIMESTAMP_FORMAT = "ISO-8601 extended offset date-time format string";

export function readState(fields: Fields, name: string, branch: Branch): State | undefined {
  const { compilation } = branch;
  fields.stateLocation = fields.location;
  fields.variablesRead = new Set();
  fields.language = fields.oneOf("QueryLanguage", ["JSONPath", "JSONata"]) ?? compilation.language;
  if (fields.language === "JSONPath" && compilation.language === "JSONata") {
    fields.report("'QueryLanguage' can not be 'JSONPath' if set to 'JSONata' for whole state machine");
  }
  fields.require("Type");
  const type = fields.oneOf("Type", TYPES);
  const inputPath = type === "Fail" ? undefined : readFilter(fields, "InputPath");
  const common: Common = { name, language: fields.language, variablesRead: fields.variablesRead, inputPath, exit: {} };

  switch (type) {
    case "Pass": {
      const exit = readPlainExit(fields, branch, readNextOrEnd(fields, branch));
      return {
        ...common,
        type,
        exit: { ...exit, resultPath: readResultPath(fields) },
        result: fields.allows("Result", "JSONPath") ? fields.raw("Result") : undefined,
        parameters: readPayloadTemplate(fields, "Parameters"),
      };
    }
    case "Succeed":
      return { ...common, type, exit: { output: readOutput(fields), outputPath: readFilter(fields, "OutputPath") } };
    case "Fail":
      return { ...common, type, error: readText(fields, "Error"), cause: readText(fields, "Cause") };
    case "Choice":
      return readChoice(fields, common, branch);
    case "Wait": {
      fields.exactlyOne("Seconds", "SecondsPath", "Timestamp", "TimestampPath");
      const exit = readPlainExit(fields, branch, readNextOrEnd(fields, branch));
      return { ...common, type, exit, seconds: readSeconds(fields), timestampMs: readTimestamp(fields) };
    }
    case "Task":
      return readTask(fields, common, branch);
    case "Parallel": {
      fields.require("Branches");
      const branches = fields.objects("Branches", (inner) => compilation.readBranch(inner, branch.type, branch));
      return { ...common, type, ...readWork(fields, branch), parameters: readArguments(fields), branches };
    }
    case "Map":
      return readMap(fields, common, branch);
    default:
      fields.skipRest();
      return undefined;
  }
}

function readChoice(fields: Fields, common: Common, branch: Branch): ChoiceState {
  fields.require("Choices");
  const exit = readPlainExit(fields, branch, readTarget(fields, "Default", branch));
  const rules = fields.objects("Choices", (rule) => {
    rule.require("Next");
    const condition = readCondition(rule);
    const next = readTarget(rule, "Next", branch);
    const own = { next, assign: readAssign(rule, branch), output: readOutput(rule), outputPath: exit.outputPath };
    return condition && { condition, exit: own };
  });
  return { ...common, type: "Choice", exit, rules };
}

function readSeconds(fields: Fields): Query<number> | undefined {
  const direct = readDirectNumber(fields, "Seconds", { min: 0, max: MAX_SECONDS });
  const path = readReferencePath(fields, "SecondsPath");
  if (!path) return direct;
  const query = requireMatch(path, () => `The SecondsPath parameter does not reference an input value: ${path.text}`);
  return (data, scope) => {
    const found = query(data, scope);
    const seconds = toNumber(found);
    if (Number.isSafeInteger(seconds) && seconds >= 0) return Math.min(seconds, MAX_SECONDS);
    const problem = Number.isSafeInteger(seconds) ? "references a negative value" : "cannot be parsed as a long value";
    throw runtimeError(`The SecondsPath parameter ${problem}: ${path.text} == ${toText(found)}`);
  };
}

function readTimestamp(fields: Fields): Query<number> | undefined {
  const expression = readExpression(fields, "Timestamp", "string", isString);
  const path = readReferencePath(fields, "TimestampPath");
  const query = expression ?? (path && requirePath(path));
  if (!query) {
    const text = fields.string("Timestamp");
    if (text === undefined) return undefined;
    return constant(parseTimestamp(text)) ?? fields.report("String does not match RFC3339 timestamp", "Timestamp");
  }
  return async (data, scope) => {
    const found = await query(data, scope);
    const timeMs = parseTimestamp(found);
    if (timeMs !== undefined) return timeMs;
    if (path) {
      throw runtimeError(
        `The TimestampPath parameter does not reference a valid ${TIMESTAMP_FORMAT}: ${path.text} == ${toText(found)}`,
      );
    }
    throw new LateError(
      QUERY_ERROR,
      `The Timestamp field cannot be parsed as an ${TIMESTAMP_FORMAT}: ${found}`,
      "Timestamp",
    );
  };
}
