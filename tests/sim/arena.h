// Address space for one device, or for pinned and managed memory.
#pragma once

#include <cstddef>
#include <deque>
#include <map>

namespace sim {

class Arena {
 public:
  // Inaccessible, except while a Window is open on it.
  static Arena& of_device(int device);
  // Always accessible.
  static Arena& of_host();

  // Garbage between red zones, or null if the arena is full.
  char* allocate(size_t bytes);
  void release(char* start, size_t bytes);
  bool contains(const void* address) const;

  // Makes device memory accessible for as long as it lives.
  class Window {
   public:
    explicit Window(const Arena& arena);
    // Does nothing for a range that is not device memory.
    Window(const char* start, size_t bytes);
    Window(const Window&) = delete;
    ~Window();

   private:
    char* first_page_ = nullptr;
    size_t bytes_ = 0;
  };

 private:
  explicit Arena(int protection);

  char* base_;
  size_t carved_bytes_ = 0, live_bytes_ = 0;
  // By size, oldest first.
  std::map<size_t, std::deque<char*>> free_slots_;
};

// Turns a segmentation fault on device memory into a message that says whose memory it is.
void explain_faults_in_arenas();

}  // namespace sim
