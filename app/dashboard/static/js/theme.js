// A blocking script, so that the first paint has the right colours. Swagger UI names the class.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (localStorage.theme ? localStorage.theme === "dark" : system.matches);
  const apply = () => {
    document.documentElement.classList.toggle("dark-mode", isDark());
    dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", apply);
  addEventListener("themetoggle", () => {
    if (isDark() === system.matches) localStorage.theme = isDark() ? "light" : "dark";
    else localStorage.removeItem("theme");
    apply();
  });
  apply();
}
