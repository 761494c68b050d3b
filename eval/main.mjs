// `npm run eval`. The rest is imported late, since it needs packages that a fresh clone lacks.
import { main } from "../scripts/main.mjs";
import { installPackages } from "../scripts/npm-packages.mjs";
import { installPrograms, TO_EVALUATE } from "../scripts/system-programs.mjs";

await main(async () => {
  installPackages();
  const options = await (await import("./options.mjs")).readOptions();
  installPrograms(TO_EVALUATE);
  await (await import("./evaluate.mjs")).evaluate(options);
});
