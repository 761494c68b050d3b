// Where each cloud serves its models, by the variables that its own tools read.

type Variables = NodeJS.ProcessEnv;

export function getAwsRegion(env: Variables): string {
  return env.AWS_REGION?.trim() || env.AWS_DEFAULT_REGION?.trim() || "us-east-1";
}

export function findBedrockAddress(env: Variables): string {
  return `https://bedrock-runtime.${getAwsRegion(env)}.amazonaws.com`;
}

export function getVertexRegion(env: Variables): string {
  return env.CLOUD_ML_REGION?.trim() || "global";
}

export function findVertexAddress(env: Variables): string {
  const region = getVertexRegion(env);
  if (region === "global") return "https://aiplatform.googleapis.com/v1";
  if (region === "us" || region === "eu") return `https://aiplatform.${region}.rep.googleapis.com/v1`;
  return `https://${region}-aiplatform.googleapis.com/v1`;
}

export function findFoundryAddress(env: Variables): string | undefined {
  const resource = env.ANTHROPIC_FOUNDRY_RESOURCE?.trim();
  return resource ? `https://${resource}.services.ai.azure.com/anthropic` : undefined;
}

export function findAzureAddress(env: Variables): string | undefined {
  const endpoint = env.AZURE_OPENAI_ENDPOINT?.trim();
  return endpoint ? `${endpoint.replace(/(\/openai(\/v1)?)?\/*$/, "")}/openai/v1` : undefined;
}
