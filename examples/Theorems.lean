import Std.Tactic.BVDecide

set_option sat.solver "satfolio-solver"

theorem sum_by_carries (x y : BitVec 32) : (x &&& y) + (x ||| y) = x + y := by
  bv_decide

theorem lowest_bit (x : BitVec 64) : x &&& (x - 1) = x - (x &&& -x) := by
  bv_decide (config := { binaryProofs := false })

theorem distributive (x y z : BitVec 4) : x * (y + z) = z * x + y * x := by
  bv_decide (config := { trimProofs := false })
