// What both pages share: the deck filter, and talking to the server.

const filter = document.getElementById("deck");
const problem = document.getElementById("problem");

export const deck = filter.value;
filter.addEventListener("change", () => filter.form.submit());

/** The server's reply, or null once the page has said what went wrong. */
export async function post(action, body = {}) {
  try {
    const response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ deck, ...body }),
    });
    const reply = await response.json();
    report(reply.problem ?? reply.notice, !reply.problem);
    return response.ok ? reply : null;
  } catch {
    report("gradeck does not answer, so that was not saved. Start “gradeck study”, and open the address that it prints.");
    return null;
  }
}

function report(message, mild = false) {
  problem.classList.toggle("mild", mild);
  problem.textContent = message ?? "";
  problem.hidden = !message;
}
