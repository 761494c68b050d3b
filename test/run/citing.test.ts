// Which test a reviewer means by a name.
import { expect, test } from "vitest";
import { listRequirements } from "../../src/run/state/proof";

test.each([
  ["a.test.js > files > adds up", "adds up", "shown"],
  ["a.test.js > files > adds up", "files > adds up", "shown"],
  ["a.test.js > files > never adds up", "adds up", "unshown"],
  ["a.test.js > adds up (in euros)", "adds up", "unshown"],
  ["tests/test_a.py::TestSum::test_adds[1-2]", "test_adds", "shown"],
  ["tests/test_a.py::test_adds", "tests", "unshown"],
  ["shop.SumTest.adds(int)[1]", "adds", "shown"],
  ["shop.SumTest.also_adds", "adds", "unshown"],
  ["shop/sum TestAdds/in_euros", "TestAdds", "shown"],
  ["shop/sum TestAdds/in_euros", "in_euros", "shown"],
  ["shop/sum TestAdds", "shop", "unshown"],
])("with %s as proof, a requirement that cites %s is %s", (id, name, status) => {
  const judged = [{ requirement: "It adds up.", met: true, tests: [name] }];
  expect(listRequirements({ settings: {} }, { tests: [id], probes: [] }, judged)).toMatchObject([{ status }]);
});
