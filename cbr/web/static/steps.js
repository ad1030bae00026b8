// The steps that this tab has taken in a file. They are its own to undo, and outlast a reload.

const MOST_STEPS = 200;

export const stepsOf = (file) => JSON.parse(sessionStorage.getItem(`steps ${file}`) ?? "[]");
export const keep = (file, steps) => sessionStorage.setItem(`steps ${file}`, JSON.stringify(steps.slice(-MOST_STEPS)));

// Takes back the last step by `undo`. After a failure it is still the last, unless it is no longer in force.
export async function takeBack(file, steps, undo) {
  const last = steps.at(-1);
  // Two quick presses send the same step, and must drop no other.
  const drop = () => steps.at(-1) === last && (steps.pop(), keep(file, steps));
  const answer = await undo(last).catch((error) => {
    if (error.status === 400) drop();
    throw error;
  });
  drop();
  return answer;
}
