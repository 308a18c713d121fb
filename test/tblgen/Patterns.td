// Rewrite patterns over the arith dialect, since MLIR installs none of its own.

include "mlir/IR/PatternBase.td"
include "mlir/Dialect/Arith/IR/ArithOps.td"

def IsSmall : Constraint<CPred<"isSmallValue($0)">, "is small">;

def DoubleNegation : Pat<(Arith_NegFOp (Arith_NegFOp $inner, $first), $second),
                         (replaceWithValue $inner)>;

def : Pat<(Arith_AndIOp $left, $right),
          (Arith_OrIOp $right, $left),
          [(IsSmall $left)]>;
