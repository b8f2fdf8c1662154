/* The instructions that a warp's threads execute together. */

#include "machine.h"

#define EACH_LANE(mask) for (int lane = 0; lane < WARP; lane++) if ((mask) >> lane & 1)

/* The operands are d, p, a, b, c and the mask. c has the segment's mask << 8, and a clamp. */
static void shuffle(Thread *warp, uint32_t mask, const Instruction *i) {
  Word given[WARP];
  EACH_LANE(mask) given[lane] = OPERAND(&warp[lane], 2);
  EACH_LANE(mask) {
    Thread *thread = &warp[lane];
    int b = OPERAND(thread, 3) & 31, c = OPERAND(thread, 4), segment = c >> 8 & 31;
    int first = lane & segment, limit = first | (c & 31 & ~segment);
    int from = HAS(i, UP) ? lane - b : HAS(i, DOWN) ? lane + b : HAS(i, BFLY) ? lane ^ b : first | (b & ~segment);
    bool in_range = HAS(i, UP) ? from >= limit : from <= limit;
    if (!in_range) from = lane;
    if (!(mask >> from & 1)) fault(thread, LAUNCH_FAILED, "a shuffle from a lane outside its mask");
    OPERAND(thread, 0) = given[from];
    OPERAND(thread, 1) = in_range;
  }
}

/* D = A * B + C, of 16 x K times K x 8. The layouts are those of "Matrix Fragments for mma.m16n8k4",
   "k8" and "k16" in the PTX ISA. With g = lane / 4 and t = lane % 4:

   - A register of A or B holds a run of K: one tf32 or two 16-bit numbers, the first in the low bits.
   - A's register r is in row g + 8 * (r % 2), and is run number t + 4 * (r / 2).
   - B's register r is in column g, and is run number t + 4 * r.
   - C's and D's register r is in row g + 8 * (r / 2), and column 2 * t + r % 2.

   PTX leaves the order and the rounding of the sum open. Here it is made in f64 and rounded once. */
static void multiply(Thread *warp, const Instruction *i) {
  int depth = i->immediate, run = 32 / i->source.bits, b_count = depth / run / 4, a_count = 2 * b_count;
  double a[16][16], b[16][8];
  EACH_LANE(~0u) {
    for (int r = 0, g = lane / 4, t = lane % 4; r < a_count; r++)
      for (int e = 0; e < run; e++) {
        Word of_a = OPERAND(&warp[lane], 4 + r), of_b = OPERAND(&warp[lane], 4 + a_count + r);
        a[g + 8 * (r % 2)][(t + 4 * (r / 2)) * run + e] = to_double(of_a >> 16 * e, i->source);
        if (r < b_count) b[(t + 4 * r) * run + e][g] = to_double(of_b >> 16 * e, i->source);
      }
  }
  EACH_LANE(~0u) {
    double d[4];
    for (int r = 0; r < 4; r++) {
      d[r] = to_double(OPERAND(&warp[lane], 4 + a_count + b_count + r), i->type);
      for (int k = 0; k < depth; k++) d[r] += a[lane / 4 + 8 * (r / 2)][k] * b[k][2 * (lane % 4) + r % 2];
    }
    for (int r = 0; r < 4; r++) OPERAND(&warp[lane], r) = to_float(d[r], i->type);
  }
}

/* Lane 8 * m + n has the address of row n of matrix m. A lane gets two elements of row lane / 4,
   or with .trans of that column. */
static void load_matrices(Thread *warp, const Instruction *i) {
  int count = i->count - 1;
  uint16_t rows[WARP][8];
  for (int lane = 0; lane < 8 * count; lane++) memcpy(rows[lane], access_bytes(&warp[lane], 16, false), 16);
  EACH_LANE(~0u) {
    for (int m = 0, g = lane / 4, t = 2 * (lane % 4); m < count; m++) {
      uint16_t(*matrix)[8] = rows + 8 * m;
      OPERAND(&warp[lane], m) = HAS(i, TRANS) ? matrix[t][g] | (Word)matrix[t + 1][g] << 16
                                              : matrix[g][t] | (Word)matrix[g][t + 1] << 16;
    }
  }
}

static bool is_collective(const Instruction *i) {
  return i->opcode != EXIT && (i->opcode != BAR || HAS(i, WARP));
}

/* Execute one for which all its threads have arrived. Returns false if no thread waits for one. */
static bool run_collective(Thread *warp, int lanes) {
  Thread *waiting = NULL;
  for (Thread *thread = warp; thread < warp + lanes; thread++) {
    const Instruction *i = thread->at;
    if (!is_collective(i)) continue;
    waiting = thread;
    uint32_t mask = i->opcode == SHFL || i->opcode == BAR ? OPERAND(thread, i->count - 1) : ~0u;
    bool ready = mask >> (thread - warp) & 1;
    EACH_LANE(mask) ready &= lane < lanes && warp[lane].at == i;
    if (!ready) continue;
    if (i->opcode == SHFL) shuffle(warp, mask, i);
    if (i->opcode == MMA) multiply(warp, i);
    if (i->opcode == LDMATRIX) load_matrices(warp, i);
    EACH_LANE(mask) warp[lane].at++, warp[lane].warp_barriers += i->opcode == BAR;
    return true;
  }
  if (waiting) fault(waiting, LAUNCH_FAILED, "a warp instruction that some of its lanes do not reach");
  return false;
}
