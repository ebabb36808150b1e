// A card for each boundary, with the frames on both sides. Only the cards in view exist, so long films stay quick.

const [NARROWEST_CARD, GAP] = [290, 6]; // pixels

class Cards {
  constructor(list, pictures, onPick) {
    Object.assign(this, { list, pictures, onPick, sheet: list.firstElementChild, items: [], made: new Map() });
    list.onscroll = () => this.draw();
    new ResizeObserver(() => this.show(this.items, this.current)).observe(list);
  }

  /** Each item has a mark, a title, a note and a state. */
  show(items, current) {
    const moved = current !== this.current;
    Object.assign(this, { items, current });
    this.columns = Math.max(1, Math.floor(this.list.clientWidth / NARROWEST_CARD));
    this.across = this.list.clientWidth / this.columns;
    this.down = Math.round(((this.across - 20) / 2) * (9 / 16)) + 36;
    this.sheet.style.height = `${Math.ceil(items.length / this.columns) * this.down}px`;
    const top = Math.floor(current / this.columns) * this.down;
    if (moved) this.list.scrollTop = clamp(this.list.scrollTop, top + this.down - this.list.clientHeight, top);
    this.sheet.replaceChildren();
    this.made.clear();
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.list;
    const first = Math.max(0, Math.floor(scrollTop / this.down) - 1) * this.columns;
    const end = Math.min(this.items.length, (Math.ceil((scrollTop + clientHeight) / this.down) + 1) * this.columns);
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
    const { mark, title, note, state } = this.items[index];
    const card = Object.assign(document.createElement("button"), { className: `card ${state}`, tabIndex: -1 });
    const texts = [title, note].map(textContent => Object.assign(document.createElement("span"), { textContent }));
    card.append(this.pictures.figure(mark.span[0] - 1), this.pictures.figure(mark.span[1]), ...texts);
    card.dataset.frame = mark.frame;
    card.setAttribute("aria-current", index === this.current);
    card.onclick = () => this.onPick(mark.frame);
    Object.assign(card.style, {
      left: `${(index % this.columns) * this.across}px`,
      top: `${Math.floor(index / this.columns) * this.down}px`,
      width: `${this.across - GAP}px`,
      height: `${this.down - GAP}px`,
    });
    return card;
  }
}
