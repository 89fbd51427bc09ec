import { type AppOptions, loadApp } from "./app.ts";
import { AppNames } from "./app-names.ts";
import { Deployer, type Deployment, type DeployOptions } from "./deployer.ts";
import { Inputs } from "./inputs.ts";

export type { Notice, StackReport } from "../deploy/engine/report.ts";
export { stacksOfApp } from "./app.ts";
export { CdkProject } from "./cdk-project.ts";
export { Reloader } from "./watch.ts";
export type { AppOptions, Deployment, DeployOptions };
export { Deployer };

/** Deploys a SAM or CloudFormation template, or a CDK cloud assembly. A failure leaves the server as it was. */
export function deploy(options: DeployOptions): Promise<Deployment> {
  return new Deployer(options).deploy();
}

export interface AppPreview {
  /** That of its first stack. */
  region: string;
  names: AppNames;
}

/** Reads an app without a server, and so finds most of its faults before one is started. */
export async function preview(options: AppOptions, defaultRegion: string): Promise<AppPreview> {
  const stacks = await loadApp(options, defaultRegion, new Inputs());
  return { region: stacks[0]?.region ?? defaultRegion, names: new AppNames(stacks) };
}
