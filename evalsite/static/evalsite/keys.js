// Digits answer the highlighted question and move on to the next. The page works without this.
const form = document.querySelector("form.answer");
const questions = [...form.querySelectorAll(".question")];
let current = 0;

function highlight(index) {
  current = Math.max(0, Math.min(index, questions.length - 1));
  questions.forEach((question, i) => question.classList.toggle("current", i === current));
}

function questionOf(element) {
  return questions.indexOf(element.closest(".question"));
}

form.addEventListener("change", (event) => highlight(questionOf(event.target) + 1));
form.addEventListener("focusin", (event) => {
  if (questionOf(event.target) >= 0) highlight(questionOf(event.target));
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // By position too: some layouts need Shift for their digits.
  const digit = /^\d$/.test(event.key) ? event.key : event.code.match(/^Digit(\d)$/)?.[1];
  const choice = questions[current].querySelector(`input[value="${digit}"]`);
  const submits = event.key === "Enter" && !event.target.closest("summary, a");
  if (!choice && !submits && event.key !== "Backspace") return;
  event.preventDefault();
  // A key held down must not answer questions, or tasks, that the rater hasn't read.
  if (event.repeat) return;
  if (choice) {
    choice.checked = true;
    questions[current].scrollIntoView({ block: "nearest" });
    highlight(current + 1);
  } else if (submits) {
    form.requestSubmit();
  } else {
    highlight(current - 1);
  }
});

highlight(questions.findIndex((question) => !question.querySelector(":checked")));
form.querySelector(".keys").hidden = false;
