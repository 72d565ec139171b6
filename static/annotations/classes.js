document.addEventListener("change", ({ target }) => {
  const form = target instanceof Element ? target.closest("form") : null;
  if (form && "savesItself" in form.dataset) form.requestSubmit();
});
