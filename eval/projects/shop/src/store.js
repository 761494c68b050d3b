const fs = require("node:fs");
const path = require("node:path");
const { Database } = require("node-sqlite3-wasm");

const MIGRATIONS = path.join(__dirname, "../migrations");

class Store {
  constructor(file) {
    this.db = new Database(file);
    this.db.exec("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)");
    for (const name of fs.readdirSync(MIGRATIONS).sort()) {
      if (this.db.get("SELECT 1 FROM migrations WHERE name = ?", [name])) continue;
      this.db.exec(fs.readFileSync(path.join(MIGRATIONS, name), "utf8"));
      this.db.run("INSERT INTO migrations VALUES (?)", [name]);
    }
  }

  customers() {
    return this.db.all(
      `SELECT c.id, c.name, coalesce(sum(p.amount_cents), 0) AS total_cents
       FROM customers c LEFT JOIN payments p ON p.customer_id = c.id
       GROUP BY c.id ORDER BY c.name`,
    );
  }

  customer(id) {
    return this.db.get("SELECT * FROM customers WHERE id = ?", [id]);
  }

  addCustomer({ name }) {
    return this.customer(this.db.run("INSERT INTO customers (name) VALUES (?)", [name]).lastInsertRowid);
  }

  addPayment(customerId, { id, amount, time }) {
    const sql = "INSERT INTO payments (id, customer_id, amount_cents, paid_at) VALUES (?, ?, ?, ?)";
    this.db.run(sql, [id, customerId, amount, time]);
  }
}

module.exports = { Store };
