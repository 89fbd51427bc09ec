import type { DescribeContinuousBackupsOutput } from "@aws-sdk/client-dynamodb";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Serves } from "../context.ts";
import { invalid } from "../errors.ts";
import { markExpiries } from "../items/expiry.ts";
import { ATTRIBUTE_NAME } from "../tables/definition.ts";
import { requireTable, saveSettings, withLockedTable } from "../tables/store.ts";
import type { Table } from "../tables/table.ts";

const MAX_RECOVERY_DAYS = 35;

export const describeTimeToLive: Serves<"DescribeTimeToLive"> = async (context, input, call) => {
  const AttributeName = (await requireTable(context, input.TableName, call)).settings.expiryAttribute;
  return { TimeToLiveDescription: { TimeToLiveStatus: AttributeName ? "ENABLED" : "DISABLED", AttributeName } };
};

export const updateTimeToLive: Serves<"UpdateTimeToLive"> = (context, { TableName, TimeToLiveSpecification }, call) => {
  const { Enabled, AttributeName } = TimeToLiveSpecification;
  checkConstraints([["timeToLiveSpecification.attributeName", AttributeName, ATTRIBUTE_NAME]]);
  return withLockedTable(context, TableName, call, async (tx, old) => {
    const current = old.settings.expiryAttribute;
    if (current && current !== AttributeName)
      throw invalid(`TimeToLive is active on a different AttributeName: current AttributeName is ${current}`);
    if (Enabled === (current !== undefined)) throw invalid(`TimeToLive is already ${Enabled ? "enabled" : "disabled"}`);
    const table = await saveSettings(context, tx, old, { expiryAttribute: Enabled ? AttributeName : undefined });
    if (Enabled) await markExpiries(context, tx, table);
    return { TimeToLiveSpecification };
  });
};

export const describeContinuousBackups: Serves<"DescribeContinuousBackups"> = async (context, input, call) => {
  return describeRecovery(await requireTable(context, input.TableName, call));
};

/** Only the setting is kept, as templates and Terraform set it for most tables. Restoring is refused. */
export const updateContinuousBackups: Serves<"UpdateContinuousBackups"> = (
  context,
  { TableName, PointInTimeRecoverySpecification },
  call,
) => {
  const { PointInTimeRecoveryEnabled, RecoveryPeriodInDays: days = MAX_RECOVERY_DAYS } =
    PointInTimeRecoverySpecification;
  checkConstraints([
    ["pointInTimeRecoverySpecification.recoveryPeriodInDays", days, { min: 1, max: MAX_RECOVERY_DAYS }],
  ]);
  return withLockedTable(context, TableName, call, async (tx, table) =>
    describeRecovery(
      await saveSettings(context, tx, table, { recoveryDays: PointInTimeRecoveryEnabled ? days : undefined }),
    ),
  );
};

function describeRecovery({ settings: { recoveryDays } }: Table): DescribeContinuousBackupsOutput {
  return {
    ContinuousBackupsDescription: {
      ContinuousBackupsStatus: "ENABLED",
      PointInTimeRecoveryDescription: {
        PointInTimeRecoveryStatus: recoveryDays ? "ENABLED" : "DISABLED",
        RecoveryPeriodInDays: recoveryDays,
      },
    },
  };
}
