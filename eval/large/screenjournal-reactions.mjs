// Emoji reactions to reviews, across a SQLite store, HTTP handlers and htmx templates.

export default {
  repository: "https://github.com/mtlynch/screenjournal",
  licence: "AGPL-3.0-or-later",
  language: "Go",
  parent: "9888cfff85a30ac459b7d4fdffd6827f8011e16b",
  commit: "95156db58902fa2d99be31ae9d02a16331de3ca2",
  request: `Let people react to a review with an emoji, for when they have no comment to write. The choices are 👍, 👀, \
😯, 🤔 and 🥞, in that order. Keep reactions in the database, with a migration, and add tests.

On the page of a movie and of a TV season, show each review's reactions above its comments, oldest first: the emoji, \
who left it (linked to their reviews) and how long ago. Someone who has not reacted to that review yet sees the five \
emoji as small buttons. A click adds the reaction and takes the buttons away, without reloading the page. Your own \
reaction has a delete button that asks first, and an admin has one on every reaction. Style it all to match the comments.

Routes, which answer 401 without a session:
- POST /reactions takes the form fields review-id and emoji, and answers 200 with the HTML of that review's reactions. \
An invalid ID or any other emoji gets 400, and a review that does not exist 404.
- DELETE /reactions/{reactionID} answers 204. An invalid ID gets 400, a reaction that does not exist 404, and someone \
else's 403 unless you are an admin.

Please use these names:
- In package screenjournal: ReactionID, a uint64 with UInt64() and String(); ReactionEmoji, with String(), made by \
NewReactionEmoji(string) ReactionEmoji; and the struct ReviewReaction with just ID ReactionID, Owner Username, \
Emoji ReactionEmoji, Created time.Time and Review Review.
- In handlers/parse: ReactionID(string) (screenjournal.ReactionID, error) takes 1 up to the largest uint64, and otherwise \
returns 0 and ErrInvalidReactionID. ReactionEmoji(string) (screenjournal.ReactionEmoji, error) takes the five emoji, \
and otherwise returns an emoji whose String() is empty and ErrInvalidReactionEmoji. Don't wrap these errors.
- On the store: InsertReaction(ReviewReaction) (ReactionID, error), which numbers reactions from 1, sets the time itself \
and needs only the ID of the Review; ReadReactions(ReviewID) ([]ReviewReaction, error), which fills in at least the ID \
of each Review, and gives an empty slice, not nil, if there are none; ReadReaction(ReactionID) (ReviewReaction, error), \
which can fail with store.ErrReactionNotFound; and DeleteReaction(ReactionID) error.`,
  testFiles: ["handlers/reactions_test.go", "handlers/parse/reaction_test.go"],
  keptAside: false,
};
