import { ref } from "../template/intrinsics.ts";
import type { Resource } from "../template/stack.ts";
import { dig, isTrue, pick, recordOf, textOf } from "../values.ts";
import { expandEvents } from "./events.ts";
import { type Expansion, tagList } from "./expansion.ts";
import { addPolicies } from "./policies.ts";
import { attachPolicy, setBoundary } from "./roles.ts";

export function expandStateMachine(source: Resource, expansion: Expansion): void {
  const { properties, logicalId } = source;
  const Tags = tagList({ "stateMachine:createdBy": "SAM", ...recordOf(properties.Tags) });
  expansion.replace(source, "AWS::StepFunctions::StateMachine", {
    ...pick(properties, "Definition DefinitionSubstitutions"),
    DefinitionS3Location: properties.DefinitionUri,
    StateMachineName: properties.Name,
    StateMachineType: properties.Type,
    LoggingConfiguration: properties.Logging,
    TracingConfiguration: properties.Tracing,
    RoleArn: properties.Role ?? expansion.addRole(source, "states.amazonaws.com", Tags),
    Tags,
  });
  addPolicies(source, expansion);
  if (isTrue(dig(properties.Tracing, "Enabled"))) attachPolicy(source, "AWSXrayWriteOnlyAccess", expansion);
  setBoundary(source, properties.PermissionsBoundary, expansion);
  const alias = properties.AutoPublishAlias === undefined ? undefined : expandAlias(source, expansion);
  expandEvents(source, ref(alias && isTrue(properties.UseAliasAsEventTarget) ? alias : logicalId), expansion);
}

function expandAlias(source: Resource, expansion: Expansion): string {
  const { logicalId, properties } = source;
  const machine = { StateMachineArn: ref(logicalId) };
  const retained = { retainOnDelete: source.retainOnDelete || !source.deletionPolicy, retainOnReplace: true };
  const version = expansion.add(source, "Version", "AWS::StepFunctions::StateMachineVersion", machine, retained);
  return expansion.add(source, `Alias${textOf(properties.AutoPublishAlias)}`, "AWS::StepFunctions::StateMachineAlias", {
    Name: properties.AutoPublishAlias,
    RoutingConfiguration: [{ StateMachineVersionArn: ref(version), Weight: 100 }],
  });
}
