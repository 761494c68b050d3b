/** Runs a script's work, and ends a failure with its message and not with a stack trace. */
export async function main(work) {
  try {
    await work();
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
