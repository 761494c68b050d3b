// A migration, the Python API and the command line.

export default {
  repository: "https://github.com/simonw/llm",
  licence: "Apache-2.0",
  language: "Python",
  parent: "dda24010a3be9d1c7abf855b457c2b94265d1518",
  commit: "f740a5cbbde24e5eb5ad464964d8fe72bd5f28eb",
  request: `Add fragments: long pieces of text that are used in many prompts but stored only once in the logs database. Please include tests and docs.

Storage, in a new migration:
- fragments (id integer primary key, hash, content, datetime_utc, source). hash is the SHA-256 of the content in hex, and unique. source is the path or URL that it came from, or null.
- fragment_aliases (alias primary key, fragment_id).
- prompt_fragments and system_fragments (response_id, fragment_id, order). order may be null, and then rows keep the order in which they were inserted.

Python API:
- prompt() on models and conversations, sync and async, takes fragments= and system_fragments=, both lists of strings. The model sees the fragments and then the prompt, joined by newlines, and the system fragments and then the system prompt, stripped and joined by blank lines.
- Logging a response stores and links its fragments. The prompt and system columns hold only the text that was given directly. A conversation that is loaded from the logs gets its fragments back.
- Don't repeat that text in the logged JSON either. Pass prompt_json and response_json through condense_json(obj, replacements) from the condense-json package, which must go into setup.py. The replacement keys are f:<fragment id> for each fragment of the conversation and r:<response id> for a response's text, so the reply inside response_json is stored as {"$": "r:<response id>"}, with or without fragments. llm logs --json shows that JSON as it is stored.

Prompts:
- llm prompt takes -f/--fragment and --sf/--system-fragment, each repeatable. A value is a URL (follow up to 3 redirects), - for stdin, an alias, a hash or a file path. Anything else exits with 1 and the error: Fragment 'VALUE' not found. With a fragment and no prompt, don't wait for input.
- Templates may have the lists fragments and system_fragments, which come before those of the command line. --save writes the values as they were typed, without loading them, and leaves out an empty list.

A new group of commands, llm fragments:
- set ALIAS FRAGMENT stores the fragment and points the alias at it. An alias has only letters, digits, _ and -.
- show ALIAS_OR_HASH prints the content and a newline, or fails with the error above.
- remove ALIAS removes the alias and keeps the fragment.
- list, the default, prints a YAML list whose items have exactly the keys hash, aliases (a list, which may be empty), datetime_utc, source and content (truncated if long). --json gives JSON with the whole content. -q, repeatable, searches hash, alias, source and content.

llm logs:
- -f/--fragment, repeatable, takes a hash or an alias, and keeps the responses that used one of them as a prompt or a system fragment. Take hashes as they are stored, without checking their form.
- With --json every response has prompt_fragments and system_fragments, lists of {hash, content (truncated), aliases}.
- With -s/--short every entry has prompt_fragments and then system_fragments, lists of hashes ([] if there are none), after prompt and attachments and before usage.
- In the Markdown output, a response with prompt fragments gets a "### Prompt fragments" section after its prompt, and one with system fragments gets "### System fragments" after its system prompt. Each is a blank line, the heading, a blank line, and one "- HASH" line for each fragment. The rest of the output stays as it is.`,
  testFiles: ["tests/test_fragments_cli.py", "tests/test_llm.py", "tests/test_llm_logs.py", "tests/test_templates.py"],
  keptAside: true,
};
