// Forms, views, templates, styles and a script, in a Django app.

export default {
  repository: "https://github.com/sissbruecker/linkding",
  licence: "MIT",
  language: "Python",
  parent: "d8733421051db4f05b717ed68f62558b7f104691",
  commit: "82e5b7d9d5ccefc8623146978f62fcdea863a1e7",
  request: `Add tag management, so that people can list, create, rename, delete and merge their tags without the admin app. All of it needs a login and only ever touches the user's own tags: somebody else's tag id is a 404. Link to it as "Manage tags" from the Tags section beside the bookmark list and from the general settings page. The pages should look like the bundle pages, work on a phone, and have tests.

The list, at /tags (URL name linkding:tags.index):
- A table with the class crud-table, with one tbody row for each tag, 50 to a page (?page=2; a page past the end shows the last one). A row has the name, the number of bookmarks, an Edit link, and a Remove button that asks for confirmation. The number is the whole text of a link to the bookmark list filtered by that tag: the path of linkding:bookmarks.index plus ?q=%23python for the tag python.
- ?search=prog keeps the tags whose name contains that, in any case. ?unused=true keeps those with no bookmark. Above the table it says, with no markup inside, "4 tags total", or "Showing 1 of 4 tags" when either filter is on, also when nothing matches. An empty list gets a friendly empty state.
- ?sort= is name-asc (the default), name-desc, count-asc or count-desc. The control is exactly <select id="sort" name="sort" class="form-select" ld-auto-submit>, with plain options for those values in that order, labelled "Name A-Z", "Name Z-A", "Fewest bookmarks" and "Most bookmarks", and the current one marked with a bare selected attribute. After the browser's Back button the filter controls should match the list that is shown.
- A POST to the list with delete_tag=<id> deletes the tag and redirects to the list with the same query string. Message: Tag "NAME" deleted successfully.
- Buttons lead to the pages for adding and merging.

Creating, at /tags/new (linkding:tags.new), and renaming, at /tags/<id>/edit (linkding:tags.edit):
- One required field, name, which is cleaned like tag names elsewhere (spaces become hyphens).
- A name that the user already has, in any case, gives the error: Tag "NAME" already exists. NAME is as it was typed. Changing only the case of a tag's own name is allowed, and other users' tags don't count.
- Messages: Tag "NAME" created successfully. and Tag "NAME" updated successfully.

Merging, at /tags/merge (linkding:tags.merge):
- Two required text inputs with tag autocompletion: target_tag, one name, and merge_tags, names separated by spaces. Names match in any case. Explain on the page what merging does.
- Every bookmark that has one of the merged tags ends up with the target tag, once, and the merged tags are deleted, all in one transaction.
- Each input sits in its own div.form-group together with its errors, and both are validated on every submit. The errors: Tag "NAME" does not exist. (for either input); Please enter only one tag name for the target tag. (target_tag); The target tag cannot be selected for merging. (merge_tags).
- Message: Successfully merged 2 tags (first, second) into "target".

An invalid form is shown again with status 422 and its errors, HTML-escaped as usual, with Django's own text for a missing field. A valid one redirects to the list, which shows the message as a success toast through shared/messages.html.`,
  testFiles: [
    "bookmarks/tests/test_tags_index_view.py",
    "bookmarks/tests/test_tags_new_view.py",
    "bookmarks/tests/test_tags_edit_view.py",
    "bookmarks/tests/test_tags_merge_view.py",
  ],
  keptAside: false,
};
