/** The same numbers for the same seed. */
export class Dice {
  constructor(seed) {
    this.state = Math.imul(seed, 0x9e3779b1);
  }

  below(limit) {
    this.state = (this.state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 8) % limit;
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(items) {
    return items[this.below(items.length || 1)];
  }
}
