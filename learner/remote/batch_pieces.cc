#include "learner/remote/batch_pieces.h"

#include <algorithm>
#include <numeric>

namespace punctuate {
namespace {

// Batches are cut at multiples of this, so that vector instructions treat a row as they did uncut.
constexpr int kBlockRows = 8;

template <typename T>
std::vector<T> Part(const std::vector<T>& values, int first, int end) {
  if (values.empty()) return {};
  return {values.begin() + first, values.begin() + end};
}

Rows Part(const Rows& values, int first, int end) {
  if (values.rows() == 0) return values;
  return values.middleRows(first, end - first);
}

// Each piece's array has all its rows at one tick, and then at the next.
Rows Joined(std::span<const StepResult> pieces, Rows StepResult::*array) {
  const Rows& first = pieces[0].*array;
  const Eigen::Index ticks = first.rows() / pieces[0].states.rows();
  Eigen::Index rows = 0;
  for (const StepResult& piece : pieces) rows += (piece.*array).rows();
  Rows whole(rows, first.cols());
  for (Eigen::Index tick = 0, row = 0; tick < ticks; ++tick) {
    for (const StepResult& piece : pieces) {
      const Eigen::Index count = piece.states.rows();
      whole.middleRows(row, count) = (piece.*array).middleRows(tick * count, count);
      row += count;
    }
  }
  return whole;
}

}  // namespace

std::vector<StepBatch> CutBatch(const StepBatch& batch, int most) {
  const int rows = static_cast<int>(batch.sets.size());
  const int blocks = (rows + kBlockRows - 1) / kBlockRows;
  const int count = std::min(most, blocks);
  // Every piece gets all the commands, and names the sequences of its own rows.
  std::vector<uint32_t> sequences = batch.sequences;
  if (sequences.empty() && batch.commands.size() > 0) {
    sequences.resize(rows);
    std::iota(sequences.begin(), sequences.end(), 0);
  }
  std::vector<StepBatch> pieces;
  for (int i = 0; i < count; ++i) {
    const int first = blocks * i / count * kBlockRows;
    const int end = std::min(blocks * (i + 1) / count * kBlockRows, rows);
    pieces.push_back({.parameter_sets = batch.parameter_sets,
                      .sets = Part(batch.sets, first, end),
                      .states = Part(batch.states, first, end),
                      .seeds = Part(batch.seeds, first, end),
                      .ticks = batch.ticks,
                      .commands = batch.commands,
                      .sequences = Part(sequences, first, end),
                      .offsets = Part(batch.offsets, first, end),
                      .want_measured = batch.want_measured,
                      .want_control = batch.want_control});
  }
  return pieces;
}

absl::StatusOr<StepResult> JoinResults(std::span<const StepResult> pieces) {
  for (const StepResult& piece : pieces) {
    if (piece.inputs.cols() != pieces[0].inputs.cols()) {
      return BadInput("the model's inputs change in number");
    }
  }
  return StepResult{.states = Joined(pieces, &StepResult::states),
                    .measured = Joined(pieces, &StepResult::measured),
                    .inputs = Joined(pieces, &StepResult::inputs),
                    .rewards = Joined(pieces, &StepResult::rewards),
                    .done = Joined(pieces, &StepResult::done),
                    .path = Joined(pieces, &StepResult::path)};
}

}  // namespace punctuate
