const money = (cents) => `$${(cents / 100).toFixed(2)}`;

async function api(method, path, body) {
  const response = await fetch(`/api${path}`, { method, body: JSON.stringify(body) });
  const value = await response.json();
  if (!response.ok) throw new Error(value.error);
  return value;
}

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

/** Wraps an action so that its failure shows on the page. */
const showingErrors = (action) => async (event) => {
  event?.preventDefault();
  document.querySelector("#error").textContent = "";
  await action(event).catch((error) => {
    document.querySelector("#error").textContent = error.message;
  });
};

function customerRow(customer) {
  return element("tr", element("td", customer.name), element("td", money(customer.total_cents)));
}

async function showCustomers() {
  const customers = await api("GET", "/customers");
  document.querySelector("#customers").replaceChildren(...customers.map(customerRow));
}

document.querySelector("#new-customer").onsubmit = showingErrors(async ({ target }) => {
  await api("POST", "/customers", Object.fromEntries(new FormData(target)));
  target.reset();
  await showCustomers();
});

await showingErrors(showCustomers)();
