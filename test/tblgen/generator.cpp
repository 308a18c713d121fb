// A project's own generator: it prints a constant for each record of the class Colour.
#include "llvm/Support/CommandLine.h"
#include "llvm/TableGen/Main.h"
#include "llvm/TableGen/Record.h"

static bool emitColours(llvm::raw_ostream &out, const llvm::RecordKeeper &records) {
  if (records.getClass("Palette") && !records.getDef("palette"))
    return true;
  for (const llvm::Record *colour : records.getAllDerivedDefinitions("Colour"))
    out << "int " << colour->getName() << " = " << colour->getValueAsInt("shade") << ";\n";
  return false;
}

int main(int count, char **words) {
  llvm::cl::ParseCommandLineOptions(count, words);
  return llvm::TableGenMain(words[0], emitColours);
}
