type Serial = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** Runs each piece of work after those given before it have ended. */
export function serial(): Serial {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
