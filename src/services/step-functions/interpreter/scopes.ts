import { runtimeError } from "../language/errors.ts";
import { type Json, type JsonObject, member } from "../language/json.ts";
import { canRecover, type State } from "../language/model.ts";
import type { Expression, Scope } from "../language/scope.ts";
import { type Frame, type MapRunSource, retryCount } from "./frame.ts";
import type { Evaluator } from "./host.ts";
import type { WorkflowRun } from "./run.ts";

/** About a second of path evaluation, far more than a state can need for 256 KiB of data. */
const MAX_WORK_UNITS = 5_000_000;

export abstract class BaseScope implements Scope {
  private spent = 0;

  constructor(readonly evaluator: Evaluator) {}

  abstract context(): Json;
  abstract variable(name: string): Json | undefined;

  spend(units: number): void {
    this.spent += units;
    if (this.spent > MAX_WORK_UNITS) throw runtimeError("The paths of this state take too long to evaluate.");
  }

  evaluate(expressions: Expression[], states: JsonObject): Promise<Json[]> {
    const { input = null, ...rest } = states;
    const readsContext = expressions.some((expression) => expression.readsContext);
    const bindings: JsonObject = { states: readsContext ? { input, context: this.context(), ...rest } : states };
    for (const name of expressions.flatMap(({ variables }) => variables)) {
      const value = this.variable(name);
      if (value !== undefined) bindings[name] = value;
    }
    return this.evaluator.evaluateJsonata(expressions, bindings);
  }
}

/** AWS leaves out a fraction that is zero. */
function timestamp(timeMs: number): string {
  return new Date(timeMs).toISOString().replace(".000Z", "Z");
}

/** The scope of the state that a frame is in. */
export class StateScope extends BaseScope {
  /** Set for a task that hands its token to someone. */
  taskToken?: string;
  /** Set when a task has succeeded. */
  result?: { output: Json; text?: string };

  constructor(
    readonly run: WorkflowRun,
    readonly frame: Frame,
    readonly state: State,
  ) {
    super(run.host);
  }

  context(): Json {
    const { run, frame, state, taskToken } = this;
    const { execution, host } = run;
    const { redriveCount, redriveMs } = execution;
    return (
      host.probe?.context ?? {
        Execution: {
          Id: execution.arn,
          Input: run.executionInput(),
          StartTime: timestamp(execution.startMs),
          Name: execution.name,
          RoleArn: execution.roleArn,
          ...(redriveCount !== undefined && { RedriveCount: redriveCount }),
          ...(redriveMs !== undefined && { RedriveTime: timestamp(redriveMs) }),
        },
        StateMachine: { Id: execution.machineArn, Name: execution.machineName },
        State: {
          Name: host.probe?.stateName ?? state.name,
          EnteredTime: timestamp(frame.enteredMs),
          ...(canRecover(state) && { RetryCount: host.probe?.retryCount ?? retryCount(frame) }),
        },
        ...(taskToken !== undefined && { Task: { Token: taskToken } }),
      }
    );
  }

  variable(name: string): Json | undefined {
    for (let frame: Frame | undefined = this.frame; frame; frame = this.run.parentOf(frame)) {
      const value = member(frame.variables, name);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  allVariables(): JsonObject {
    let variables: JsonObject = {};
    for (let frame: Frame | undefined = this.frame; frame; frame = this.run.parentOf(frame)) {
      variables = { ...frame.variables, ...variables };
    }
    return variables;
  }

  /** The text that a value came as, if it is the state's input or result and that text was kept. */
  keptText(value: Json): string | undefined {
    if (value === this.result?.output) return this.result.text;
    return value === this.frame.input ? this.frame.inputText : undefined;
  }

  textOf(value: Json): string {
    return this.keptText(value) ?? this.run.textOf(value);
  }

  /** The state's input after InputPath. */
  effectiveInput(): Json {
    return this.state.inputPath ? this.state.inputPath(this.frame.input, this) : this.frame.input;
  }

  inspect(stage: string, value: Json | undefined): void {
    const { probe } = this.run.host;
    if (probe) probe.stages[stage] = value;
  }
}

/** A scope over stored data. */
export class FixedScope extends BaseScope {
  constructor(
    evaluator: Evaluator,
    readonly source: Pick<MapRunSource, "context" | "variables">,
  ) {
    super(evaluator);
  }

  context(): Json {
    return this.source.context;
  }

  variable(name: string): Json | undefined {
    return member(this.source.variables, name);
  }
}
