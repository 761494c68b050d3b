const { createServer } = require("./server");
const { Store } = require("./store");

const { PORT = 4000, SHOP_DB = "shop.db" } = process.env;
createServer(new Store(SHOP_DB)).listen(PORT, "127.0.0.1", () => console.log(`http://127.0.0.1:${PORT}`));
