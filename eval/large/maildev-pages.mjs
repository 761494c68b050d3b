// An inbox that loads a page at a time, across the storage, the REST API, the MCP server and a React UI.

export default {
  repository: "https://github.com/maildev/maildev",
  licence: "MIT",
  language: "TypeScript",
  parent: "e7bc0869aa0ab4ad74d9b5b83e8e8c936c465b34",
  commit: "c96f68fa21d5cd80106d67c472d64f7df0cc733a",
  request: `With thousands of emails the web UI crawls, because it keeps downloading all of them with their bodies. Make \
it list summaries, a page at a time, and search on the server. Add tests, and update the API docs.

In @maildev/core, give Storage and MemoryStorage an async list({ skip, limit, sort, search, unreadOnly }), where the \
argument and each option may be left out. It gives { items, total, storeTotal, unread, skip, limit }: the page of full \
emails, how many match, how many are stored, how many of all stored are unread, and the skip and limit that it used. A \
limit of 0, or none, means everything. sort is 'desc' (the default) or 'asc' by time, and either way emails with the \
same time stay in the order they arrived. search finds a substring, in any case, in the subject, the text body, or a \
name or address in from, to or cc. Also export the type EmailSummary and toSummary(email). A summary has only id, time, \
read, subject, size, sizeHuman, from, to, cc if there is any, attachmentCount, and preview: the first 140 characters \
of the text body, with whitespace collapsed.

In the API:
- GET /api/email/summary takes skip, limit, sort, search and unread=true, and answers in the shape of list(), with \
summaries as the items. The limit is at most 200, and is 50 if it is missing, 0, negative or not a number. A bad skip \
counts as 0. This route wins over /api/email/:id.
- GET /api/email also takes limit and sort, which are not filter fields. Without them it still gives every email, in \
the order of arrival.
- The socket's newMail event carries a summary. Listen to the SMTP server once, not once for each socket.

In the MCP server, the client fetches only the newest 1000 emails, and the maildev://emails resource becomes \
{ total, returned, emails }, with summaries of the newest 200.

In the UI, EmailList starts with one request for 50 summaries (limit=50, with the query string made by URLSearchParams). \
It loads the next 50 when an IntersectionObserver reports that the end of the list isIntersecting, until there are no \
more. The rows stay the list's only buttons, and show the preview and whether there are attachments. When searchQuery in \
the UI store has been still for 200 ms, the list sends it as search, and keeps its "No emails match" message. The \
sidebar's counts and the favicon's badge cover the whole inbox, and during a search the sidebar says "3 of 120 emails". \
The keyboard shortcuts, the search box's arrow keys and the command palette move through that same list. Drop the \
polling and the filtering in the browser, and let a burst of socket events cause one refetch.`,
  testFiles: [
    "packages/core/src/__tests__/storage.test.ts",
    "packages/api/src/__tests__/summary.test.ts",
    "packages/ui/src/__tests__/EmailList.test.tsx",
  ],
  // One is timed. The other counts on how often the list makes a new observer.
  unfairTests: ["in one pass", "stop requesting pages"],
  keptAside: false,
};
