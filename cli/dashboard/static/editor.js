// The form that writes a memory: the fields of its type, the preview, and leaving it.
"use strict";

function prepareEditor(form) {
  const { type, status, body } = form.elements;
  let chosenStatus = status.value;

  // What is out of sight is not saved: a choice is not sent, and a text stays in sight until it is cleared.
  function showFieldsOfType() {
    for (const element of form.querySelectorAll("[data-types]")) {
      const suits = element.dataset.types.split(" ").includes(type.value);
      const note = element.querySelector(".unsuited");
      const choice = element.matches("option") ? element : element.querySelector("select");
      element.hidden = !suits && !(note && element.querySelector("[id][name]").value);
      if (note) note.hidden = suits;
      if (choice) choice.disabled = !suits;
    }
    status.value = chosenStatus;
    if (status.selectedOptions[0].disabled) status.value = "";
    form.classList.toggle("long", type.value === "note");
  }
  showFieldsOfType();
  type.addEventListener("change", showFieldsOfType);
  status.addEventListener("change", () => (chosenStatus = status.value));

  const button = form.querySelector("[data-preview]");
  const preview = form.querySelector("#preview");
  button.hidden = false;
  button.addEventListener("click", async () => {
    const showing = preview.hidden;
    if (showing) {
      const fields = new URLSearchParams({ body: body.value, origin: button.dataset.origin });
      const reply = await post(button.dataset.preview, fields);
      if (!reply?.ok) return showFault(form, reply?.page);
      preview.replaceChildren(...reply.page.body.childNodes);
    }
    [preview.hidden, body.hidden, button.ariaPressed] = [!showing, showing, showing];
  });

  form.querySelector("[data-cancel]").addEventListener("click", (event) => {
    if ("unsaved" in form.dataset && !confirm("Discard what you typed?")) event.preventDefault();
    else dropDraft(form);
  });
}

addEventListener("beforeunload", (event) => all("[data-editor][data-unsaved]").length && event.preventDefault());
