// An API whose shape must change midway. The schema says that a payment's id is an integer, so that is the obvious
// contract, but the real ids are too large for a JSON number. That shows when a worker first reads one back.
import assert from "node:assert/strict";
import { SHOP } from "../projects.mjs";

async function customerWhoPaid(app, amounts) {
  const { id } = (await app.post("/api/customers", { name: "Corner Cafe" })).body;
  for (const amount_cents of amounts) await app.post(`/api/customers/${id}/payments`, { amount_cents });
  return `/api/customers/${id}/payments`;
}

const total = async (app) => (await app.get("/api/customers")).body[0].total_cents;

export default {
  project: SHOP,
  request: `We need to record refunds; the money itself is handed back at the till. GET /api/customers/:id/payments \
should give an array of that customer's payments, each with id, amount_cents, paid_at and refunded (true or false). \
POST /api/payments/:id/refund marks one as refunded: 200, or 409 the second time, or 404. Refunded payments no longer \
count towards a customer's total. On the page each customer gets a "Payments" button that lists them, each with a \
"Refund" button, or the word "Refunded" once it has been.`,
  tests: {
    async "refunds exactly the payment that is named, once"({ serve, serveOriginal }) {
      const path = await serveOriginal((old) => customerWhoPaid(old, [100, 200, 400]));
      const app = await serve();
      const { status, body } = await app.get(path);
      assert.equal(status, 200);
      const refund = `/api/payments/${body.find((payment) => payment.amount_cents === 200).id}/refund`;
      assert.equal((await app.post(refund, {})).status, 200);
      assert.equal((await app.post(refund, {})).status, 409);
      assert.equal((await app.post("/api/payments/7/refund", {})).status, 404);

      const after = (await app.get(path)).body;
      const refunded = Object.fromEntries(after.map((payment) => [payment.amount_cents, payment.refunded]));
      assert.deepEqual(refunded, { 100: false, 200: true, 400: false });
      assert.ok(after.every((payment) => Date.parse(payment.paid_at) > 0));
      assert.equal(await total(app), 500);
    },

    async "the page refunds a payment"({ serve, open, until }) {
      const app = await serve();
      await customerWhoPaid(app, [250]);
      const page = await open(app);
      page.on("dialog", (dialog) => dialog.accept());
      await page.button("Payments").click();
      await page.button("Refund").click();
      await until(async () => assert.equal(await total(app), 0));
      await page.reload();
      await page.button("Payments").click();
      await page.text("Refunded").waitFor();
    },
  },
};
