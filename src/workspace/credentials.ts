const OF_BULLPEN = /^BULLPEN_(TOKEN|DATABASE_URL|ENV)$/
const OF_FORGES =
  /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$|^(GITHUB_PAT|GITHUB_PERSONAL_ACCESS_TOKEN|(GITLAB|GITEA|FORGEJO)_TOKEN|LINEAR_API_KEY)$/

/** Whether a variable holds a credential that must reach nothing that an agent runs or may have written. */
export function isCredentialVariable(name: string): boolean {
  return OF_BULLPEN.test(name) || OF_FORGES.test(name)
}
