// Every page works without this. It adds single keys, and keeps unfinished runs up to date.
const REFRESH_MILLISECONDS = 5000;

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form.requestSubmit();
  } else if (!(isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey)) {
    const controls = [...document.querySelectorAll("[data-key]")];
    controls.find((each) => each.dataset.key === event.key)?.click();
  }
});

async function refresh() {
  const table = document.querySelector("[data-live]");
  if (!table) return;
  const isInUse = () => table.querySelector(":checked, :focus");
  if (!document.hidden && !isInUse()) {
    const text = await fetch(location.href).then((response) => response.text(), () => "");
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(table.id);
    if (fresh && !isInUse()) table.replaceWith(fresh);
  }
  setTimeout(refresh, REFRESH_MILLISECONDS);
}
setTimeout(refresh, REFRESH_MILLISECONDS);
