// Digits tick the rubric, and J and K move, unless text is being typed. Esc leaves a field.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const form = document.querySelector("#entry form");
  const typing = event.target.matches("input:not([type=checkbox])");
  const target = document.querySelector(`#entry [data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (event.key === "Escape") {
    event.target.blur();
  } else if (event.key === "Enter" && event.target === document.body) {
    form.requestSubmit();
  } else if (target && (!typing || (event.target.name === "points" && /[jkcp]/i.test(event.key)))) {
    event.preventDefault();
    target.focus();
    target.click();
  }
});
