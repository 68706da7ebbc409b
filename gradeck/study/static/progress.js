import { post } from "./page.js";

for (const button of document.querySelectorAll("button[data-card]")) {
  button.addEventListener("click", async () => {
    if (await post("unsuspend", { card: button.dataset.card })) location.reload();
  });
}
