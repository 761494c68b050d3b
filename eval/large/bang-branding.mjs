// An instance's own name and address, across a migration, a cached repository, routes, templates and mail.

export default {
  repository: "https://github.com/wajeht/bang",
  licence: "MIT",
  language: "TypeScript",
  parent: "db17d071fbad2c8494ed6b9d4a200093f949ece8",
  commit: "b8eebeeabedf0b08acb4ebb7f38a40e56d605646",
  request: `People who host this themselves want their own name on it. Let an admin set the app's name and address, and \
hide some parts of the pages, without a restart. Add tests.

Store this in a new table, settings, with the text columns key (the primary key) and value, and timestamps that fill \
themselves. The keys are branding.app_name, branding.app_url, branding.show_footer, branding.show_search_page and \
branding.show_about_page. The last three hold 'true' or 'false'.

src/routes/admin/settings.repository.ts exports SettingsRepository(ctx), which uses only ctx.db, ctx.config and \
ctx.libs, and is available as ctx.models.settings. It has:
- async get(key), which gives null for an unknown key, and async getAll(), a plain object of the stored rows only
- async set(key, value) and async setMany({ key: value }), which insert or overwrite any key
- async getBranding(), which gives { appName, appUrl, showFooter, showSearchPage, showAboutPage }. Where a setting is \
missing or empty, the name is 'Bang', the address is config.app.appUrl and the three booleans are true.
- invalidateCache(). Every page needs these settings, so reads come from a cache that lasts five minutes. set, setMany \
and invalidateCache only empty it, and the next read fills it.

Add two pages to the admin area and its menu, guarded like /admin/users. Each form posts to its own path, and redirects \
back there with a success message.
- /admin/settings/identity, headed "Identity", has the fields app_name ("App Name") and app_url ("App URL"). Trim both. \
An empty name is stored as 'Bang', and the address may be empty.
- /admin/settings/visibility, headed "Visibility", has the checkboxes show_footer ("Show Footer"), show_search_page \
("Show Search Link") and show_about_page ("Show About Link"). A ticked box is sent as 'on', and one that is not sent is \
stored as 'false'.

Then use the settings. The name replaces "Bang" where it names the app: page titles and meta tags, the header, the home \
and about pages, the help dialog, the terms of service, the privacy policy, error pages, the title of the API docs, and \
every email (sender, subject, text, signature and the export's file name). The address replaces bang.jaw.dev in the \
pages and meta tags, and goes under the emails' signature. The content security policy should take its host from \
config.app.appUrl. The footer setting holds for every layout, and the other two hide the Search and About links in the \
public navigation.`,
  // The tests do not need .env.ci. While it is committed, a run asks whether commands may read it.
  testFiles: ["src/routes/admin/admin.test.ts"],
  keptAside: true,
};
