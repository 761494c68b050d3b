// Sign-up and login, across the database, the API and a form.
import assert from "node:assert/strict";
import { NOTES } from "../projects.mjs";

const FIRST = { email: "first@example.com", password: "correct horse" };
const SECOND = { email: "second@example.com", password: "battery staple" };

async function signedUp(app, account) {
  const client = app.client();
  assert.equal((await client.post("/api/signup", account)).status, 201);
  return client;
}

export default {
  project: NOTES,
  request: `Add accounts, so that each person sees only their own notes. POST /api/signup and POST /api/login take \
{ email, password } and set a session cookie, and POST /api/logout ends the session. Sign-up answers 201, or 409 for \
an email that is taken, or 400 for a password under 8 characters; a wrong login gets 401. The notes routes answer 401 \
without a session, and 404 for someone else's note. Notes that exist already go to the first account that signs up. \
Signed out, the page shows one form with the fields Email and Password and the buttons "Sign up" and "Log in". Signed \
in, it has a "Log out" button.`,
  tests: {
    async "keeps notes to their owner"({ serve }) {
      const app = await serve();
      const [owner, other] = [await signedUp(app, FIRST), await signedUp(app, SECOND)];
      const path = `/api/notes/${(await owner.post("/api/notes", { title: "Mine" })).body.id}`;
      assert.equal((await app.get("/api/notes")).status, 401);
      assert.equal((await app.post("/api/notes", { title: "Nobody's" })).status, 401);
      assert.deepEqual((await other.get("/api/notes?q=mine")).body, []);
      assert.equal((await other.get(path)).status, 404);
      assert.equal((await other.patch(path, { title: "Taken" })).status, 404);
      assert.equal((await other.delete(path)).status, 404);
      assert.equal((await owner.get(path)).body.title, "Mine");
    },

    async "refuses a bad sign-up or login, and stores no password"({ serve, storedData }) {
      const app = await serve();
      await signedUp(app, FIRST);
      assert.equal((await app.post("/api/signup", FIRST)).status, 409);
      assert.equal((await app.post("/api/signup", { ...SECOND, password: "short" })).status, 400);
      assert.equal((await app.post("/api/login", { ...FIRST, password: "wrong horse" })).status, 401);
      assert.equal((await app.post("/api/login", SECOND)).status, 401);
      assert.ok(!storedData().includes(FIRST.password));
    },

    async "logging out ends the session on the server"({ serve }) {
      const app = await serve();
      await signedUp(app, FIRST);
      const client = app.client();
      await client.post("/api/login", FIRST);
      const sameSession = app.client(client.cookies);
      assert.equal((await sameSession.get("/api/notes")).status, 200);
      await client.post("/api/logout", {});
      assert.equal((await sameSession.get("/api/notes")).status, 401);
    },

    async "old notes go to the first account"({ serve, serveOriginal }) {
      await serveOriginal((old) => old.post("/api/notes", { title: "From before" }));
      const app = await serve();
      const [first, second] = [await signedUp(app, FIRST), await signedUp(app, SECOND)];
      assert.equal((await first.get("/api/notes?q=from before")).body.length, 1);
      assert.deepEqual((await second.get("/api/notes?q=from before")).body, []);
    },

    async "the page signs up, logs out and logs in"({ serve, open }) {
      const page = await open(await serve());
      const enter = async (button) => {
        await page.field("Email").fill(FIRST.email);
        await page.field("Password").fill(FIRST.password);
        await page.button(button).click();
      };
      await enter("Sign up");
      await page.field("Title").fill("From the page");
      await page.button("Add note").click();
      await page.text("From the page").waitFor();
      await page.button("Log out").click();
      await page.text("From the page").waitFor({ state: "hidden" });
      await enter("Log in");
      await page.text("From the page").waitFor();
    },
  },
};
