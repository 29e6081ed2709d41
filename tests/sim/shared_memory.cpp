#include "shared_memory.h"

#include <dlfcn.h>
#include <link.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

#include "support.h"

namespace sim {
namespace {

// The only thread-local with an initial value, which the linker therefore places at offset zero.
thread_local char first_byte = 1;

// Longer than any GPU's. The alignment leaves a red zone before it, as before every variable.
alignas(64 << 10) thread_local char dynamic_pool[256 << 10];

using Variable = SharedMemory::Variable;

template <class T>
std::vector<T> read_table(std::ifstream& file, size_t offset, size_t count) {
  std::vector<T> table(count);
  if (!file.seekg(offset).read(reinterpret_cast<char*>(table.data()), count * sizeof(T))) {
    fail("cannot read the library's own symbol table");
  }
  return table;
}

struct Symbols {
  // In the order of their offsets.
  std::vector<Variable> variables;
  std::vector<std::vector<Variable>> variables_of_files;
  std::map<uintptr_t, size_t> file_of_function;
};

// Only the symbol table knows each variable's size and file, and it is not loaded into memory.
Symbols read_symbols() {
  Dl_info library;
  dladdr(reinterpret_cast<void*>(read_symbols), &library);
  std::ifstream file(library.dli_fname, std::ios::binary);
  const auto header = read_table<ElfW(Ehdr)>(file, 0, 1).front();
  for (const auto& segment : read_table<ElfW(Phdr)>(file, header.e_phoff, header.e_phnum)) {
    if (segment.p_type == PT_TLS && segment.p_filesz != sizeof first_byte) {
      fail("a __shared__ variable has an initial value");
    }
  }
  Symbols found;
  auto& files = found.variables_of_files;
  for (const auto& section : read_table<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum)) {
    if (section.sh_type != SHT_SYMTAB) continue;
    const size_t count = section.sh_size / sizeof(ElfW(Sym));
    // A file's local symbols follow its name. Those that were global follow an empty name.
    bool in_file = false;
    for (const auto& symbol : read_table<ElfW(Sym)>(file, section.sh_offset, count)) {
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if (type == STT_FILE) {
        files.emplace_back();
        in_file = symbol.st_name != 0;
      }
      in_file &= ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
      if (type == STT_FUNC && in_file) {
        found.file_of_function[uintptr_t(library.dli_fbase) + symbol.st_value] = files.size() - 1;
      } else if (type == STT_TLS && symbol.st_value != 0 && symbol.st_size != 0) {
        if (!in_file) fail("a __shared__ variable is not local to its file");
        files.back().push_back({symbol.st_value, symbol.st_size});
        found.variables.push_back(files.back().back());
      }
    }
  }
  if (found.variables.empty()) fail("the library must not be stripped");
  std::sort(found.variables.begin(), found.variables.end(),
            [](Variable a, Variable b) { return a.offset < b.offset; });
  return found;
}

// Read at load, before a rebuild can replace the file.
const Symbols kSymbols = read_symbols();

const std::vector<Variable>& variables_in_file_of(const Kernel& kernel) {
  const auto found = kSymbols.file_of_function.find(uintptr_t(kernel.entry));
  if (found == kSymbols.file_of_function.end()) fail("kernel %s is in no file", kernel.name);
  return kSymbols.variables_of_files[found->second];
}

size_t total_bytes(const std::vector<Variable>& variables) {
  size_t total = 0;
  for (const Variable& variable : variables) total += variable.bytes;
  return total;
}

// The calling thread's variables, which the loader allocates and clears at their first use.
char* prepared_variables() {
  char* const start = &first_byte;
  if (__asan_address_is_poisoned(start)) return start;
  size_t end = 0;
  for (const auto [offset, bytes] : kSymbols.variables) {
    __asan_poison_memory_region(start + end, offset - end);
    end = offset + bytes;
  }
  // The loader's heap block has slack after the last variable, unless ASan's red zone is there.
  void* heap_block;
  size_t heap_bytes;
  if (strcmp(__asan_locate_address(start, nullptr, 0, &heap_block, &heap_bytes), "heap") == 0) {
    char* last = start + end;
    __asan_poison_memory_region(last, static_cast<char*>(heap_block) + heap_bytes - last);
  }
  return start;
}

// Once at load, instead of once in every forked child.
[[maybe_unused]] const char* const kOfLoadingThread = prepared_variables();

}  // namespace

char* shared_window() { return &first_byte; }

bool is_shared(const void* address) {
  const Variable& last = kSymbols.variables.back();
  return uintptr_t(address) - uintptr_t(&first_byte) < last.offset + last.bytes;
}

void* dynamic_shared() { return dynamic_pool; }

unsigned static_shared_bytes_of(const Kernel& kernel) {
  return std::min<size_t>(total_bytes(variables_in_file_of(kernel)), kSharedBytesWithoutOptIn);
}

SharedMemory::SharedMemory(const Kernel& kernel, size_t dynamic_bytes)
    : start_(prepared_variables()), variables_(variables_in_file_of(kernel)) {
  __asan_poison_memory_region(dynamic_pool, sizeof dynamic_pool);
  __asan_unpoison_memory_region(dynamic_pool, dynamic_bytes);
  variables_.push_back({uintptr_t(dynamic_pool) - uintptr_t(start_), dynamic_bytes});
}

void SharedMemory::scramble() const {
  for (const auto [offset, bytes] : variables_) fill_with_garbage(start_ + offset, bytes);
}

void SharedMemory::save(std::vector<char>& copy) const {
  copy.resize(total_bytes(variables_));
  // Not vector::insert, which calls memmove: ASan's moves a byte at a time.
  char* next = copy.data();
  for (const auto [offset, bytes] : variables_) {
    memcpy(next, start_ + offset, bytes);
    next += bytes;
  }
}

void SharedMemory::restore(const std::vector<char>& copy) const {
  const char* next = copy.data();
  for (const auto [offset, bytes] : variables_) {
    memcpy(start_ + offset, next, bytes);
    next += bytes;
  }
}

}  // namespace sim
