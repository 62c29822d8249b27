// A player in JavaScript, which keeps notes from the events. docs/outside.md describes the protocol.
//
//     cluedo evaluate "process:command=node examples/bot.js" --against notetaker --deals 50

let seat, hand, unseen, state; // `unseen` has a list of candidates for each kind of card

const choose = (options) => options[(state = (state * 48271) % 2147483647) % options.length];
const crossOff = (card) => (unseen = unseen.map((kind) => kind.filter((each) => each !== card)));

function start(message) {
  ({ seat, hand } = message);
  hand = [...hand, ...message.face_up];
  state = (message.seed % 2147483646) + 1;
  unseen = [message.cards.suspects, message.cards.weapons, message.cards.rooms];
  hand.forEach(crossOff);
}

function note(event, view) {
  if (event.kind === "show" || event.kind === "peek") event.cards.forEach(crossOff);
  const hasRow = view.rules.players === 2 && view.rules.face_down !== 0;
  if (event.kind === "suggest" && event.seat === seat && event.other === null && !hasRow) {
    // Nobody could answer, so each card that is not ours is in the envelope.
    unseen = unseen.map((kind, index) => (hand.includes(event.cards[index]) ? kind : [event.cards[index]]));
  }
}

function act({ phase, legal, toward }) {
  const first = (...wishes) => wishes.find((wish) => legal.includes(wish));
  const [suspect, weapon, room] = unseen.map(choose);
  if (phase === "accuse") return `accuse ${suspect} ${weapon} ${room}`;
  const isSolved = unseen.every((kind) => kind.length === 1);
  return (
    (isSolved && first("accuse", toward.centre, "roll")) ||
    first(`suggest ${suspect} ${weapon} ${room}`, `suggest ${suspect} ${weapon}`) ||
    first(...unseen[2].map((each) => `move ${each}`), toward[room], "roll", "pass") ||
    choose(legal.filter((action) => action !== "move centre"))
  );
}

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (message.type === "start") start(message);
    else message.events.forEach((event) => note(event, message.view));
    console.log(JSON.stringify(message.type === "act" ? { action: act(message) } : {}));
  });
