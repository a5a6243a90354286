// Light or dark: the system's theme, until the user chooses one.

const THEME_KEY = "resid-graph-theme";

/**
 * A browser may refuse storage to a local file. The choice then lasts until the page is closed.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) {
      throw error;
    }
  }
}

export function toggleTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
  dataset.theme = theme;
  withStorage((storage) => storage.setItem(THEME_KEY, theme));
}

withStorage((storage) => {
  const theme = storage.getItem(THEME_KEY);
  if (theme) {
    document.documentElement.dataset.theme = theme;
  }
});
