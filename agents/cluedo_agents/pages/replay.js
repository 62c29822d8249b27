const byId = (id) => document.getElementById(id);
const { positions, sheets, steps } = JSON.parse(byId("data").textContent);
const slider = byId("slider"), story = byId("story");
const lines = [...story.children], cells = [...document.querySelectorAll("#sheet td")];
let timer = null;

function show(wanted) {
  const step = Math.max(0, Math.min(wanted, lines.length));
  const [position, ...seatSheets] = steps[step];
  slider.value = step;
  byId("step").textContent = `${step} / ${lines.length}`;
  for (const piece of document.querySelectorAll(".piece")) {
    const at = positions[position][piece.id];
    piece.style.display = at ? "" : "none";
    if (at) piece.style.transform = `translate(${at[0]}px, ${at[1]}px)`;
  }
  story.querySelector(".now")?.classList.remove("now");
  story.classList.toggle("unbegun", step === 0);
  lines[step - 1]?.classList.add("now");
  story.scrollTop = step ? lines[step - 1].offsetTop - story.clientHeight / 2 : 0;
  sheets[seatSheets[byId("seat").value]].forEach((percent, index) => {
    cells[index].textContent = percent === 100 ? "yes" : percent ? `${percent}%` : "";
    cells[index].style.background = `rgb(31 88 163 / ${percent}%)`;
    cells[index].style.color = percent > 65 ? "white" : "";
  });
  if (timer && step === lines.length) togglePlay();
}

const move = (by) => show(Number(slider.value) + by);

function togglePlay() {
  if (!timer && Number(slider.value) === lines.length) show(0);
  timer = timer ? clearInterval(timer) : setInterval(() => move(1), 700);
  byId("play").textContent = timer ? "Pause" : "Play";
}

slider.oninput = byId("seat").onchange = () => move(0);
byId("back").onclick = () => move(-1);
byId("on").onclick = () => move(1);
byId("play").onclick = togglePlay;
lines.forEach((line, index) => (line.onclick = () => show(index + 1)));
document.onkeydown = (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -lines.length, End: lines.length }[event.key];
  if (by === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  move(by);
};
show(0);
