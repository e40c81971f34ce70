// A stable radix sort of ITEM by KEY(item), an unsigned integer. sort.c includes this once for each
// type of item. It sorts by the highest bits that differ, then each run that is still tied.

// Each item goes after those that are less. That has no branches, and words compare several at once.
static void NAMED(rank_sort)(ITEM *items, ITEM *spare, size_t count) {
  uint8_t ties[FEW_WORDS] = {0};
  memcpy(spare, items, count * sizeof *items);
  for (size_t i = 0; i < count; i++) {
    unsigned rank = 0;
    for (size_t j = 0; j < count; j++) rank += KEY(spare[j]) < KEY(spare[i]);
    items[rank + ties[rank]++] = spare[i];
  }
}

// Not inlined, so that the recursion does not pile up its counts.
__attribute__((noinline)) static void NAMED(distribute)(const ITEM *from, ITEM *to, size_t count,
                                                        int shift, int width) {
  uint32_t places[1 << WIDEST_DIGIT], mask = (1u << width) - 1;
  memset(places, 0, sizeof *places << width);
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) places[KEY(from[i]) >> shift & mask]++;
  for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
    total += places[digit];
    places[digit] = total - places[digit];
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) to[places[KEY(from[i]) >> shift & mask]++] = from[i];
}

// The bits below `low` must be in order already wherever the rest are tied.
static void NAMED(radix_sort)(ITEM *items, ITEM *spare, size_t count, int low) {
  if (count <= (sizeof *items == 4 ? FEW_WORDS : FEW_ITEMS)) {
    NAMED(rank_sort)(items, spare, count);
    return;
  }
  uint64_t differing = 0;
  for (size_t i = 1; i < count; i++) differing |= KEY(items[i]) ^ KEY(items[0]);
  differing = differing >> low << low;
  if (!differing) return;
  Digits digits = choose_digits(differing, count, sizeof *items);
  for (int pass = 0; pass < digits.passes; pass++)
    NAMED(distribute)(pass % 2 ? spare : items, pass % 2 ? items : spare, count,
                      digits.shift + pass * digits.width, digits.width);
  if (digits.passes % 2) memcpy(items, spare, count * sizeof *items);
  if (digits.shift <= __builtin_ctzll(differing)) return;
  for (size_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && (KEY(items[end]) ^ KEY(items[first])) >> digits.shift == 0) end++;
    if (end - first > 1) NAMED(radix_sort)(items + first, spare, end - first, low);
  }
}

#undef ITEM
#undef KEY
#undef NAMED
