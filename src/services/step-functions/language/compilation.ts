import type { Fields, Language } from "./fields.ts";
import type { State, WorkflowType } from "./model.ts";
import type { ParameterNames, ServiceResource } from "./resources.ts";

export interface CompileOptions {
  type: WorkflowType;
  /** The text is one state without a machine around it. Its transitions may lead anywhere. */
  isLoneState?: boolean;
  /** The parameters of an `aws-sdk:` task's operation, or undefined if there is no such operation. */
  sdkParameters?: (resource: ServiceResource) => ParameterNames | undefined;
}

/** What the whole definition shares while it is compiled. */
export interface Compilation {
  options: CompileOptions;
  language: Language;
  states: Map<string, State>;
  labels: Set<string>;
  /** Compiles `StartAt` and `States`, and returns the first state's name. */
  readBranch(fields: Fields, type: WorkflowType, outer?: Branch): string;
}

/** One `States` object: the top level, a Parallel branch or a Map's processor. It is also a scope of variables. */
export interface Branch {
  compilation: Compilation;
  type: WorkflowType;
  outer?: Branch;
  /** The state being read. */
  current: string;
  transitions: { from: string; to: string; fields: Fields; key: string }[];
  /** Where each variable of this scope is assigned. */
  variables: Map<string, Fields>;
}
