// Finishes a side of a card in the browser, for `study` and `preview` alike.

let loading;
let hasDefinitions = false;
const DEFINES = /\\(def|let|(re)?new[a-z]+|Declare|require|mathtoolsset|usetagform)/;
const WIDE_EX = 24;

/** Draws the formulas in `face`, and resolves to what is wrong with them. */
export async function finish(face) {
  const formulas = [...face.querySelectorAll(".formula:not(.drawn)")];
  let problems = [];
  if (formulas.length) {
    await (loading ??= loadMathJax());
    addMathStyles(face.getRootNode());
    problems = withOwnDefinitions(formulas, draw).filter(Boolean);
  }
  for (const link of face.querySelectorAll("a[href^=http i]")) {
    link.setAttribute("target", "_blank");
    link.setAttribute("rel", "noreferrer");
  }
  face.querySelectorAll("[style*=color], [style*=background], font[color], g[fill]").forEach(keepReadable);
  return problems;
}

/** As `finish` does, but without drawing, which takes most of the time. */
export async function formulaProblems(face) {
  const formulas = [...face.querySelectorAll(".formula")];
  if (formulas.length) await (loading ??= loadMathJax());
  return withOwnDefinitions(formulas, (formula) => {
    const mathml = MathJax.tex2mml(sourceOf(formula), { display: formula.matches(".display") });
    if (!/<merror|mathcolor="red"/.test(mathml)) return "";
    return problemIn(new DOMParser().parseFromString(mathml, "text/html"));
  }).filter(Boolean);
}

/** The settings are Anki's. The page names or holds the script, in a tag that does not run it. */
function loadMathJax() {
  return new Promise((resolve) => {
    window.MathJax = {
      tex: { packages: { "[+]": ["noerrors", "mathtools"], "[-]": ["textmacros"] } },
      svg: { fontCache: "none" },
      options: { enableMenu: false },
      startup: { typeset: false, pageReady: resolve },
    };
    const { src, text } = document.getElementById("mathjax");
    const script = Object.assign(document.createElement("script"), src ? { src } : { text });
    script.onerror = () => {
      loading = undefined;
      resolve();
    };
    document.head.append(script);
  });
}

function addMathStyles(root) {
  if (root.querySelector("#maths-styles") || !MathJax.svgStylesheet) return;
  const styles = Object.assign(document.createElement("style"), { id: "maths-styles" });
  styles.textContent = MathJax.svgStylesheet().textContent;
  (root.head ?? root).prepend(styles);
}

/** MathJax remembers macros, but what one card defines must not change the next. */
function withOwnDefinitions(formulas, work) {
  if (hasDefinitions && formulas.length) {
    MathJax.startup.getComponents();
    MathJax.startup.makeMethods();
    hasDefinitions = false;
  }
  return formulas.map((formula) => {
    try {
      hasDefinitions ||= DEFINES.test(sourceOf(formula));
      MathJax.texReset();
      return work(formula);
    } catch {
      return refuse(formula, "it could not be drawn");
    }
  });
}

const sourceOf = (formula) => (formula.dataset.tex ??= formula.textContent);

function draw(formula) {
  if (formula.matches(".drawn")) return "";
  const typeset = (tex) => {
    MathJax.texReset();
    return MathJax.tex2svg(tex, { display: formula.matches(".display") });
  };
  const drawing = typeset(sourceOf(formula));
  const problem = problemIn(drawing);
  if (drawing.querySelector("merror")) return refuse(formula, problem);
  for (const gap of formula.querySelectorAll(".cloze")) {
    const parts = [...formula.childNodes].map((part) => (part === gap ? "?" : part.textContent));
    if (gap.parentNode === formula) markDifference(drawing, typeset(parts.join("")));
  }
  const svg = drawing.querySelector("svg");
  const width = svg.getAttribute("width");
  if (width.endsWith("ex") && parseFloat(width) > WIDE_EX) {
    formula.classList.add("wide");
    formula.style.setProperty("--width", width);
  }
  formula.replaceChildren(drawing);
  formula.classList.add("drawn");
  if (problem) formula.title = problem;
  return problem;
}

function problemIn(drawing) {
  const error = drawing.querySelector("merror");
  if (error) return error.getAttribute("data-mjx-error") ?? error.textContent;
  const red = [...drawing.querySelectorAll('mtext[mathcolor="red"]')].map((text) => text.textContent);
  const unknown = red.find((text) => text.startsWith("\\"));
  return unknown ? `${unknown} is not a command that Anki knows` : "";
}

function refuse(formula, problem) {
  formula.classList.add("drawn", "refused");
  formula.dataset.problem = problem;
  return problem;
}

/** A gap is the signs that go when it is taken out. Marking it in the TeX could change the formula. */
function markDifference(drawing, without) {
  const signsOf = (drawn) => [...drawn.querySelectorAll("svg :is(path, text, rect)")];
  const name = (sign) => sign && (sign.dataset.c ?? sign.textContent);
  const [signs, others] = [signsOf(drawing), signsOf(without)];
  for (const end of [0, -1]) {
    while (signs.length && name(signs.at(end)) === name(others.at(end))) {
      signs.splice(end, 1);
      others.splice(end, 1);
    }
  }
  for (const sign of signs) sign.classList.add("cloze");
}

/** An author's colour keeps its hue, and gets a lightness that shows on what is behind it. */
function keepReadable(element) {
  const { style } = element;
  if (element.dataset.readable) return;
  element.dataset.readable = "yes";
  if (style.backgroundColor) {
    const [red, green, blue, opacity = 1] = channels(style.backgroundColor);
    if (opacity > 0.6) {
      style.colorScheme = 0.3 * red + 0.6 * green + 0.1 * blue > 125 ? "light" : "dark";
      style.color ||= "CanvasText";
    }
  }
  const colour = style.color || element.getAttribute("color") || element.getAttribute("fill");
  // A formula with a coloured box of its own was made to be read on that.
  if (element.closest("svg")?.querySelector("[data-bgcolor]")) {
    element.closest("svg").classList.add("boxed");
  } else if (colour && colour !== "currentColor") {
    style.color = `light-dark(oklch(from ${colour} min(l, 0.6) c h), oklch(from ${colour} max(l, 0.76, 0.92 - l) c h))`;
    if (element.matches("g")) style.fill = style.stroke = "currentColor";
  }
}

function channels(colour) {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  canvas.fillStyle = "transparent";
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, opacity] = canvas.getImageData(0, 0, 1, 1).data;
  return [red, green, blue, opacity / 255];
}
