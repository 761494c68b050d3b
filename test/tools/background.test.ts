import { expect, test } from "vitest";
import { processesWith } from "../sandbox/support";
import { builds, gave, part, project, refused } from "../support/project";
import { all, call, finish, gate, plan, shell, write } from "../support/script.mjs";

const background = (command) => call("run_command", { command, background: true });

test("a background server answers later commands but no check, tells what it prints, and ends with the task", async () => {
  const mark = `server-${process.pid}`;
  const serve = `node -e 'http.createServer((_, out) => (console.log("asked"), out.end("served"))).listen(4321)' ${mark}`;
  const ask = "curl -sS localhost:4321";
  const patiently = `until ${ask} 2>/dev/null; do sleep 0.05; done`;
  const shop = await project({
    planner: [plan([{ ...part("api"), verify: `! ${ask}` }], { checks: [`! ${ask}`] })],
    api: [
      background(serve),
      shell(patiently),
      call("run_command", { command: ask, stop: 1 }),
      background("until rm go; do sleep 0.05; done 2>/dev/null; echo broken; exit 3"),
      shell("touch go; while [ -e go ]; do sleep 0.05; done"),
      background(serve),
      shell(patiently),
      ...builds("api"),
    ],
  });
  const run = await shop.run();
  const results = shop.results("api");
  expect(results.slice(0, 3)).toEqual([
    gave(/^\[Running as background command 1\.\]$/),
    gave(/^served\n.*\[Background command 1 printed:\nasked\]/s),
    gave(/Failed to connect/),
  ]);
  expect(JSON.stringify(results)).toContain("Background command 2 ended with exit code 3");
  expect(run.state.status).toBe("ready");
  expect(processesWith(mark)).toEqual([]);
});

test("a server outlasts a failed verify, and comes back after a merge, which a database's data outlasts", async () => {
  const started = gate();
  const serve = "echo >> $TMPDIR/starts; exec socat TCP-LISTEN:4321,fork,reuseaddr SYSTEM:'wc -l < $TMPDIR/starts'";
  const ask = shell(
    'until socat -u TCP:127.0.0.1:4321 - 2>/dev/null; do sleep 0.05; done; redis-cli -u "$REDIS_URL" incr n',
  );
  const shop = await project({
    planner: [plan([part("api", { verify: "test -f api/done" }), part("web")], { services: ["redis"] })],
    api: [
      all(background(serve), ask, write("api/a", ""), finish()),
      ask,
      started.opens(all(call("wait_for", { task: "web" }), ask)),
      all(write("api/done", ""), finish()),
    ],
    web: [started.hold(all(...builds("web")))],
  });
  const run = await shop.run();
  const answers = shop.results("api").filter(({ text }) => /^\d\n/.test(text));
  expect(answers).toEqual([gave(/^1\n1\n/), gave(/^1\n2\n/), gave(/^2\n3\n.*command 1 was started again/s)]);
  expect(run.state.status).toBe("ready");
});

test("no page is awaited from a server that has ended", async () => {
  const shop = await project({
    planner: [plan([part("api")])],
    api: [
      background("until rm go; do sleep 0.05; done 2>/dev/null; echo crashed; exit 3"),
      shell("touch go; while [ -e go ]; do sleep 0.05; done; sleep 1"),
      call("view_page", { url: "http://localhost:4321/" }),
      ...builds("api"),
    ],
  });
  await shop.run();
  const [, told, viewed] = shop.results("api");
  expect(viewed).toEqual(refused(/^No server is running/));
  expect(told.text + viewed.text).toContain("crashed");
});

test("a route with no address is not opened as a folder", async () => {
  const views = [{ url: "/?q=a.b" }, { start: "true", url: "/index.html" }].map((view) => call("view_page", view));
  const shop = await project({ planner: [plan([part("api")])], api: [...views, ...builds("api")] });
  await shop.run();
  expect(shop.results("api").slice(0, 2)).toEqual([refused(/localhost:PORT\/\?q=a.b$/), refused(/PORT\/index.html$/)]);
});
