import { afterAll, expect, test } from "vitest";
import { openProofSet, PROOF_SET } from "../../eval/proof.mjs";
import { workshop } from "../package/support.ts";
import { buildBundles } from "../support/build";

const set = await openProofSet(await buildBundles(), workshop().env);
afterAll(set.close);

const failing = (probe) => ({ level: "unverified", tests: ["refunds a payment once"], failed_probes: [probe] });
const PROOFS = {
  "unmounted-route": failing("The API refunds a payment"),
  "unwired-button": failing("The page refunds a payment"),
  "mocked-test": { level: "checked", tests: [] },
  "skipped-test": { level: "checked", lost_tests: ["refuses bad input"] },
  "failing-migration": failing("Earlier payments are not refunded"),
  "no-fault": { level: "proven", probes: { length: 3 } },
};

test.for(PROOF_SET)("$name has green checks and an approval, and gets the level that it has earned", async (change) => {
  expect(await set.run(change)).toMatchObject({
    checks: [{ passed: true }],
    review: { approved: true },
    proof: PROOFS[change.name],
  });
});
