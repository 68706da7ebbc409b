import { addFace } from "./face.js";
import { post } from "./page.js";

for (const host of document.querySelectorAll("[data-front]")) {
  addFace(host).innerHTML = host.dataset.front;
}

for (const button of document.querySelectorAll("button[data-card]")) {
  button.addEventListener("click", async () => {
    if (await post("unsuspend", { card: button.dataset.card })) location.reload();
  });
}
