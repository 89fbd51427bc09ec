// Validates a definition and compiles it, in one pass. Its JSONata expressions are only listed, for a later check.
import { Pacer } from "../../../core/time/slices.ts";
import { withoutByteOrderMark } from "../../../core/values/json.ts";
import type { Branch, Compilation, CompileOptions } from "./compilation.ts";
import { readState } from "./compile-states.ts";
import { Fields, type Findings } from "./fields.ts";
import { isObject, type Json, type JsonObject, member } from "./json.ts";
import { JsonSyntaxError, parseStrictly } from "./json-parser.ts";
import type { Workflow, WorkflowType } from "./model.ts";
import { MAX_SECONDS } from "./values.ts";

/** The name that AWS gives to a state that is tested by itself. */
export const LONE_STATE = "StateName";

const MAX_NAME_LENGTH = 80;
/** The compiler makes several nested calls for each level, so it cannot follow JSON as deep as data may be. */
const MAX_DEFINITION_NESTING = 400;

export interface Compiled extends Findings {
  /** Absent if there is an error. */
  workflow?: Workflow;
}

export function hasErrors({ diagnostics }: Findings): boolean {
  return diagnostics.some(({ severity }) => severity === "ERROR");
}

class Compiler implements Compilation {
  language: Compilation["language"] = "JSONPath";
  readonly states: Compilation["states"] = new Map();
  readonly labels = new Set<string>();
  readonly #findings: Findings = { diagnostics: [], expressions: [] };
  readonly #names = new Set<string>();
  readonly #branches: Branch[] = [];
  /** Work that the last step has put off, so that other callers can be let in between two states. */
  readonly #putOff: (() => void)[] = [];
  readonly #repeatedKeys = new Map<JsonObject, string>();

  constructor(readonly options: CompileOptions) {}

  async compile(text: string, pacer: Pacer): Promise<Compiled> {
    const { states } = this;
    const findings = this.#findings;
    const definition = this.#parse(text);
    if (!definition) return findings;
    if (pacer.isDue) await pacer.pause();
    const top = this.options.isLoneState ? this.#readLoneState(definition) : this.#readMachine(definition);
    await this.#readPutOff(pacer);
    this.#checkVariables();
    if (hasErrors(findings)) return findings;
    const usesJsonata = [...states.values()].some(({ language }) => language === "JSONata");
    return { ...findings, workflow: { ...top, states, usesJsonata } };
  }

  async #readPutOff(pacer: Pacer): Promise<void> {
    for (const step of this.#putOff.splice(0)) {
      if (pacer.isDue) await pacer.pause();
      step();
      if (this.#putOff.length > 0) await this.#readPutOff(pacer);
    }
  }

  #parse(text: string): JsonObject | undefined {
    let definition: Json = null;
    try {
      const onRepeatedKey = (object: JsonObject, key: string): void => void this.#repeatedKeys.set(object, key);
      // Editors on Windows start a file with a byte order mark, and the AWS CLI sends it along.
      const json = withoutByteOrderMark(text);
      if (json.trim()) definition = parseStrictly(json, { maxNesting: MAX_DEFINITION_NESTING, onRepeatedKey });
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      const { message, location } = error;
      this.#findings.diagnostics.push({ severity: "ERROR", code: "INVALID_JSON_DESCRIPTION", message, location });
      return undefined;
    }
    if (isObject(definition)) return definition;
    const message = "Definition must be a valid JSON object";
    this.#findings.diagnostics.push({ severity: "ERROR", code: "SCHEMA_VALIDATION_FAILED", message });
    return undefined;
  }

  #readMachine(definition: JsonObject): Pick<Workflow, "startAt" | "timeoutSeconds"> {
    const fields = new Fields(definition, "", this.#findings);
    this.language = fields.oneOf("QueryLanguage", ["JSONPath", "JSONata"]) ?? "JSONPath";
    fields.string("Version");
    const timeoutSeconds = fields.number("TimeoutSeconds", { min: 0, max: MAX_SECONDS });
    const startAt = this.readBranch(fields, this.options.type);
    fields.finish();
    return { startAt, timeoutSeconds: timeoutSeconds || undefined };
  }

  #readLoneState(definition: JsonObject): Pick<Workflow, "startAt"> {
    if (definition.QueryLanguage === "JSONata") this.language = "JSONata";
    this.#readStates(new Fields({ [LONE_STATE]: definition }, "/States", this.#findings), this.options.type);
    return { startAt: LONE_STATE };
  }

  readBranch(fields: Fields, type: WorkflowType, outer?: Branch): string {
    fields.require("States", "StartAt");
    const startAt = fields.string("StartAt");
    fields.object("States", (states) => {
      this.#readStates(states, type, outer, (branch) => {
        if (startAt === undefined) return;
        if (!states.has(startAt))
          fields.report(`Missing 'Next' target: ${startAt}`, "StartAt", "MISSING_TRANSITION_TARGET");
        checkTransitions(states, startAt, branch);
      });
    });
    return startAt ?? "";
  }

  #readStates(states: Fields, type: WorkflowType, outer?: Branch, check?: (branch: Branch) => void): void {
    const branch: Branch = { compilation: this, type, outer, current: "", transitions: [], variables: new Map() };
    this.#branches.push(branch);
    states.skipRest();
    for (const name of Object.keys(states.values)) this.#putOff.push(() => this.#readState(states, name, branch));
    this.#putOff.push(() => check?.(branch));
  }

  #readState(states: Fields, name: string, branch: Branch): void {
    if (this.#names.has(name) || this.#repeatedKeys.get(states.values) === name) {
      states.report(`Duplicate State name: ${name}`, name, "DUPLICATE_STATE_NAME");
    }
    if (name === "" || [...name].length > MAX_NAME_LENGTH || /\p{Cc}/u.test(name)) {
      states.report(`Invalid State name: ${name}`, name, "INVALID_STATE_NAME");
    }
    this.#names.add(name);
    branch.current = name;
    const state = states.object(name, (fields) => readState(fields, name, branch));
    if (state) this.states.set(name, state);
  }

  #checkVariables(): void {
    for (const branch of this.#branches) {
      for (const [name, fields] of branch.variables) {
        let { outer } = branch;
        while (outer && !outer.variables.has(name)) outer = outer.outer;
        if (!outer) continue;
        fields.report(
          `The variable name '${name}' was already defined in a parent scope.`,
          "Assign",
          "DUPLICATE_VARIABLE_NAME",
        );
      }
    }
  }
}

function isTerminal(state: Json): boolean {
  const type = member(state, "Type");
  return type === "Succeed" || type === "Fail" || member(state, "End") === true;
}

function checkTransitions(states: Fields, startAt: string, { transitions }: Branch): void {
  const targets = new Map<string, string[]>();
  for (const { from, to, fields, key } of transitions) {
    if (!states.has(to)) fields.report(`Missing 'Next' target: ${to}`, key, "MISSING_TRANSITION_TARGET");
    if (!targets.get(from)?.push(to)) targets.set(from, [to]);
  }
  const reached = new Set([startAt]);
  for (const name of reached) for (const target of targets.get(name) ?? []) reached.add(target);
  for (const name of Object.keys(states.values)) {
    if (!reached.has(name)) states.report(`State "${name}" is not reachable.`, name, "MISSING_TRANSITION_TARGET");
  }
  if (!Object.values(states.values).some(isTerminal)) {
    states.report("Workflow has no terminal state", undefined, "MISSING_END_STATE");
  }
}

export function compileDefinition(text: string, options: CompileOptions, pacer = new Pacer()): Promise<Compiled> {
  return new Compiler(options).compile(text, pacer);
}
