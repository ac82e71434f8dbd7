// Arithmetic on vectors of lanes. Only exactly rounded operations appear, which keeps results the
// same on every instruction set.

// Highway's guard, which lets the file in once for each instruction set.
#if defined(PUNCTUATE_BOX_PUSH_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PUNCTUATE_BOX_PUSH_VECTORS_INL_H
#undef PUNCTUATE_BOX_PUSH_VECTORS_INL_H
#else
#define PUNCTUATE_BOX_PUSH_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tasks/box_push/kernel_arena.h"
#include "tasks/box_push/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace punctuate::box_push::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

namespace hn = hwy::HWY_NAMESPACE;
using Reals = hn::Vec<hn::ScalableTag<float>>;
using Wholes = hn::Vec<hn::ScalableTag<int32_t>>;
using Flags = hn::Mask<hn::ScalableTag<float>>;
constexpr hn::ScalableTag<float> kReal;
constexpr hn::ScalableTag<int32_t> kWhole;
constexpr hn::ScalableTag<uint32_t> kUnsigned;
constexpr int kWidth = hn::MaxLanes(kReal);

HWY_INLINE Reals All(float value) { return Set(kReal, value); }
HWY_INLINE Reals Within(Reals value, Reals limit) { return Min(Max(value, Neg(limit)), limit); }
// `value`, negated where `sign` is negative.
HWY_INLINE Reals FlipBy(Reals value, Reals sign) { return Xor(value, And(sign, All(-0.0F))); }
HWY_INLINE Wholes AsWholes(Flags flags) { return BitCast(kWhole, VecFromMask(kReal, flags)); }
HWY_INLINE Flags AsFlags(Wholes flags) { return MaskFromVec(BitCast(kReal, flags)); }

struct Points {
  Reals x;
  Reals y;
};

HWY_INLINE Points operator+(Points a, Points b) { return {a.x + b.x, a.y + b.y}; }
HWY_INLINE Points operator-(Points a, Points b) { return {a.x - b.x, a.y - b.y}; }
HWY_INLINE Points operator*(Points a, Reals scale) { return {a.x * scale, a.y * scale}; }
HWY_INLINE Reals Dot(Points a, Points b) { return MulAdd(a.x, b.x, a.y * b.y); }
HWY_INLINE Reals Cross(Points a, Points b) { return NegMulAdd(a.y, b.x, a.x * b.y); }
HWY_INLINE Points Within(Points a, Reals limit) { return {Within(a.x, limit), Within(a.y, limit)}; }
HWY_INLINE Points Choose(Flags flags, Points yes, Points no) {
  return {IfThenElse(flags, yes.x, no.x), IfThenElse(flags, yes.y, no.y)};
}
// From the frame whose x axis is the unit vector `axis`, and into it.
HWY_INLINE Points OutOf(Points axis, Points a) {
  return {NegMulAdd(axis.y, a.y, axis.x * a.x), MulAdd(axis.y, a.x, axis.x * a.y)};
}
HWY_INLINE Points Into(Points axis, Points a) { return {Dot(axis, a), Cross(axis, a)}; }
// The cosine and sine of an angle of up to about a radian, by their series.
HWY_INLINE Points Rotation(Reals angle) {
  const Reals square = angle * angle;
  return {MulAdd(square, MulAdd(square, All(1.0F / 24), All(-0.5F)), All(1)),
          MulAdd(angle * square, MulAdd(square, All(1.0F / 120), All(-1.0F / 6)), angle)};
}
// What brings a nearly unit vector back to unit length, by one Newton step.
HWY_INLINE Reals Rescaling(Points axis) { return NegMulAdd(Dot(axis, axis), All(0.5F), All(1.5F)); }
// Turns a unit vector, and keeps its length from drifting.
HWY_INLINE Points Rotated(Points axis, Points rotation) {
  return OutOf(axis, rotation) * Rescaling(axis);
}

// One vector's worth of lanes.
struct Slice {
  HWY_INLINE Reals operator[](RealRow row) const { return Load(kReal, &lanes.real[row][first]); }
  HWY_INLINE Wholes operator[](WholeRow row) const {
    return Load(kWhole, &lanes.whole[row][first]);
  }
  // Two neighbouring rows.
  HWY_INLINE Points Pair(RealRow row) const { return {(*this)[row], (*this)[RealRow(row + 1)]}; }
  HWY_INLINE void Put(RealRow row, Reals value) const {
    Store(value, kReal, &lanes.real[row][first]);
  }
  HWY_INLINE void Put(WholeRow row, Wholes value) const {
    Store(value, kWhole, &lanes.whole[row][first]);
  }
  HWY_INLINE void Put(RealRow row, Points value) const {
    Put(row, value.x);
    Put(RealRow(row + 1), value.y);
  }
  // Each of the four draws of a tick has its own byte of the random word on top.
  template <int kByte>
  HWY_INLINE Wholes Draw() const {
    return hn::ShiftLeft<8 * kByte>((*this)[kRandom]);
  }

  Lanes& lanes;
  ptrdiff_t first;
};

// Runs stages on the first `count` lanes. The vectors are independent, so the processor overlaps
// them, as long as the stages of one pass are short.
template <auto... kStages>
HWY_INLINE void ForAll(const KernelArena& arena, Lanes& lanes, int count) {
  for (ptrdiff_t first = 0; first < count; first += kWidth) (kStages(arena, {lanes, first}), ...);
}

// The same for a stage that flags lanes.
template <auto kStage>
HWY_INLINE LaneSet Which(const KernelArena& arena, Lanes& lanes, int count) {
  // A vector fills whole bytes, or a part of one.
  uint8_t bytes[sizeof(LaneSet) + 8] = {};
  for (size_t first = 0; std::cmp_less(first, count); first += kWidth) {
    const Flags flags = kStage(arena, {lanes, static_cast<ptrdiff_t>(first)});
    if constexpr (kWidth >= 8) {
      StoreMaskBits(kReal, flags, &bytes[first / 8]);
    } else {
      uint8_t part[8] = {};
      StoreMaskBits(kReal, flags, part);
      bytes[first / 8] |= part[0] << first % 8;
    }
  }
  LaneSet flagged = 0;
  std::memcpy(&flagged, bytes, sizeof flagged);
  return flagged & FirstLanes(count);
}

}  // namespace punctuate::box_push::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
