#include "templates/common/tickets.hpp"

namespace ocblas::templates {

ptxgen::Value is_last_split(ptxgen::Value tickets, ptxgen::Value tile, ptxgen::Value splits) {
  ptxgen::Builder& builder = tickets.builder();
  const ptxgen::Value last = splits - 1;
  const ptxgen::Value ticket = builder.shared_memory(4);
  builder.barrier();
  builder.if_(builder.thread_index() == 0, [&] {
    const ptxgen::Value own = builder.take_ticket(tickets + mul_wide(tile, 4), last);
    builder.store(ticket, {&own, 1});
  });
  builder.barrier();
  return builder.load(ptxgen::Type::u32, 1, ticket)[0] == last;
}

}  // namespace ocblas::templates
