#include "templates/attention/hidden_values.hpp"

#include <numeric>

#include "templates/common/loops.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::Type;
using ptxgen::Value;

int vectors_in_value(const Spec& spec) { return spec.width * bytes_of(spec.dtype) / kVectorBytes; }

// An exponent of all ones is the only one that carries into the sign.
Value has_special(const Context& context, Value key, const VectorAddress& address_of) {
  const DTypeInfo& info = info_of(context.spec.dtype);
  const uint32_t copies = info.bits == 16 ? 0x10001 : 1;
  const int top = std::min(info.bits, 32) - 1;
  const uint32_t least = copies << (top - info.exponent_bits());
  const uint32_t signs = copies << top;
  const int vectors = vectors_in_value(context.spec);
  const int at_once = std::gcd(vectors, 4);
  const Values carries =
      fold_range(context.word(0), context.word(vectors), at_once, {context.word(0)},
                 [&](Value first, Values all) {
                   for (int i = 0; i < at_once; ++i) {
                     const Values words = load_words(kVectorBytes, address_of(key, first + i));
                     for (size_t word = 0; word < words.size(); ++word) {
                       if (info.bits < 64 || word % 2 == 1)
                         all[0] = all[0] | ((words[word] & (signs - least)) + least);
                     }
                   }
                   return all;
                 });
  return (carries[0] & signs) != 0;
}

Value is_seen(const Work& work, Value key) {
  const Context& context = work.context;
  return fold_range(work.first_row, work.first_row + context.spec.tile_rows(), 1,
                    {context.builder.from_bits(Type::pred, 0)}, [&](Value row, const Values& any) {
                      Points point = Points(work, {row}).with_keys({key});
                      return Values{any[0] | point.at(context.formula.visible.value(), 0, 0)};
                    })[0];
}

}  // namespace

void clear_hidden_values(const Work& work, KeyTile tile, Value thread, int threads,
                         const VectorAddress& address_of) {
  const Context& context = work.context;
  ptxgen::Builder& builder = context.builder;
  for_range(thread, context.word(context.spec.tile_keys), threads, [&](Value key) {
    builder.if_(has_special(context, key, address_of), [&] {
      builder.if_(~is_seen(work, tile.first_key(context.spec) + key), [&] {
        for_range(context.word(0), context.word(vectors_in_value(context.spec)), 1,
                  [&](Value vector) {
                    builder.store(address_of(key, vector), Values(4, context.word(0)));
                  });
      });
    });
  });
}

}  // namespace ocblas::templates::attention
