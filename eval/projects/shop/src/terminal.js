// Stands in for the card terminal, and gives receipts in the same form.
let serial = 10000;

function charge(amount) {
  const now = new Date();
  return { id: `${now.getTime()}${++serial}`, amount, time: now.toISOString() };
}

module.exports = { charge };
