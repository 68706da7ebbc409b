// Where a side of a card is shown. A shadow root keeps the card's styles and the page's apart.

const styles = new CSSStyleSheet();
styles.replaceSync(await (await fetch("card.css")).text());
const dark = matchMedia("(prefers-color-scheme: dark)");

export function addFace(host) {
  const face = document.createElement("div");
  face.part = "face";
  host.attachShadow({ mode: "open" }).append(face);
  host.shadowRoot.adoptedStyleSheets = [styles];
  const colour = () => (face.className = dark.matches ? "card nightMode" : "card");
  dark.addEventListener("change", colour);
  colour();
  return face;
}
