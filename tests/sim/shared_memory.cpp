#include "shared_memory.h"

#include <dlfcn.h>
#include <link.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "support.h"

namespace sim {
namespace {

// The only thread-local with an initial value, which the linker therefore places at offset zero.
thread_local char first_byte = 1;

struct Variable {
  size_t offset, bytes;
};

template <class T>
std::vector<T> read_table(std::ifstream& file, size_t offset, size_t count) {
  std::vector<T> table(count);
  if (!file.seekg(offset).read(reinterpret_cast<char*>(table.data()), count * sizeof(T))) {
    fail("cannot read the library's own symbol table");
  }
  return table;
}

// Only the symbol table knows each variable's size, and it is not loaded into memory.
std::vector<Variable> find_variables() {
  Dl_info library;
  dladdr(reinterpret_cast<void*>(find_variables), &library);
  std::ifstream file(library.dli_fname, std::ios::binary);
  const auto header = read_table<ElfW(Ehdr)>(file, 0, 1).front();
  for (const auto& segment : read_table<ElfW(Phdr)>(file, header.e_phoff, header.e_phnum)) {
    if (segment.p_type == PT_TLS && segment.p_filesz != sizeof first_byte) {
      fail("a __shared__ variable has an initial value");
    }
  }
  std::vector<Variable> found;
  for (const auto& section : read_table<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum)) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const size_t count = section.sh_size / sizeof(ElfW(Sym));
    for (const auto& symbol : read_table<ElfW(Sym)>(file, section.sh_offset, count)) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_value != 0 && symbol.st_size != 0) {
        found.push_back({symbol.st_value, symbol.st_size});
      }
    }
  }
  if (found.empty()) fail("the library must not be stripped");
  std::sort(found.begin(), found.end(), [](Variable a, Variable b) { return a.offset < b.offset; });
  return found;
}

// Read at load, before a rebuild can replace the file.
const std::vector<Variable> kVariables = find_variables();

}  // namespace

SharedMemory::SharedMemory() : start_(&first_byte) {
  if (__asan_address_is_poisoned(start_)) return;
  size_t end = 0;
  for (const auto [offset, bytes] : kVariables) {
    __asan_poison_memory_region(start_ + end, offset - end);
    end = offset + bytes;
  }
  // The loader's heap block has slack after the last variable, unless ASan's red zone is there.
  void* heap_block;
  size_t heap_bytes;
  if (strcmp(__asan_locate_address(start_, nullptr, 0, &heap_block, &heap_bytes), "heap") == 0) {
    char* last = start_ + end;
    __asan_poison_memory_region(last, static_cast<char*>(heap_block) + heap_bytes - last);
  }
}

void SharedMemory::scramble() const {
  for (const auto [offset, bytes] : kVariables) fill_with_garbage(start_ + offset, bytes);
}

void SharedMemory::save(std::vector<char>& copy) const {
  copy.clear();
  for (const auto [offset, bytes] : kVariables) {
    copy.insert(copy.end(), start_ + offset, start_ + offset + bytes);
  }
}

void SharedMemory::restore(const std::vector<char>& copy) const {
  const char* next = copy.data();
  for (const auto [offset, bytes] : kVariables) {
    memcpy(start_ + offset, next, bytes);
    next += bytes;
  }
}

}  // namespace sim
