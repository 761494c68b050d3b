/** What to bill, in cents. Time is billed by the quarter of an hour. */
export function amountDue(minutes, centsPerHour) {
  return (Math.round(minutes / 15) * centsPerHour) / 4;
}
