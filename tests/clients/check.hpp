// The few assertions that the C++ clients need.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

inline int checks_passed = 0;

inline void require(bool holds, const std::string& what, const char* file, int line) {
  if (holds) return static_cast<void>(++checks_passed);
  std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, what.c_str());
  std::exit(EXIT_FAILURE);
}

#define CHECK(...) require(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

// The statement throws an `Exception` whose message holds `text`.
#define CHECK_THROWS(Exception, text, ...)                                                  \
  do {                                                                                      \
    std::string message = "nothing was thrown";                                             \
    try {                                                                                   \
      __VA_ARGS__;                                                                          \
    } catch (const Exception& error) {                                                      \
      message = error.what();                                                               \
    }                                                                                       \
    require(message.find(text) != std::string::npos, #__VA_ARGS__ ": " + message, __FILE__, \
            __LINE__);                                                                      \
  } while (false)
