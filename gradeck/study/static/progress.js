import { $, post } from "./page.js";

const desired = $("#desired");
let saved = desired.value;
desired.addEventListener("change", async () => {
  const chosen = desired.value;
  if (await post("retention", { percent: Number(chosen) })) saved = chosen;
  else desired.value = saved;
});
