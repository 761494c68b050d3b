import { delimiter, isAbsolute, join } from "node:path";
import { listFolder } from "./paths";

const IN_HOME = [
  ".ssh .gnupg .netrc .git-credentials .gitconfig .pgpass .my.cnf .mylogin.cnf .password-store .vault-token .env",
  ".aws .azure .kube .docker .oci .s3cfg .boto .terraform.d .terraformrc .pulumi .fly .netlify .wrangler .supabase",
  ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .pip .condarc .gem/credentials .bundle/config .composer/auth.json",
  ".dotnet/corefx .cargo/credentials .cargo/credentials.toml .cargo/config .cargo/config.toml .nuget/NuGet",
  ".m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties",
  ".claude .claude.json .codex .gemini .cline .continue .cursor .copilot .cache/huggingface/token",
  ".cache/huggingface/stored_tokens .vscode-server/data .mozilla .thunderbird .pki snap .var",
  // People export their keys in these, and type them at prompts.
  ".profile .bashrc .bash_profile .zshrc .zshenv .zprofile .bash_history .zsh_history .psql_history .mysql_history",
  ".node_repl_history .python_history .local/share/fish",
  ".local/share/keyrings .local/share/kwalletd .local/share/code-server .local/share/uv/credentials",
  ".local/share/opencode .local/share/com.vercel.cli .colima .lima .orbstack .rd .1password",
  "Library/Keychains Library/Cookies",
].flatMap((line) => line.split(" "));

const IN_APPLICATION_SUPPORT = ["Code", "Cursor", "Google", "Firefox", "Microsoft Edge", "BraveSoftware", "pip"];

/** Variables that move one of those, or name another. */
const MOVED_BY = [
  "XDG_RUNTIME_DIR GNUPGHOME SSH_AUTH_SOCK NETRC PGPASSFILE KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR",
  "AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS",
  "AZURE_CONFIG_DIR CLOUDSDK_CONFIG NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE UV_CONFIG_FILE",
  // The user's own list.
  "CREWBOARD_HIDE",
].flatMap((line) => line.split(" "));

/** The usual places of the user's keys and tokens, whether they exist or not. */
export function credentialPaths(env: NodeJS.ProcessEnv, home: string): string[] {
  const cargo = env.CARGO_HOME;
  return [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_APPLICATION_SUPPORT.map((name) => join(home, "Library/Application Support", name)),
    ...MOVED_BY.flatMap((name) => env[name]?.split(delimiter) ?? []),
    ...(cargo ? ["credentials", "credentials.toml", "config", "config.toml"].map((name) => join(cargo, name)) : []),
    // Commands get the addresses in these, without the tokens.
    "/etc/npmrc",
    "/etc/pip.conf",
  ].filter((path) => isAbsolute(path) && path !== home && !path.startsWith("/dev/"));
}

/** Also true in another user's home folder, and for the folders in which programs keep their settings and logins. */
export function isInCredentialStore(path: string): boolean {
  const stores = [...IN_HOME, ".config", "Library/Application Support", "AppData"];
  return path.startsWith("/run/") || stores.some((name) => `${path}/`.includes(`/${name}/`));
}

/** What stays hidden at the top of a folder that the user allows, which may be a project or someone's home. */
export function listCredentialsIn(folder: string): string[] {
  const variables = listFolder(folder).filter(({ name }) => name.startsWith(".env."));
  return [...IN_HOME, ".git", ...variables.map(({ name }) => name)].map((name) => join(folder, name));
}
