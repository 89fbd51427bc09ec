import { getAtt, ref } from "../template/intrinsics.ts";
import { TemplateError } from "../template/location.ts";
import { dig, isTrue, listOf, pick, textOf } from "../values.ts";
import { withResourcePolicy } from "./auth-policy.ts";
import type { ExpandApi } from "./expansion.ts";
import { withAuth } from "./openapi.ts";
import { withGatewayResponses, withRestCors } from "./rest-responses.ts";
import { addUsagePlan } from "./rest-usage-plans.ts";
import { withModels } from "./rest-validation.ts";

export const expandRestApi: ExpandApi = (api, definition, expansion, events) => {
  const { properties, logicalId } = api;
  const { StageName, EndpointConfiguration: endpoint } = properties;
  if (StageName === undefined) throw new TemplateError(api.location, `${logicalId} needs a StageName.`);
  const guarded = withAuth(withRestCors(withModels(definition, api, events), properties.Cors), api);
  expansion.replace(api, "AWS::ApiGateway::RestApi", {
    ...pick(properties, "ApiKeySourceType Description DisableExecuteApiEndpoint MinimumCompressionSize Name Policy"),
    Tags: isTrue(properties.PropagateTags) ? properties.Tags : undefined,
    EndpointConfiguration: endpoint && {
      Types: [dig(endpoint, "Type") ?? (dig(endpoint, "VPCEndpointIds") ? "PRIVATE" : endpoint)],
    },
    BinaryMediaTypes: listOf(properties.BinaryMediaTypes).map((type) => textOf(type).replaceAll("~1", "/")),
    Body: withGatewayResponses(withResourcePolicy(guarded, api, events), properties.GatewayResponses),
  });
  const RestApiId = ref(logicalId);
  const deployment = expansion.add(api, "Deployment", "AWS::ApiGateway::Deployment", {
    RestApiId,
    Revision: getAtt(logicalId, "Revision"),
  });
  const stage = expansion.add(api, `${textOf(StageName).replace(/[^A-Za-z0-9]/g, "")}Stage`, "AWS::ApiGateway::Stage", {
    ...pick(properties, "AccessLogSetting MethodSettings StageName Tags TracingEnabled Variables"),
    RestApiId,
    DeploymentId: ref(deployment),
  });
  expansion.shorthands.set(`${logicalId}.Stage`, stage).set(`${logicalId}.Deployment`, deployment);
  // SAM leaves the name out of the stage's ID where it is a parameter.
  expansion.shorthands.set(`${logicalId}Stage`, stage);
  addUsagePlan(api, stage, expansion);
};
