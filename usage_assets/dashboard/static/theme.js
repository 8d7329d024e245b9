// Light or dark: the system's choice, until the button overrides it.

const system = matchMedia("(prefers-color-scheme: dark)");
const button = document.getElementById("theme");

export function followTheme(redraw) {
  let chosen = attempt(() => localStorage.getItem("theme"));
  const preferred = () => (system.matches ? "dark" : "light");
  const other = () => ((chosen ?? preferred()) === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.style.colorScheme = chosen ?? "";
    button.textContent = other() === "dark" ? "Dark theme" : "Light theme";
  };
  button.addEventListener("click", () => {
    chosen = other() === preferred() ? null : other();
    attempt(() => (chosen ? localStorage.setItem("theme", chosen) : localStorage.removeItem("theme")));
    apply();
    redraw();
  });
  system.addEventListener("change", () => {
    apply();
    redraw();
  });
  apply();
}

// A browser may deny storage to a file.
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
