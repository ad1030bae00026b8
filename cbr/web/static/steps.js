// The steps that this tab has taken in a file. They are its own to undo, and outlast a reload.

const MOST_STEPS = 200;

export const stepsOf = (file) => JSON.parse(sessionStorage.getItem(`steps ${file}`) ?? "[]");
export const keep = (file, steps) => sessionStorage.setItem(`steps ${file}`, JSON.stringify(steps.slice(-MOST_STEPS)));
