for (const slider of document.querySelectorAll(".slider")) {
  const position = slider.querySelector("input[type=range]");
  const view = slider.querySelector(".view");
  const over = slider.querySelector(".over");
  const show = (image, id) => { image.src = document.getElementById(id).src; };
  const split = () => view.style.setProperty("--split", position.value + "%");
  show(slider.querySelector(".under"), "raw");
  show(over, "restored");
  position.addEventListener("input", split);
  slider.querySelector("select").addEventListener("change", (event) => show(over, event.target.value));
  slider.querySelector("input[type=checkbox]").addEventListener("change", (event) => {
    view.classList.toggle("fitted", event.target.checked);
  });
  for (const kind of ["pointerdown", "pointermove"]) {
    view.addEventListener(kind, (event) => {
      if (event.buttons !== 1) return;
      const box = view.getBoundingClientRect();
      position.value = 100 * (event.clientX - box.left) / box.width;
      split();
    });
  }
  split();
  slider.hidden = false;
}
