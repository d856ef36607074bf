#pragma once

#include "templates/attention/key_tiles.hpp"
#include "templates/tile/tma.hpp"

/// The wgmma kernel's warps talk through these. Its factors lie in squares of 64 rows and 64
/// columns, as TMA leaves them.
namespace ocblas::templates::attention {

inline constexpr int kSquareBytes = kGroup * kLineBytes;
/// These warps follow the consumers: the producer, and those that clear hidden values.
inline constexpr int kFirstChecker = 2;
inline constexpr int kCheckers = 2;
/// This stands for the work tile after the last.
inline constexpr uint32_t kNoWork = UINT32_MAX;

/// A consumer warp stores its results through shared memory, in pieces of so many rows and columns.
inline constexpr int kPieceRows = 8;
inline constexpr int kPieceColumns = 64;
inline constexpr int kPiecePitch = 4 * (kPieceColumns + 8);

constexpr int squares_in(int size) { return (size + kGroup - 1) / kGroup; }

/// This is a pipeline whose stages each come with two words from the producer.
class Channel : public Pipeline {
 public:
  Channel(const Context& context, int stages, int squares, int checkers = 0)
      : Pipeline(context.builder,
                 {stages, squares * kSquareBytes, context.spec.warps() + checkers, 1}),
        builder_(context.builder),
        notes_(builder_.shared_memory(static_cast<uint32_t>(kVectorBytes * stages))) {}

  /// The producer waits until the stage is empty, leaves the note, and then loads so many squares.
  void open(PipelineState state, const std::array<ptxgen::Value, 2>& note, int squares) const {
    acquire(state);
    builder_.store(notes_ + state.stage * kVectorBytes, note);
    builder_.expect_bytes(full(state.stage), squares * kSquareBytes);
  }

  /// A whole warp waits until the stage is full. Only the lane that will release it reads the note,
  /// since racecheck sees no order between the others and the next note.
  ptxgen::Value read(PipelineState state, int word = 0) const {
    wait(state);
    const ptxgen::Value address = notes_ + state.stage * kVectorBytes;
    const ptxgen::Value own = builder_.replace_if(builder_.lane_index() == 0, {&address, 1}, [&] {
      return builder_.load(ptxgen::Type::u32, 1, address, 4 * word);
    })[0];
    return builder_.shuffle(own, builder_.integer(ptxgen::Type::u32, 0));
  }

 private:
  ptxgen::Builder& builder_;
  ptxgen::Value notes_;
};

/// The note of the queries is their work tile. That of the keys is twice their tile's code, plus
/// one for a work tile's last. The values have their work tile and their code, and the keys'
/// states.
struct Channels {
  explicit Channels(const Context& its_context);

  /// One thread calls this, before the mbarriers are published.
  void set_up() const;
  ptxgen::Value checked(PipelineState state) const { return checks + state.stage * 8; }

  const Context& context;
  /// Queries and keys go by columns of squares, and values by rows of them.
  Channel queries;
  Channel keys;
  Channel values;
  /// These mbarriers say that a stage of values is cleared.
  ptxgen::Value checks;
};

/// The first warp after the consumers finds the tiles and loads them.
void produce(const Channels& channels);
/// `warp` counts among the checkers.
void check_values(const Channels& channels, ptxgen::Value warp);
void consume(const Channels& channels);

}  // namespace ocblas::templates::attention
