// A small dialect whose values take every way that TableGen has to a field. Tests find lines by their text.

#ifndef SHAPES
#define SHAPES

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

/* A comment /* with another inside */ and def NotARecord; */
#ifdef NEVER
this " is not TableGen
#endif

defvar namespaceName = "::geometry";

def Shapes_Dialect : Dialect {
  let name = "shapes";
  let cppNamespace = namespaceName;
}

class Shapes_Op<string mnemonic, list<Trait> traits = []>
    : Op<Shapes_Dialect, mnemonic, traits>;

class Shapes_Measure<string what, string unit = "metres">
    : Shapes_Op<what # "_in_" # unit, [Pure]> {
  let arguments = (ins F32:$radius);
  let results = (outs F32:$size);
  let assemblyFormat = "`of` $radius attr-dict";
}

def Shapes_AreaOp : Shapes_Measure<"area">;

let hasVerifier = 1 in
def Shapes_GirthOp : Shapes_Measure<unit = "inches", what = "girth"> {
  let extraClassDeclaration = [{
    static int countSides();
    // 周长 </script><img src=x onerror="document.title='broken'">
  }];
}

multiclass Shapes_Pair<string verb> {
  def LeftOp : Shapes_Op<verb # "_left">;
  def RightOp : Shapes_Op<verb # "_right"> {
    let hasFolder = 1;
  }
}

multiclass Shapes_Turns<string stem> {
  defm Quick : Shapes_Pair<"quickly_" # stem>;
}

defm Shapes_Turn : Shapes_Turns<"spin">;

multiclass Shapes_Maybe<bit isWanted> {
  if isWanted then
    def Op : Shapes_Op<NAME # "_if_wanted">;
}

defm Shapes_Skew : Shapes_Maybe<false>;
defm Shapes_Shear : Shapes_Maybe<true>;

foreach corner = ["North", "South"] in
  def Shapes_Mark # corner # Op : Shapes_Op<"mark_" # corner>;

#endif
