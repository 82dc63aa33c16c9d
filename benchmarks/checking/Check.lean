/-
Runs Lean's verified LRAT checker. Each argument is a path without its ending: PATH.cnf is DIMACS with one clause a
line, and PATH.lrat is its proof, as text or in binary. For each, it prints `true` or `false`.
-/
import Std.Tactic.BVDecide

open Std.Sat Std.Tactic.BVDecide

def clauseOf (line : String) : CNF.Clause Nat :=
  ((line.splitOn " ").filterMap String.toInt?).dropLast.map fun literal => (literal.natAbs - 1, literal > 0)

def main (paths : List String) : IO Unit := do
  for path in paths do
    let lines := (← IO.FS.lines (path ++ ".cnf")).filter (!·.startsWith "p")
    match LRAT.parseLRATProof (← IO.FS.readBinFile (path ++ ".lrat")) with
    | .ok proof => IO.println (LRAT.check proof ⟨lines.map clauseOf⟩)
    | .error _ => IO.println false
