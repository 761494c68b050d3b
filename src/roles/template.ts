/** What New Role writes into `.crewboard/roles/`. */
export const ROLE_TEMPLATE = `---
# The role is named after this file. With the name of a built-in role, it replaces that one.
skills: One line that tells the planner which tasks to give this role.
# strong, standard or cheap
tier: standard
# Without this list the role has every tool that builds, as with "*". "server/*" grants an MCP server's tools.
# tools: [read_file, list_files, search, edit_file, write_file, run_command]
---
Say here how the role works: what it takes care over, and what it never does.
`;
