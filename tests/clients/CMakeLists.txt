cmake_minimum_required(VERSION 3.13)
project(clients CXX)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

find_package(inbounds 0.1 REQUIRED)
if(DEFINED OpenCV_DIR)
  message(FATAL_ERROR "finding inbounds chose an OpenCV")
endif()
find_package(inbounds REQUIRED COMPONENTS cudawarping)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)
find_package(Threads REQUIRED)

add_library(header OBJECT test_header.cpp)
target_compile_features(header PRIVATE cxx_std_17)
target_link_libraries(header PRIVATE inbounds::inbounds)
add_executable(test_header $<TARGET_OBJECTS:header>)
target_link_libraries(test_header inbounds::inbounds)
add_executable(test_header_static $<TARGET_OBJECTS:header>)
target_link_libraries(test_header_static inbounds::static)

# OpenCV comes first, where its stubs would win if nothing saw to that.
add_executable(test_cudawarping test_cudawarping.cpp)
target_link_libraries(test_cudawarping ${OpenCV_LIBS} inbounds::cudawarping Threads::Threads)
target_compile_features(test_cudawarping PRIVATE cxx_std_17)

# Source from before C++17, in two binaries that each link the module and nothing else.
set(CMAKE_CXX_STANDARD 11)
add_library(two_binaries SHARED test_two_binaries.cpp)
target_link_libraries(two_binaries PRIVATE inbounds::cudawarping)
add_executable(test_two_binaries test_two_binaries.cpp)
target_link_libraries(test_two_binaries two_binaries inbounds::cudawarping)
