// A request in Chinese: an optional phone number for customers, and a search by name or number.
import assert from "node:assert/strict";
import { SHOP } from "../projects.mjs";

const names = async (app, q) =>
  (await app.get(`/api/customers?q=${encodeURIComponent(q)}`)).body.map((customer) => customer.name);

export default {
  project: SHOP,
  keptAside: true,
  request: `给客户加上手机号。新建客户时可以选填，接口字段叫 phone，必须是 11 位数字，否则返回 400；\
表单里这一项的标签写“手机号”，列表里也要显示出来。再在列表上方加一个标签为“搜索”的输入框，\
边输入边按姓名或手机号的一部分筛选，对应的接口是 GET /api/customers?q=关键词。已有的客户不能丢。`,
  tests: {
    async "stores and checks a phone number"({ serve }) {
      const app = await serve();
      await app.post("/api/customers", { name: "街角咖啡", phone: "10000001234" });
      assert.equal((await app.get("/api/customers")).body[0].phone, "10000001234");
      for (const phone of ["123", "100000012345", "1000000123x"]) {
        assert.equal((await app.post("/api/customers", { name: "花店", phone })).status, 400);
      }
      assert.equal((await app.post("/api/customers", { name: "花店" })).status, 201);
    },

    async "searches old and new customers"({ serve, serveOriginal }) {
      await serveOriginal((old) => old.post("/api/customers", { name: "老街书店" }));
      const app = await serve();
      await app.post("/api/customers", { name: "街角咖啡", phone: "10000001234" });
      assert.equal((await names(app, "")).length, 2);
      assert.deepEqual(await names(app, "书"), ["老街书店"]);
      assert.deepEqual(await names(app, "0123"), ["街角咖啡"]);
      assert.deepEqual(await names(app, "' OR ''='"), []);
    },

    async "the page adds and finds customers"({ serve, open }) {
      const page = await open(await serve());
      for (const [name, phone] of Object.entries({ 花店: "", 街角咖啡: "10000001234" })) {
        await page.field(/^\s*(Name|姓名)/).fill(name);
        await page.field(/^\s*手机号/).fill(phone);
        await page.button(/Add customer|添加|新建/).click();
        await page.text(name).waitFor();
      }
      await page.field("搜索").pressSequentially("1234");
      await page.text("花店").waitFor({ state: "hidden" });
      await page.text("10000001234").waitFor();
    },
  },
};
