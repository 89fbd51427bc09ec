import { type Cursor, parseWhole, withoutEscapes } from "./cursor.ts";
import { runtimeError } from "./errors.ts";
import { INTRINSICS, InvalidArguments } from "./intrinsic-functions.ts";
import { estimateSize, MAX_PAYLOAD_BYTES, toJson } from "./json.ts";
import { parsePath, parseScalar } from "./path-syntax.ts";
import { requireFieldPath, requireMatch } from "./paths.ts";
import type { PathQuery } from "./scope.ts";

const MAX_NESTED_CALLS = 10;
const MAX_ARGUMENTS_SIZE = 16 * MAX_PAYLOAD_BYTES;

/** Compiles the value of a field such as `total.$`. Undefined if it is neither a path nor an intrinsic call. */
export function compilePathOrCall(text: string, field: string, variables: Set<string>): PathQuery | undefined {
  return parseWhole(text, variables, (cursor) =>
    cursor.peek("$") ? requireFieldPath(parsePath(cursor), field) : parseCall(cursor, 1),
  );
}

function parseCall(cursor: Cursor, depth: number): PathQuery {
  if (depth > MAX_NESTED_CALLS) cursor.fail();
  cursor.expect("States.");
  const name = cursor.take(/\w+/y) ?? cursor.fail();
  const { minArguments, maxArguments, call } = INTRINSICS.get(name) ?? cursor.fail();
  cursor.expect("(");
  let position = 0;
  const parseNext = (): PathQuery => parseArgument(cursor.skipSpaces(), depth, name === "Format" && position++ === 0);
  const parameters = cursor.skipSpaces().peek(")") ? [] : cursor.list(",", parseNext);
  cursor.expect(")");

  return (data, scope) => {
    const values = parameters.map((parameter) => parameter(data, scope));
    try {
      if (values.length < minArguments || values.length > maxArguments)
        throw new InvalidArguments("wrong number of arguments");
      const size = estimateSize(values, MAX_ARGUMENTS_SIZE);
      if (size > MAX_ARGUMENTS_SIZE) throw new InvalidArguments("the arguments are too large");
      scope.spend(size >> 4);
      return call(...values);
    } catch (error) {
      if (!(error instanceof InvalidArguments)) throw error;
      throw runtimeError(
        `There was an error while evaluating the intrinsic function: ${cursor.text}. Invalid arguments in States.${name}: ${error.message}`,
      );
    }
  };
}

function parseArgument(cursor: Cursor, depth: number, isTemplate: boolean): PathQuery {
  if (cursor.peek("States.")) return parseCall(cursor, depth + 1);
  if (cursor.peek("$")) {
    const path = parsePath(cursor, "argument");
    const miss = `The function '${cursor.text}' had the following error: The JsonPath argument for the field '${path.text}'`;
    return requireMatch(path, (data) => `${miss} could not be found in the input '${toJson(data)}'`);
  }
  const quoted = cursor.takeDelimited("'");
  if (quoted?.replace(/\\['{}\\]/g, "").includes("\\")) cursor.fail();
  // States.Format reads the escapes itself, since they tell a literal brace from a placeholder.
  const literal = quoted === undefined ? parseScalar(cursor) : isTemplate ? quoted : withoutEscapes(quoted);
  return () => literal;
}
