import type { Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { targetOf } from "../store/change-sets.ts";
import { templateOf } from "../store/stacks.ts";
import { parseTemplate } from "../templates/parse.ts";
import { summaryOf } from "../templates/summary.ts";
import { requireChangeSet, requireStack, storedTemplate, templateIn } from "./requests.ts";

export const getTemplate: Serves<"GetTemplate"> = async ({ db }, input, call) => {
  const { StackName, ChangeSetName, TemplateStage } = input;
  if (StackName === undefined && ChangeSetName === undefined)
    throw invalid("StackName is required if ChangeSetName is not specified.");
  const template =
    ChangeSetName === undefined
      ? await storedTemplate(db, await requireStack(db, call, StackName ?? ""))
      : (await targetOf(db, (await requireChangeSet(db, call, ChangeSetName, StackName)).id))?.template;
  const TemplateBody = (TemplateStage !== "Original" && template?.processed) || template?.original;
  return { TemplateBody, StagesAvailable: ["Original", "Processed"] };
};

export const getTemplateSummary: Serves<"GetTemplateSummary"> = async (core, input, call) => {
  if (input.StackName === undefined) return summaryOf(await parseTemplate(await templateIn(core, input, call)));
  const stack = await requireStack(core.db, call, input.StackName);
  if (stack.status === "REVIEW_IN_PROGRESS")
    throw invalid("GetTemplateSummary cannot be called on REVIEW_IN_PROGRESS stacks.");
  const template = await templateOf(core.db, stack.id);
  return summaryOf(template ? await parseTemplate(template.original) : {});
};

export const validateTemplate: Serves<"ValidateTemplate"> = async (core, input, call) => {
  const { Parameters, Description, Capabilities, CapabilitiesReason, DeclaredTransforms } = summaryOf(
    await parseTemplate(await templateIn(core, input, call)),
  );
  return { Parameters, Description, Capabilities, CapabilitiesReason, DeclaredTransforms };
};
