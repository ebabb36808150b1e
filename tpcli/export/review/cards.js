// A card for each boundary, with the frames on both sides. Only the cards in view exist, so long films stay quick.

const [NARROWEST_CARD, GAP] = [290, 6]; // pixels

class Cards {
  /** `describe` gives a mark's `heading`, `note`, `title`, `length`, `state` and `span`. */
  constructor(list, pictures, describe, onPick) {
    const sheet = list.firstElementChild;
    Object.assign(this, { list, pictures, describe, onPick, sheet, marks: [], made: new Map() });
    list.onscroll = () => this.draw();
    new ResizeObserver(() => this.show(this.marks, this.current)).observe(list);
  }

  /** Whether at least half of the selected card is in view. */
  get showsCurrent() {
    const middle = this.top + this.down / 2 - this.list.scrollTop;
    return middle >= 0 && middle <= this.list.clientHeight;
  }

  show(marks, current) {
    Object.assign(this, { marks, current });
    this.columns = Math.max(1, Math.floor(this.list.clientWidth / NARROWEST_CARD));
    this.across = this.list.clientWidth / this.columns;
    this.down = Math.round(((this.across - 20) / 2) * (9 / 16)) + 55;
    this.sheet.style.height = `${Math.ceil(marks.length / this.columns) * this.down}px`;
    this.top = Math.floor(current / this.columns) * this.down;
    this.list.scrollTop = clamp(this.list.scrollTop, this.top + this.down - this.list.clientHeight, this.top);
    this.sheet.replaceChildren();
    this.made.clear();
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.list;
    const first = Math.max(0, Math.floor(scrollTop / this.down) - 1) * this.columns;
    const end = Math.min(this.marks.length, (Math.ceil((scrollTop + clientHeight) / this.down) + 1) * this.columns);
    for (const [index, card] of this.made) {
      if (index < first || index >= end) {
        card.remove();
        this.made.delete(index);
      }
    }
    for (let index = first; index < end; index++) {
      if (!this.made.has(index)) this.made.set(index, this.sheet.appendChild(this.card(index)));
    }
  }

  card(index) {
    const mark = this.marks[index];
    const { heading, note, title, length, state, span } = this.describe(mark);
    const card = Object.assign(document.createElement("button"), { className: `card ${state}`, tabIndex: -1 });
    const texts = Object.entries({ heading, length, title, note }).map(([className, textContent]) => (
      Object.assign(document.createElement("span"), { className, textContent })
    ));
    const sides = AUDIO_ONLY ? wordsAround(mark.frame) : [span[0] - 1, span[1]].map(at => this.pictures.figure(at));
    card.append(...sides, ...texts);
    card.dataset.frame = mark.frame;
    card.setAttribute("aria-current", index === this.current);
    card.onmousedown = event => event.preventDefault(); // a field that lost the focus now would redraw the card
    card.onclick = () => {
      document.activeElement.blur();
      this.onPick(mark.frame);
    };
    Object.assign(card.style, {
      left: `${(index % this.columns) * this.across}px`,
      top: `${Math.floor(index / this.columns) * this.down}px`,
      width: `${this.across - GAP}px`,
      height: `${this.down - GAP}px`,
    });
    return card;
  }
}
